#!/usr/bin/env node
// The bundle's entry. The program is imported late, because an old Node would fail on it before any check could run.
import { requireNode } from './node-version.js';

requireNode(LASTCALL_NODE_RANGE);
void import('../packages/cli/src/main.ts');
