export { Inventory } from './cloud/inventory.ts';
export { LEASE_NAME } from './context.ts';
export { describeError, StartupError } from './errors.ts';
export type { HttpAddress } from './http-server.ts';
export { LiveCluster, WATCHED } from './live-cluster.ts';
export * from './permissions.ts';
export { runController } from './run-controller.ts';
