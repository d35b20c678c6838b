export * from './effects.ts';
export * from './facts.ts';
export * from './port.ts';
