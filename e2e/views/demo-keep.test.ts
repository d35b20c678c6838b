import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Child, waitFor } from '@lastcall/sandbox';
import { expect, it, onTestFinished } from 'vitest';
import { BIN } from '../support/lastcall.ts';
import { offline } from './offline.ts';

it('demo --keep prints all that doctor needs to check the local cluster and its AWS', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'lastcall-demo-'));
  const demo = new Child(process.execPath, [BIN, 'demo', '--keep'], {
    logPath: join(folder, 'demo.log'),
    env: process.env,
  });
  onTestFinished(async () => {
    await demo.kill();
    rmSync(folder, { recursive: true });
  });
  const isKept = () => {
    demo.assertRunning();
    return demo.log().includes(' status\n');
  };
  await waitFor('the demo to end', isKept, 100_000);

  const env = Object.fromEntries(
    [...demo.log().matchAll(/export (\w+)=(.*)/g)].map(([, name, value]) => [name, value]),
  );
  expect(env.AWS_ENDPOINT_URL).toMatch(/^http:\/\/127\.0\.0\.1:\d+/);
  const { code, stdout } = await offline(['doctor', '-o', 'json'], { env });
  expect(code).toBe(0);
  expect(JSON.parse(stdout).checks).toContainEqual(expect.objectContaining({ name: 'instances', result: 'ok' }));
});
