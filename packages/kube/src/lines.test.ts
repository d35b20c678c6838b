import { expect, it } from 'vitest';
import { splitLines } from './lines.ts';

it('yields the same lines wherever chunks end, inside a character too', () => {
  const bytes = Buffer.from('größe 🚀\n\n節点\nunfinished');
  for (let size = 1; size <= bytes.length; size++) {
    const lines = [];
    const feed = splitLines((line) => lines.push(line));
    for (let at = 0; at < bytes.length; at += size) feed(bytes.subarray(at, at + size));
    expect(lines).toEqual(['größe 🚀', '節点']);
  }
});
