export { shrinks } from './shrink.ts';
