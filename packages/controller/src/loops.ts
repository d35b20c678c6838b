import { startCloudLoops } from './cloud/index.ts';
import type { Context, Loop } from './context.ts';
import { startFleet } from './fleet/index.ts';
import { startDryRun } from './retire/dry-run.ts';
import { startRetiring } from './retire/retire-loop.ts';

/** Starts everything that a leader does. */
export function startLoops(context: Context): Loop {
  const cloud = startCloudLoops(context);
  const loops = [
    cloud,
    startFleet(context, cloud.facts),
    (context.settings.dryRun ? startDryRun : startRetiring)(context),
  ];
  return {
    async stop(): Promise<void> {
      await Promise.all(loops.map((loop) => loop.stop()));
    },
  };
}
