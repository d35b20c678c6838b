export * from './cloud/index.ts';
export * from './fit/index.ts';
export * from './fleet/index.ts';
export * from './forecast/index.ts';
export * from './group/index.ts';
export * from './model/index.ts';
export * from './retire/index.ts';
