import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { output } from '../command.ts';

const PACKAGES = ['containerd', 'runc', 'containernetworking-plugins', 'busybox-static'];

/** The directory in the user's cache where the distribution's container runtime is unpacked. Nothing is installed. */
export async function ensureRuntime(): Promise<string> {
  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lastcall');
  const runtime = join(cache, 'container-runtime');
  if (existsSync(runtime)) return runtime;

  console.error(`Unpacking ${PACKAGES.join(', ')} into ${runtime}`);
  await mkdir(cache, { recursive: true });
  const work = await mkdtemp(`${runtime}-`);
  try {
    // Package lists of our own: a fresh machine has none, and those of any other stay as they are.
    await mkdir(join(work, 'lists', 'partial'), { recursive: true });
    const settings = [`Dir::State::Lists=${join(work, 'lists')}`, `Dir::Cache=${work}`, 'Acquire::Retries=3'];
    const options = settings.flatMap((setting) => ['-o', setting]);
    await output('apt-get', [...options, 'update']);
    await output('apt-get', [...options, 'download', ...PACKAGES], { cwd: work });
    const root = join(work, 'root');
    const archives = (await readdir(work)).filter((name) => name.endsWith('.deb'));
    for (const archive of archives) await output('dpkg', ['-x', join(work, archive), root]);
    // Newer releases keep busybox in /usr/bin.
    if (!existsSync(join(root, 'bin'))) await symlink('usr/bin', join(root, 'bin'));
    await rename(root, runtime).catch((error) => {
      // Otherwise another run was quicker.
      if (!existsSync(runtime)) throw error;
    });
  } finally {
    await rm(work, { recursive: true, force: true });
  }
  return runtime;
}
