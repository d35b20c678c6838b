/** The DaemonSets. Each runs on the nodes whose plan names it. */
export const DAEMONS = {
  logs: { stage: 'daemon', graceSeconds: 2, stopAfterMs: 200, tolerateEverything: true },
  agent: { stage: 'daemon', graceSeconds: 8, stopAfterMs: 'never' },
  csi: { stage: 'critical-daemon', graceSeconds: 2, stopAfterMs: 300 },
  cni: { stage: 'host-daemon', graceSeconds: 3, stopAfterMs: 100, tolerateEverything: true },
};

export interface PodPlan {
  /** The PDB of a node's `blocked` pods lets none go, and that of its `rationed` pods one. */
  kind: 'free' | 'blocked' | 'rationed' | 'protected' | 'mirror';
  graceSeconds: number;
  stopAfterMs?: number | 'never';
}

export interface NodePlan {
  name: string;
  /** Who is asked to retire although they must not: one that names another's instance, and one of another cluster. */
  role: 'target' | 'bystander' | 'impostor' | 'foreigner';
  trigger?: 'record' | 'delete';
  /** When it is asked for, from the start of the run. */
  afterMs?: number;
  gracePeriodSeconds?: number;
  /** With no deadline: how long its owners take to move the pods that cannot be evicted. */
  movedAfterMs?: number;
  hooked?: boolean;
  deadKubelet?: boolean;
  shutdownMs?: number;
  pods: PodPlan[];
  daemons: (keyof typeof DAEMONS)[];
}

export const SPACING_MS = 1250;

function randomPods(dice): PodPlan[] {
  const kinds = Array.from({ length: dice.int(1, 3) }, () =>
    dice.pick(['free', 'free', 'blocked', 'blocked', 'rationed', 'protected', 'mirror']),
  );
  return kinds
    .flatMap((kind) => (kind === 'rationed' ? [kind, kind] : kind))
    .map((kind) => ({
      kind,
      graceSeconds: dice.pick([0, 2, 3, 5, 600]),
      stopAfterMs: dice.pick([0, 300, 1500, 'never']),
    }));
}

function randomTarget(dice, index): NodePlan {
  const gracePeriodSeconds = dice.pick([undefined, 0, 6, 12, 12, 16, 16]);
  const plan = {
    name: `node-${index}`,
    role: 'target',
    trigger: dice.chance(20) ? 'delete' : 'record',
    afterMs: index * SPACING_MS + dice.int(0, SPACING_MS),
    gracePeriodSeconds,
    shutdownMs: dice.pick([0, 500, 2000]),
    pods: randomPods(dice),
    daemons: Object.keys(DAEMONS).filter(() => dice.chance(50)),
  };
  if (gracePeriodSeconds !== undefined) return { ...plan, hooked: dice.chance(30), deadKubelet: dice.chance(10) };
  // Nothing cuts a grace period here, so a long one would be the length of the run.
  const pods = plan.pods.map((pod) => ({ ...pod, graceSeconds: Math.min(pod.graceSeconds, 3) }));
  return {
    ...plan,
    pods,
    daemons: plan.daemons.filter((name) => name !== 'agent'),
    movedAfterMs: dice.int(4000, 12_000),
  };
}

/** `count` nodes to retire, and among them three that must come to no harm for every twenty. */
export function randomScenario(dice, count: number): NodePlan[] {
  const targets = Array.from({ length: count }, (_, index) => randomTarget(dice, index));
  const decoys = Array.from({ length: Math.ceil(count / 20) }).flatMap((_, index) =>
    ['bystander', 'impostor', 'foreigner'].map((role) => ({
      name: `${role}-${index}`,
      role,
      trigger: role === 'bystander' ? undefined : 'record',
      afterMs: dice.int(0, count * SPACING_MS),
      gracePeriodSeconds: 0,
      pods: [{ kind: 'free', graceSeconds: 2 }],
      daemons: ['logs'],
    })),
  );
  return [...targets, ...decoys];
}
