import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|notice|copying)/i;

/** The licence of every third-party package that has code in the bundle. Packages with the same text share one copy. */
export async function licenceNotices(root: string, metafile: Metafile): Promise<string> {
  const directories = new Set(
    Object.values(metafile.outputs)
      .flatMap((output) => Object.entries(output.inputs))
      .filter(([, input]) => input.bytesInOutput > 0)
      .flatMap(([path]) => PACKAGE_DIRECTORY.exec(path) ?? []),
  );
  const titlesByText = new Map<string, string[]>();
  for (const directory of [...directories].sort()) {
    const { title, text } = await noticeOf(join(root, directory));
    titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  }
  const sections = [...titlesByText].map(([text, titles]) => `${titles.join('\n')}\n\n${text}\n`);
  return ['Lastcall includes code from the packages below.\n', ...sections].join(`\n${'='.repeat(80)}\n`);
}

async function noticeOf(directory: string): Promise<{ title: string; text: string }> {
  const manifest = await readFile(join(directory, 'package.json'), 'utf8');
  const { name, version, license }: { name: string; version: string; license?: string } = JSON.parse(manifest);
  const files = (await readdir(directory, { withFileTypes: true })).filter(
    (entry) => !entry.isDirectory() && NOTICE_FILE.test(entry.name),
  );
  const texts = await Promise.all(files.map((file) => readFile(join(directory, file.name), 'utf8')));
  return {
    title: `${name} ${version} (${license ?? 'see below'})`,
    text: texts.join('\n').trim() || 'Published without a licence file, under the licence named above.',
  };
}
