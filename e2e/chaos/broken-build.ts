import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const PACKAGES = fileURLToPath(new URL('../../packages', import.meta.url));

/** The changed sources, by path. A mutation that has lost its place is an error, not a build without that bug. */
export function mutate(mutations) {
  const sources = new Map();
  for (const [name, { file, text, becomes }] of Object.entries(mutations)) {
    const path = join(PACKAGES, file);
    const original = readFileSync(path, 'utf8');
    const places = original.split(text).length - 1;
    if (places !== 1) {
      throw new Error(`The mutation ${name} needs \`${text}\` once in packages/${file}, and found it ${places} times`);
    }
    sources.set(
      path,
      (sources.get(path) ?? original).replace(text, () => becomes(text, JSON.stringify(name))),
    );
  }
  return sources;
}

/** Bundles the real program with these bugs in it, and returns the path of its entry. */
export async function buildWith(mutations, directory) {
  const sources = mutate(mutations);
  const outfile = join(directory, 'lastcall.mjs');
  const substitute = ({ path }) => (sources.has(path) ? { contents: sources.get(path), loader: 'ts' } : undefined);
  await build({
    entryPoints: [join(PACKAGES, 'cli/src/main.ts')],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    mainFields: ['module', 'main'],
    banner: {
      js: "import { createRequire as __require_of } from 'node:module'; const require = __require_of(import.meta.url);",
    },
    define: { LASTCALL_VERSION: '"0.0.0-broken"' },
    plugins: [{ name: 'mutate', setup: (hooks) => hooks.onLoad({ filter: /\.ts$/ }, substitute) }],
  });
  return outfile;
}
