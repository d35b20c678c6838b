// The entry of the root package's scripts. It needs nothing but Node and npm.
import { readFileSync } from 'node:fs';
import { requireNode } from './node-version.js';

requireNode(JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).engines.node);
void import('./tasks.js');
