import { MINUTE_MS, toTime } from '@lastcall/api';
import { projectDisruption } from '@lastcall/core';
import { expect, it } from 'vitest';
import { clusterOf, node, pool, T0 } from '../../../core/test/fixtures.ts';
import { flightOf } from './flight.ts';
import { statusText } from './text.ts';

it.each([
  [10, 'hold a --for 1h'],
  [120, undefined],
])('with %i minutes of a hold left, suggests no command that would shorten it', (minutes, command) => {
  const record = projectDisruption({
    metadata: { name: 'retire-a' },
    spec: { nodeName: 'a' },
    status: { phase: 'Draining', hold: { until: toTime(T0 + minutes * MINUTE_MS), delayMs: 0 } },
  });
  expect(flightOf(clusterOf(pool(), node()), record, T0, (...words) => words.join(' ')).hold).toBe(command);
});

it('names the time zone of a scheduled budget', () => {
  const budgets = [{ nodes: 0, schedule: '0 9 * * *', duration: '8h', timeZone: 'Asia/Tokyo' }];
  const pools = [{ name: 'general', nodes: 1, inFlight: 0, due: 0, alerts: [], waiting: [], budgets }];
  expect(statusText({ inFlight: [], pools, finished: [] }, T0)).toContain('from "0 9 * * *" (Asia/Tokyo) for 8h');
});
