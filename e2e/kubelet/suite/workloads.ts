import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { daemonSet, type Manifest, namespace, type PodOptions, pdb, pod } from '@lastcall/sandbox';
import { EVIDENCE_ON_NODE, type Target } from './target.ts';

export const NAMESPACE = 'lastcall-e2e';
export const POOL_LABELS = { 'e2e.lastcall.sh/retire': 'true' };
export const GRACE_SECONDS = 14;
export const PRE_STOP_SECONDS = 2;
export const SHIPPER_GRACE_SECONDS = 8;
export const LAST_LINE = 'db: checkpoint written, goodbye';
const CHECKPOINT_SECONDS = 4;
const FLUSH_SECONDS = 4;

/** A line that a container wrote about itself, by the node's clock. */
export interface Note {
  timeMs: number;
  pod: string;
  event: string;
}

const NOTE = 'note() { echo "$EPOCHREALTIME $HOSTNAME $1" >> /evidence/journal; }';
// A shell runs a trap at once only while it is in `wait`.
const IDLE = 'note started; while :; do sleep 1 & wait $!; done';

const WEB = `trap 'note sigterm; exit' TERM; ${IDLE}`;
const DB = `
  echo 'db: serving'
  trap 'note sigterm; sleep ${CHECKPOINT_SECONDS}; echo "${LAST_LINE}"; note exit; exit' TERM; ${IDLE}`;
const STUCK = `trap 'note sigterm; while :; do note alive; sleep 0.1; done' TERM; ${IDLE}`;
// It follows the runtime's log file as real shippers do, but reads nothing after SIGTERM: only the order can save it.
const SHIPPER = `
  until [ -f /pods/${NAMESPACE}_db_*/main/0.log ] || [ -e /evidence/shipping ]; do sleep 0.1; done
  touch /evidence/shipping
  tail -n +1 -f /pods/${NAMESPACE}_db_*/main/0.log > /evidence/$HOSTNAME.shipped & reader=$!
  trap 'kill $reader; note sigterm; sleep ${FLUSH_SECONDS}; note exit; exit' TERM; ${IDLE}`;

/** `web` may be evicted. PDBs block `db`, which stops well within its grace, and `stuck`, which never stops. */
export function workloads({ image }: Target): Manifest[] {
  const shell = (script: string): string[] => ['sh', '-c', `${NOTE}\n${script}`];
  const running = (script: string, graceSeconds: number, container: object = {}): PodOptions => ({
    namespace: NAMESPACE,
    nodeSelector: POOL_LABELS,
    graceSeconds,
    spec: {
      automountServiceAccountToken: false,
      volumes: [
        { name: 'evidence', hostPath: { path: EVIDENCE_ON_NODE, type: 'Directory' } },
        { name: 'pods', hostPath: { path: '/var/log/pods', type: 'Directory' } },
      ],
      containers: [
        {
          name: 'main',
          image,
          command: shell(script),
          volumeMounts: [
            { name: 'evidence', mountPath: '/evidence' },
            { name: 'pods', mountPath: '/pods', readOnly: true },
          ],
          ...container,
        },
      ],
    },
  });
  const hook = shell(`note prestop; sleep ${PRE_STOP_SECONDS}; note prestop-done`);
  const withPreStop = { lifecycle: { preStop: { exec: { command: hook } } } };
  return [
    namespace(NAMESPACE),
    // Pods are refused until this exists, and the controller manager makes it only a moment later.
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: NAMESPACE } },
    pod('web', running(WEB, GRACE_SECONDS)),
    pod('db', running(DB, GRACE_SECONDS, withPreStop)),
    pod('stuck', running(STUCK, GRACE_SECONDS, withPreStop)),
    ...['db', 'stuck'].map((name) => pdb(name, { namespace: NAMESPACE, minAvailable: 1 })),
    daemonSet('shipper', { ...running(SHIPPER, SHIPPER_GRACE_SECONDS), tolerateEverything: true }),
  ];
}

/** In the order in which they were written. */
export function readNotes({ evidence }: Target): Note[] {
  const lines = readFileSync(join(evidence, 'journal'), 'utf8').split('\n').filter(Boolean);
  return lines.map((line) => {
    const [seconds, pod = '', event = ''] = line.split(' ');
    return { timeMs: Number(seconds) * 1000, pod, event };
  });
}

export function readShipped({ evidence }: Target, shipper: string): string {
  return readFileSync(join(evidence, `${shipper}.shipped`), 'utf8');
}
