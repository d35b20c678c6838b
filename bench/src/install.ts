import { execFile } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const run = promisify(execFile);

/** Packs the checkout, installs the package in an empty directory, and returns the path of its program. */
export async function installProgram(directory: string): Promise<string> {
  await run('npm', ['pack', '--pack-destination', directory], { cwd: ROOT });
  const [tarball = ''] = await readdir(directory);
  await run('npm', ['install', '--offline', '--no-audit', '--prefix', directory, join(directory, tarball)], {
    cwd: directory,
  });
  return join(directory, 'node_modules', 'lastcall', 'dist', 'lastcall.js');
}
