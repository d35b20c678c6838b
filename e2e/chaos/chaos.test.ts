import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Dice } from '../../packages/core/src/fit/testing/dice.ts';
import { check } from './checker/check.ts';
import { LANES, playLane } from './faults.ts';
import { play } from './run.ts';
import { randomScenario, SPACING_MS } from './scenario.ts';
import { summarize } from './summary.ts';

function setting(name, fallback) {
  const text = process.env[name] ?? String(fallback);
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error(`${name} must be a positive whole number, not "${text}"`);
  return Number(text);
}

const SEED = setting('LASTCALL_CHAOS_SEED', 1);
const NODES = setting('LASTCALL_CHAOS_NODES', 16);
const MOST_SHOWN = 20;
const SKEW_MS = 240_000;

it(`breaks no promise while it retires ${NODES} nodes under the faults of seed ${SEED}`, {
  timeout: 300_000 + 2 * NODES * SPACING_MS,
}, async () => {
  const dice = new Dice(SEED);
  // Each lane has its own dice, so that timing cannot change what a seed means.
  const lanes = LANES.map((lane) => [new Dice(dice.int(1, 2 ** 30)), lane]);
  const disturb = async (run) => (await Promise.all(lanes.map((lane) => playLane(run, ...lane)))).flat();
  const { evidence, faults, logs } = await play(randomScenario(dice, NODES), { skewMs: SKEW_MS, disturb });

  const findings = check(evidence);
  const summary = summarize(evidence, faults);
  console.log(JSON.stringify(summary, null, 2));
  if (findings.length > 0 || process.env.LASTCALL_CHAOS_KEEP) {
    const path = join(mkdtempSync(join(tmpdir(), 'lastcall-chaos-')), 'evidence.json');
    writeFileSync(path, JSON.stringify({ findings, evidence, logs }));
    console.log(`The evidence and the controllers' logs are in ${path}`);
  }
  expect(findings.slice(0, MOST_SHOWN), `${findings.length} findings`).toEqual([]);
  expect(summary.retired).toBe(NODES);

  // The faults have to have landed.
  expect(Object.keys(summary.awsCallsHit)).toEqual(['error', 'lose-reply']);
  const [ahead, behind] = Object.values(logs).map(([first]) => new Date(first.time));
  expect(ahead - behind).toBeGreaterThan(SKEW_MS);
  expect(
    Object.values(logs)
      .flat()
      .filter(({ msg }) => msg === 'leading').length,
  ).toBeGreaterThan(1);
});
