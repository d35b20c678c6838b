import { readdirSync, readFileSync } from 'node:fs';
import { scratchDirectory } from '@lastcall/sandbox';
import { beforeAll, describe, expect, it } from 'vitest';
import { buildWith, mutate } from './broken-build.ts';
import { check, RULES } from './checker/check.ts';
import { freeMs } from './checker/timing.ts';
import { MUTATIONS } from './mutations.ts';
import { play } from './run.ts';

const target = (name, plan) => ({ name, role: 'target', trigger: 'record', pods: [], daemons: [], ...plan });
const SOUND = target('sound', {
  gracePeriodSeconds: 8,
  pods: ['free', 'blocked', 'protected', 'mirror'].map((kind) => ({ kind, graceSeconds: 2 })),
  daemons: ['logs', 'csi', 'cni'],
});

/** What the checker finds when a build with these bugs retires their nodes, and one node that is sound. */
async function findingsWith(mutations) {
  const plans = Object.entries(mutations).flatMap(([rule, { plan }]) => (plan ? target(rule, plan) : []));
  const scratch = scratchDirectory();
  try {
    const { evidence } = await play([...plans, SOUND], { bin: await buildWith(mutations, scratch.path) });
    return check(evidence);
  } finally {
    await scratch.remove();
  }
}

// Two leaders race each other on every node, so that bug has a build of its own.
const { 'two-leaders': twoLeaders, ...nodeBugs } = MUTATIONS;

describe('in a build with a bug for each rule, the checker', () => {
  let findings = [];
  beforeAll(async () => {
    findings = await findingsWith(nodeBugs);
  });

  it.for(RULES.filter((rule) => rule !== 'two-leaders'))('reports %s', (rule) => {
    expect(findings.filter((finding) => finding.rule === rule).map(({ node }) => node)).toContain(rule);
  });

  it('reports nothing on the node that the bugs leave alone, and no second leader', () => {
    expect(findings.filter(({ node }) => node === SOUND.name || node === undefined)).toEqual([]);
  });
});

it('reports two-leaders in a build whose every replica leads', async () => {
  expect((await findingsWith({ twoLeaders })).map(({ rule }) => rule)).toContain('two-leaders');
});

it('refuses a mutation whose text is no longer in the source', () => {
  const stale = { ...MUTATIONS['zero-grace'], text: 'no such text' };
  expect(() => mutate({ stale })).toThrow('The mutation stale needs `no such text` once');
});

it('excuses the time of overlapping outages once, and no other time', () => {
  const outages = [
    [40, 60],
    [0, 15],
    [30, 50],
    [90, 200],
    [300, 400],
  ].map(([fromMs, untilMs]) => ({ fromMs, untilMs }));
  expect(freeMs(outages, 10, 100)).toBe(15 + 30);
  expect(freeMs(outages, 100, 10)).toBe(0);
});

it('has a checker that imports only its own files', () => {
  const directory = new URL('checker/', import.meta.url);
  const sources = readdirSync(directory).map((name) => readFileSync(new URL(name, directory), 'utf8'));
  const imports = sources.flatMap((source) => source.match(/(?<=\b(from |import[ (])')[^']+/g) ?? []);
  expect(imports).toContain('./evidence.ts');
  expect(imports.filter((path) => !/^\.\/[\w-]+\.ts$/.test(path))).toEqual([]);
});
