import { readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ensurePrograms } from '@lastcall/sandbox';
import { afterAll, it as base, beforeAll, describe } from 'vitest';
import { GIT_URL, UserMachine } from './user-machine.ts';

const NEWER_NODES = ['22.23.3', '24.21.0'];
const OLD_NODE = '18.20.8';

// The demo exits with 0 only when the node was retired. This guards against a command that exits without running it.
const RETIRED = /Succeeded|retired/;

const it = base.extend<{ machine: UserMachine }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  machine: async ({}, use) => {
    const machine = new UserMachine();
    await use(machine);
    await machine.remove();
  },
});

describe.concurrent('from a git URL', () => {
  it('a global install retires a node, and is a kubectl plugin', async ({ machine, expect }) => {
    await machine.run(['npm', 'install', '--global', GIT_URL]);
    expect(await machine.run([join(machine.prefix, 'bin', 'lastcall'), 'demo'])).toMatch(RETIRED);

    const { kubectl } = await ensurePrograms(['kubectl']);
    expect(await machine.run([kubectl, 'lastcall', '--help'])).toContain('disrupt');
  });

  it('an install in a project retires a node', async ({ machine, expect }) => {
    const bin = await machine.installInProject('project', GIT_URL);
    expect(await machine.run([join(bin, 'lastcall'), 'demo'])).toMatch(RETIRED);
  });
});

describe.concurrent('from npm pack', () => {
  const machine = new UserMachine();
  let lastcall = '';
  const installNode = async (version) => join(await machine.installInProject(version, `node@${version}`), 'node');

  beforeAll(async () => {
    const clone = await machine.clone();
    const tarball = (await machine.run(['npm', 'pack', '--silent', '--pack-destination', machine.home], clone)).trim();
    await rm(clone, { recursive: true });
    lastcall = join(await machine.installInProject('project', join(machine.home, tarball)), 'lastcall');
  });
  afterAll(() => machine.remove());

  base.for(NEWER_NODES)('the program retires a node on Node %s', async (version, { expect }) => {
    const node = await installNode(version);
    expect(await machine.run([node, '--version'])).toBe(`v${version}\n`);
    expect(await machine.run([node, lastcall, 'demo'])).toMatch(RETIRED);
  });

  base('a Node that is too old is told which one to get', async ({ expect }) => {
    const node = await installNode(OLD_NODE);
    await expect(machine.run([node, lastcall, 'demo'])).rejects.toThrow(`or newer, and this is ${OLD_NODE}`);
  });

  base('the package knows its version, needs no other, and credits what it bundles', async ({ expect }) => {
    const modules = join(machine.home, 'project', 'node_modules');
    const read = (path) => readFileSync(join(modules, 'lastcall', path), 'utf8');
    expect(await machine.run([lastcall, '--version'])).toContain(JSON.parse(read('package.json')).version);
    expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['lastcall']);
    expect(read('dist/THIRD-PARTY-NOTICES.txt')).toMatch(/^xstate \S+ \(MIT\)$/m);
  });
});

describe.concurrent('in a fresh clone', () => {
  it('npm start sets everything up, retires a node and changes no tracked file', async ({ machine, expect }) => {
    const clone = await machine.clone();
    expect(await machine.run(['npm', 'start'], clone)).toMatch(RETIRED);
    expect(await machine.run(['npm', 'start', '--', '--help'], clone)).toContain('--keep');
    expect(await machine.run(['git', 'status', '--porcelain'], clone)).toBe('');
  });
});
