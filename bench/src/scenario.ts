import type { Figures } from './figures.ts';

/** What a scenario is given. */
export interface Bench {
  /** The path of lastcall.js. */
  readonly program: string;
  readonly profileDirectory: string | undefined;
  readonly repeats: number;
  readonly figures: Figures;
  /** A size or a duration, at this run's scale. */
  scaled(full: number, least?: number): number;
}

/** Measures, and adds to the figures. It rejects when the work was not done; a missed target is only a figure. */
export type Scenario = (bench: Bench) => Promise<void>;
