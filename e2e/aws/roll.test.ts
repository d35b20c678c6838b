import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { BIN } from '../support/lastcall.ts';

it('rolls a whole pool to a new image in the demo, with no pod forced', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, 'demo', '--roll'], { timeout: 110_000 });
  expect(stdout.match(/is Drifted/g)).toHaveLength(3);
  expect(stdout).toContain('3 of 3 instances run the new image, and 0 pods were forced');
});
