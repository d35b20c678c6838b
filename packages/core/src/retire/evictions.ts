import { type Blocker, MINUTE_MS } from '@lastcall/api';
import { evictionVerdict, type Pdb, type Pod, pdbsOf, qualifiedName } from '../model/index.ts';
import { type Evict, evictKey } from './effects.ts';
import type { Call } from './journal.ts';
import { type Pass, retryAtMs } from './pass.ts';

const SLOWEST_RETRY_MS = MINUTE_MS;
const FASTEST_PROBE_MS = 2 * MINUTE_MS;
const SLOWEST_PROBE_MS = 10 * MINUTE_MS;

/** Why a pod is still on the node. */
export type Obstacle = Pick<Blocker, 'reason' | 'message' | 'pdbs'>;

/** The topic on which changes to a PDB are announced. */
export const pdbTopic = ({ uid }: Pdb): string => `Pdb ${uid}`;

/** What the snapshot says the Eviction API would refuse this pod for. */
export function pdbObstacle(pod: Pod, pdbs: readonly Pdb[]): Obstacle | undefined {
  const names = pdbs.map(qualifiedName).sort();
  switch (evictionVerdict(pod, pdbs)) {
    case 'refused':
      return {
        reason: 'PodDisruptionBudget',
        message: `PodDisruptionBudget ${names[0]} allows no disruption`,
        pdbs: names,
      };
    case 'conflict': {
      const message = `PodDisruptionBudgets ${names.join(' and ')} each select it, so it can never be evicted`;
      return { reason: 'MultiplePodDisruptionBudgets', message, pdbs: names };
    }
    default:
      return undefined;
  }
}

function hasChangedSince({ effect }: Call, pod: Pod, pdbs: readonly Pdb[]): boolean {
  const versions = (list: readonly Pdb[]): string => list.map(({ resourceVersion }) => resourceVersion).join();
  return effect.type === 'Evict' && (versions(effect.pdbs) !== versions(pdbs) || effect.pod.ready !== pod.ready);
}

/**
 * Asks for the evictions that are worth asking for, and returns what stands in the way of each pod.
 *
 * Every pod is asked for once, even behind an exhausted PDB, because operators take the attempt as their cue to move it.
 * After a refusal the PDB's own changes drive the retries. As a safety net one refused pod of the node is tried every
 * few minutes, so the cost of waiting does not grow with the number of pods.
 */
export function evict(pass: Pass, pods: readonly Pod[], endMs: number): Map<Pod, Obstacle | undefined> {
  const obstacles = new Map<Pod, Obstacle | undefined>();
  const parked: { effect: Evict; call: Call }[] = [];
  for (const pod of pods) {
    const pdbs = pdbsOf(pass.cluster, pod);
    const effect: Evict = { type: 'Evict', key: evictKey(pod.uid), pod, endMs, pdbs, ifAllowed: false };
    const call = pass.journal.last(effect.key);
    const forbidden = pdbObstacle(pod, pdbs);
    for (const pdb of pdbs) pass.interests.add(pdbTopic(pdb));

    if (call?.outcome.type !== 'Refused' && call?.outcome.type !== 'Failed') {
      pass.attempt(effect);
      obstacles.set(pod, forbidden);
      continue;
    }
    const refused = call.outcome.type === 'Refused';
    if (forbidden && (refused || pdbs.length > 1)) parked.push({ effect, call });
    else if (!forbidden && hasChangedSince(call, pod, pdbs)) pass.attempt({ ...effect, ifAllowed: true }, 0);
    else pass.attempt(effect, retryAtMs(call, SLOWEST_RETRY_MS));
    const { message } = call.outcome;
    obstacles.set(
      pod,
      forbidden ??
        (refused
          ? { reason: 'PodDisruptionBudget', message, pdbs: pdbs.map(qualifiedName) }
          : { reason: 'EvictionFailed', message: `eviction failed: ${message}` }),
    );
  }

  parked.sort((a, b) => a.call.finishedAtMs - b.call.finishedAtMs);
  const [oldest, latestMs] = [parked[0], parked.at(-1)?.call.finishedAtMs ?? 0];
  if (oldest) {
    const waitedMs = latestMs - pass.enteredAtMs(pass.phase);
    pass.attempt(oldest.effect, latestMs + Math.min(SLOWEST_PROBE_MS, Math.max(FASTEST_PROBE_MS, waitedMs)));
  }
  return obstacles;
}
