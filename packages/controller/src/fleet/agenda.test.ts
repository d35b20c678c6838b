import { expect, it } from 'vitest';
import { Agenda } from './agenda.ts';

const NEVER = Number.POSITIVE_INFINITY;

/** An agenda whose one pool was decided at time 0, and the times that it books from then on. */
function decided(podsCould, { consolidateAfterMs = NEVER, costMs = 1, inFlight = 0, meanwhile = () => {} } = {}) {
  const booked = [];
  const agenda = new Agenda({ addAt: (_pool, atMs) => booked.push(atMs) }, () => 0);
  agenda.begin();
  meanwhile(agenda);
  agenda.end('pool', { podsCould, consolidateAfterMs, status: { inFlight } }, costMs);
  return { agenda, booked };
}

it.each([
  ['Nothing', {}, []],
  ['Nothing', { consolidateAfterMs: 600_000 }, [600_000]],
  ['Nothing', { consolidateAfterMs: 0 }, [1000]],
  ['Fit', { consolidateAfterMs: 600_000, costMs: 500 }, [50_000]],
  ['Start', {}, [200]],
  ['Start', { costMs: 500 }, [2000]],
  ['Start', { inFlight: 100 }, [500]],
  ['Start', { inFlight: 5000 }, [2000]],
])('where pods could change %s (%j), a thousand changes to them book %j', (podsCould, options, expected) => {
  const { agenda, booked } = decided(podsCould, options);
  for (let count = 0; count < 1000; count++) agenda.podsChanged(true);
  expect(booked).toEqual(expected);
});

it('a change to a node brings forward the decision that pod churn had booked', () => {
  const { agenda, booked } = decided('Nothing', { consolidateAfterMs: 600_000 });
  agenda.podsChanged(true);
  agenda.changed();
  expect(booked).toEqual([600_000, 200]);
});

it('a change in the middle of a decision is not lost', () => {
  expect(decided('Start', { meanwhile: (agenda) => agenda.podsChanged(false) }).booked).toEqual([200]);
  expect(decided('Nothing', { meanwhile: (agenda) => agenda.changed() }).booked).toEqual([200]);
});
