export * from './shrink.ts';
