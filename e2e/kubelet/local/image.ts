import { createHash } from 'node:crypto';
import { copyFile, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { output } from '../command.ts';

export const IMAGE = 'lastcall.test/busybox:local';

/** Writes `image.tar` in the format of `docker save`, so that no registry is needed. It is the pause image too. */
export async function writeImage(busybox: string, directory: string): Promise<void> {
  const parts = join(directory, 'image');
  const bin = join(parts, 'root', 'bin');
  await mkdir(bin, { recursive: true });
  await copyFile(busybox, join(bin, 'busybox'));
  for (const applet of ['sh', 'sleep', 'tail', 'touch']) await symlink('busybox', join(bin, applet));
  await output('tar', ['-cf', 'layer.tar', '-C', 'root', 'bin'], { cwd: parts });

  const layer = await readFile(join(parts, 'layer.tar'));
  const config = {
    os: 'linux',
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    config: { Env: ['PATH=/bin'], Cmd: ['sleep', '86400'] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${createHash('sha256').update(layer).digest('hex')}`] },
  };
  const manifest = [{ Config: 'config.json', RepoTags: [IMAGE], Layers: ['layer.tar'] }];
  await writeFile(join(parts, 'config.json'), JSON.stringify(config));
  await writeFile(join(parts, 'manifest.json'), JSON.stringify(manifest));
  await output('tar', ['-cf', '../image.tar', 'manifest.json', 'config.json', 'layer.tar'], { cwd: parts });
}
