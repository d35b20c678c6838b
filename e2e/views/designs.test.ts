import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { offline, ROOT } from './offline.ts';

const EXAMPLES = join(ROOT, 'designs/examples');
const BLOCK = /^<!-- plan: (.+?) -->\n[\s\S]*?^<!-- \/plan -->$/gm;
const DEFAULT_AT = '2027-01-04T12:00:00Z';

const pages = ['designs', 'docs']
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)))
  .concat('README.md')
  .filter((page) => page.endsWith('.md') && existsSync(join(ROOT, page)))
  .filter((page) => /^<!-- *plan:/m.test(readFileSync(join(ROOT, page), 'utf8')));

async function render(page, command) {
  const [file, ...args] = command.split(/ +/);
  const path = [join(ROOT, dirname(page), file), join(ROOT, file)].find(existsSync) ?? join(EXAMPLES, file);
  // A later --at overrides this one.
  const { code, stdout, stderr } = await offline(['plan', '--at', DEFAULT_AT, ...args, '-f', path]);
  expect({ command, code, stderr }).toEqual({ command, code: 0, stderr: '' });
  const language = args.find((arg) => ['mermaid', 'json', 'yaml'].includes(arg)) ?? 'text';
  return `<!-- plan: ${command} -->\n\`\`\`${language}\n${stdout}\`\`\`\n<!-- /plan -->`;
}

it.for(pages)('%s shows what plan prints today', async (page) => {
  const text = readFileSync(join(ROOT, page), 'utf8');
  const commands = [...text.matchAll(BLOCK)].map(([, command]) => command);
  expect(commands, 'every opening marker has its closing one').toHaveLength(text.match(/^<!-- *plan:/gm).length);
  const blocks = await Promise.all(commands.map((command) => render(page, command)));
  const current = text.replace(BLOCK, () => blocks.shift());
  if (process.env.UPDATE_PLANS) writeFileSync(join(ROOT, page), current);
  const hint = 'to rewrite the blocks, run UPDATE_PLANS=1 npm run test:e2e -- designs';
  expect(readFileSync(join(ROOT, page), 'utf8'), hint).toBe(current);
});

it('has pages to check', () => {
  expect(pages).toContain('docs/forecast.md');
});

it.for(readdirSync(EXAMPLES))('the example %s is valid', async (file) => {
  expect(await offline(['validate', '-f', join(EXAMPLES, file)])).toMatchObject({ code: 0, stderr: '' });
});
