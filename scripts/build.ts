import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { licenceNotices } from './licence-notices.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const DIST = join(ROOT, 'dist');
const PROGRAM = 'lastcall.js';

// Bundled CommonJS calls `require` for Node's own modules, and an ES module has none.
const COMMONJS_SHIM =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";

const { outputFiles, metafile, warnings } = await build({
  absWorkingDir: ROOT,
  entryPoints: { lastcall: 'scripts/launcher.js' },
  outdir: DIST,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // Only the AWS SDK's ES modules can be cut down to the commands that we use.
  mainFields: ['module', 'main'],
  // V8 keeps all source text in memory. Names stay, for stack traces; lines are short, for Node quotes one on a crash.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'eof',
  banner: { js: COMMONJS_SHIM },
  define: {
    LASTCALL_VERSION: JSON.stringify(manifest.version),
    LASTCALL_NODE_RANGE: JSON.stringify(manifest.engines.node),
  },
  metafile: true,
  write: false,
  // esbuild has printed what went wrong.
}).catch(() => process.exit(1));
if (warnings.length > 0) process.exit(1);

// A chunk made from CommonJS has only a default export: this would pass the type check and be undefined at run time.
for (const [importer, { imports }] of Object.entries(metafile.inputs)) {
  const commonjs = imports.find(
    ({ kind, path }) => kind === 'dynamic-import' && metafile.inputs[path]?.format === 'cjs',
  );
  if (commonjs && !importer.includes('node_modules')) {
    console.error(
      `${importer} calls import('${commonjs.original}'), which is CommonJS and loses its named exports in the bundle. ` +
        'Import it statically in a module of ours, and import() that module.',
    );
    process.exit(1);
  }
}

const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
files.set('THIRD-PARTY-NOTICES.txt', await licenceNotices(ROOT, metafile));

// Each file appears whole, and the entry last, so a program that starts during a rebuild still runs.
await mkdir(DIST, { recursive: true });
for (const [name, text] of [...files].sort(([a], [b]) => Number(a === PROGRAM) - Number(b === PROGRAM))) {
  const draft = join(DIST, `.${name}.${process.pid}`);
  await writeFile(draft, text, { mode: name === PROGRAM ? 0o755 : 0o644 });
  await rename(draft, join(DIST, name));
}
for (const name of await readdir(DIST)) {
  if (!files.has(name) && !name.startsWith('.')) await rm(join(DIST, name), { recursive: true, force: true });
}
