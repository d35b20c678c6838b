export * from './facts.ts';
export * from './port.ts';
