import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { BIN } from '../support/lastcall.ts';
import { offline } from './offline.ts';

/** Text that only the code of each library holds. */
const LIBRARIES = {
  aws: 'AWS4-HMAC-SHA256',
  http: 'UND_ERR_CONNECT_TIMEOUT',
  statechart: 'xstate.init',
  schemas: '$ZodError',
};

function librariesIn(paths) {
  const sources = paths.map((path) => readFileSync(path, 'utf8').replaceAll('\\\n', ''));
  return Object.keys(LIBRARIES).filter((name) => sources.some((source) => source.includes(LIBRARIES[name])));
}

/** V8's coverage report lists every script that a process has loaded. */
async function traced(args) {
  const folder = mkdtempSync(join(tmpdir(), 'lastcall-help-'));
  try {
    const result = await offline(args, { env: { NODE_V8_COVERAGE: folder } });
    const scripts = readdirSync(folder).flatMap((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')).result);
    const paths = scripts.filter(({ url }) => url.startsWith('file:')).map(({ url }) => fileURLToPath(url));
    return { ...result, libraries: librariesIn(paths) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

it('can tell when a library is loaded', async () => {
  const bundle = readdirSync(dirname(BIN)).filter((name) => name.endsWith('.js'));
  expect(librariesIn(bundle.map((name) => join(dirname(BIN), name)))).toEqual(Object.keys(LIBRARIES));
  expect((await traced(['crds'])).libraries).toContain('schemas');
});

it('gives every command help with examples, and loads no library for it', async () => {
  const top = await traced(['--help']);
  const commands = [...top.stdout.split('Commands:')[1].matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  expect(top).toMatchObject({ code: 0, libraries: [] });
  expect(commands).toEqual(expect.arrayContaining(['run', 'plan', 'status', 'why']));
  for (const command of commands.filter((name) => name !== 'help')) {
    expect(await traced([command, '--help']), command).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(new RegExp(`\nExamples:\n[^]*lastcall ${command}\\b`)),
      libraries: [],
    });
  }
});
