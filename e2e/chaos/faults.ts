import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '@lastcall/sandbox';
import { nextLeader } from './replicas.ts';

/** What a standby must wait out. A takeover that needs longer is not excused. */
const LEASE_MS = 15_000;
/** By then a controller must have given up on a silent watch. */
const LONGEST_SILENCE_MS = 60_000;
const THROTTLED = { type: 'error', code: 'RequestLimitExceeded', status: 503 };
const LOSE_REPLY = { type: 'lose-reply' };

async function freeze({ replicas, outage }, durationMs) {
  const leader = await nextLeader(replicas);
  const over = outage('controllers', LEASE_MS);
  leader.signal('SIGSTOP');
  await sleep(durationMs);
  leader.signal('SIGCONT');
  over();
}

function stall({ replicas, outage }) {
  for (const { proxy } of replicas) proxy.stallWatches();
  return outage('watches', LONGEST_SILENCE_MS);
}

function cut({ replicas }) {
  for (const { proxy } of replicas) proxy.cutWatches();
}

const FAULTS = {
  async 'leader killed'({ replicas, outage }) {
    const leader = await nextLeader(replicas);
    const over = outage('controllers', LEASE_MS);
    leader.signal('SIGKILL');
    await leader.start();
    await nextLeader(replicas);
    over();
  },
  async 'leader shut down'({ replicas }) {
    const leader = await nextLeader(replicas);
    leader.signal('SIGTERM');
    await leader.start();
  },
  'leader frozen briefly': (run, dice) => freeze(run, dice.int(1000, 4000)),
  'leader frozen past its term': (run, dice) => freeze(run, dice.int(11_000, 14_000)),
  'leader frozen past a takeover': (run, dice) => freeze(run, dice.int(17_000, 20_000)),
  async 'API server restarted'({ sandbox, outage }) {
    const over = outage('api-server');
    await sandbox.restartApiServer();
    over();
  },
  async 'clocks stepped'({ replicas }) {
    for (const replica of replicas) replica.signal('SIGUSR2');
  },

  'watches cut': cut,
  async 'watches stalled, then cut'(run, dice) {
    const over = stall(run);
    await sleep(dice.int(2000, 6000));
    cut(run);
    over();
  },
  async 'watches stalled for good'(run) {
    stall(run);
    await run.pause(LONGEST_SILENCE_MS);
  },
  'API replies lost'({ replicas }, dice) {
    const rule = {
      when: ({ method }) => method !== 'GET',
      path: /\/(pods|nodes|nodedisruptions)\//,
      times: dice.int(1, 4),
    };
    for (const { proxy } of replicas) proxy.fault({ ...rule, effect: LOSE_REPLY });
  },

  async 'AWS throttled'({ sandbox, outage, isOver }, dice) {
    const durationMs = dice.int(1000, 3000);
    const fault = sandbox.cloud.fault({ effect: THROTTLED });
    await waitFor('a call to throttle', () => fault.hits > 0 || isOver(), 2 * LONGEST_SILENCE_MS);
    const over = outage('aws');
    await sleep(durationMs);
    fault.clear();
    over();
  },
  'AWS replies lost'({ sandbox }, dice) {
    for (const action of ['TerminateInstances', 'DescribeInstances']) {
      sandbox.cloud.fault({ action, effect: LOSE_REPLY, times: dice.int(1, 2) });
    }
  },
};

/**
 * Lanes run side by side, so their faults overlap. Each plays its `opening` in a random order, however short the run,
 * and then rounds of all its faults, further apart, for as long as nodes are being asked for.
 */
export const LANES = [
  {
    opening: ['leader killed', 'leader frozen briefly', 'API server restarted', 'clocks stepped'],
    later: ['leader shut down', 'leader frozen past its term', 'leader frozen past a takeover'],
  },
  { opening: ['watches cut', 'watches stalled, then cut', 'API replies lost'], later: ['watches stalled for good'] },
  { opening: ['AWS throttled', 'AWS replies lost'], later: [] },
];

/** Returns the names of the faults that it injected. */
export async function playLane(run, dice, { opening, later }) {
  const played = [];
  for (const name of dice.shuffle(opening)) {
    await sleep(dice.int(1000, 3000));
    await FAULTS[name](run, dice);
    played.push(name);
  }
  for (;;) {
    for (const name of dice.shuffle([...opening, ...later])) {
      await run.pause(dice.int(5000, 15_000));
      if (run.isOver()) return played;
      await FAULTS[name](run, dice);
      played.push(name);
    }
  }
}
