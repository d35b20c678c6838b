export * from './drift.ts';
export * from './effects.ts';
export * from './facts.ts';
export * from './group.ts';
export * from './notice.ts';
export * from './ownership.ts';
export * from './port.ts';
