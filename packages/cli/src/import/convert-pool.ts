import {
  API_VERSION,
  CHOICE_DEFAULTS,
  formatDuration,
  type LabelSelector,
  NEVER,
  NODE_POOLS,
  type NodePool,
  nodePoolSpecSchema,
  type Problem,
  parseDuration,
} from '@lastcall/api';
import { z } from 'zod';
import { dnsName, known } from '../manifests/check/fields.ts';
import { problemsIn } from '../manifests/check/problems.ts';
import type { FieldPath } from '../manifests/finding.ts';
import { type Fields, isFields, valueAt } from '../manifests/manifest.ts';

export const KARPENTER_VERSIONS = ['karpenter.sh/v1', 'karpenter.sh/v1beta1'] as const;

/** As in Karpenter's CRD. They are written out, since Lastcall's own defaults do nothing. */
const KARPENTER_DEFAULTS = {
  expireAfter: '720h',
  consolidationPolicy: 'WhenEmptyOrUnderutilized',
  consolidateAfter: '0s',
} as const;

const TEMPLATE = ['spec', 'template', 'spec'];
const DISRUPTION = ['spec', 'disruption'];

const LAUNCHING = 'set it on the Auto Scaling group or its launch template';
const ELSEWHERE: Readonly<Record<string, string>> = {
  requirements: LAUNCHING,
  nodeClassRef: LAUNCHING,
  resources: LAUNCHING,
  labels: 'have the node group or the kubelet set them',
  taints: 'have the node group or the kubelet set them',
  startupTaints: 'have the node group or the kubelet set them',
  kubelet: "set it in the launch template's user data",
  limits: 'use the maximum size of the group',
  replicas: 'use the desired capacity of the group; consolidation is off, as in a static pool',
  weight: "use Cluster Autoscaler's priority expander",
};

const carried = z.unknown().optional();
const belongsUnder = (path: FieldPath): z.ZodType =>
  z.never(`in this apiVersion it belongs under ${path.join('.')}`).optional();

function karpenterSchema(isV1: boolean): z.ZodType {
  const templateSpec = known({
    expireAfter: isV1 ? carried : belongsUnder(DISRUPTION),
    terminationGracePeriod: carried,
  });
  return z.object({
    metadata: z.object({ name: dnsName }),
    spec: known({
      template: known({ spec: templateSpec.optional() }).optional(),
      disruption: known({
        expireAfter: isV1 ? belongsUnder(TEMPLATE) : carried,
        terminationGracePeriod: belongsUnder(TEMPLATE),
        consolidationPolicy: carried,
        consolidateAfter: carried,
        budgets: z.array(z.looseObject({})).optional(),
      }).optional(),
    }),
  });
}

export type Conversion =
  /** `notes` name what has no counterpart, or means something else here. */
  { readonly pool: NodePool; readonly notes: readonly Problem[] } | { readonly problems: readonly Problem[] };

function leftBehind(object: Fields, origins: Readonly<Record<string, FieldPath>>): Problem[] {
  const parents = [['spec'], ['spec', 'template'], ['spec', 'template', 'metadata'], TEMPLATE, DISRUPTION];
  const handled = new Set([...parents, ...Object.values(origins)].map(String));
  return parents.flatMap((parent) => {
    const fields = valueAt(object, parent);
    return Object.keys(isFields(fields) ? fields : {})
      .filter((key) => !handled.has(String([...parent, key])))
      .map((key) => ({
        path: [...parent, key],
        message: `has no counterpart${Object.hasOwn(ELSEWHERE, key) ? `; ${ELSEWHERE[key]}` : ''}`,
      }));
  });
}

function expiryNote({ expireAfter = NEVER, terminationGracePeriod }: Disruption): string | undefined {
  if (expireAfter === NEVER) return undefined;
  const difference = 'Karpenter v1 expires nodes whatever budgets say, but here budgets apply';
  if (terminationGracePeriod === undefined) {
    return `${difference}, and a node with a blocked pod waits; for a hard limit, add terminationGracePeriod and maxLifetime`;
  }
  const limit = formatDuration(parseDuration(expireAfter) + parseDuration(terminationGracePeriod));
  return `${difference}; for the same hard limit, add maxLifetime: ${limit}`;
}

type Disruption = NonNullable<NodePool['spec']['disruption']>;

function differences(disruption: Disruption, isV1: boolean): Partial<Record<keyof Disruption, string>> {
  const { consolidationPolicy, consolidateAfter = NEVER } = disruption;
  if (consolidationPolicy === 'Never' || consolidateAfter === NEVER) {
    return { expireAfter: isV1 ? expiryNote(disruption) : undefined };
  }
  return {
    expireAfter: isV1 ? expiryNote(disruption) : undefined,
    consolidationPolicy:
      consolidationPolicy === 'WhenEmpty' ? undefined : 'here a node is only removed, never swapped for a cheaper one',
    consolidateAfter:
      parseDuration(consolidateAfter) > 0
        ? undefined
        : `0s can remove a new node before its pods arrive; consider ${CHOICE_DEFAULTS.consolidateAfter}`,
  };
}

/** Turns a Karpenter NodePool, v1 or v1beta1, into ours. Paths in the result are those of Karpenter's object. */
export function convertPool(object: Fields, nodeSelector: LabelSelector): Conversion {
  const isV1 = object.apiVersion === KARPENTER_VERSIONS[0];
  const shapeProblems = problemsIn(karpenterSchema(isV1), object);
  if (shapeProblems.length > 0) return { problems: shapeProblems };

  const origins: Record<string, FieldPath> = {
    expireAfter: [...(isV1 ? TEMPLATE : DISRUPTION), 'expireAfter'],
    terminationGracePeriod: [...TEMPLATE, 'terminationGracePeriod'],
    consolidationPolicy: [...DISRUPTION, 'consolidationPolicy'],
    consolidateAfter: [...DISRUPTION, 'consolidateAfter'],
    budgets: [...DISRUPTION, 'budgets'],
  };
  const given = Object.entries(origins).flatMap(([field, path]) => {
    const value = valueAt(object, path);
    return value === undefined ? [] : [[field, value]];
  });
  const { budgets = [{}], ...fields }: Fields & { budgets?: Fields[] } = Object.fromEntries(given);
  const disruption: Fields = {
    ...KARPENTER_DEFAULTS,
    ...fields,
    // Karpenter has no switch for drift in a pool.
    drift: true,
    budgets: budgets.map((budget) => ({ ...CHOICE_DEFAULTS.budgets[0], ...budget })),
  };
  if (disruption.consolidationPolicy === 'WhenUnderutilized') {
    disruption.consolidationPolicy = KARPENTER_DEFAULTS.consolidationPolicy;
  }
  if (valueAt(object, ['spec', 'replicas']) !== undefined) disruption.consolidationPolicy = 'Never';

  const pathOf = (field: unknown, rest: FieldPath = []): FieldPath => [
    ...(origins[String(field)] ?? ['spec']),
    ...rest,
  ];
  const problems = problemsIn(nodePoolSpecSchema, { nodeSelector, disruption });
  if (problems.length > 0) {
    return {
      problems: problems.map(({ path: [, field, ...rest], message }) => ({ path: pathOf(field, rest), message })),
    };
  }
  const spec = { ...nodePoolSpecSchema.parse({ nodeSelector }), disruption: disruption as Disruption };
  const changed = Object.entries(differences(spec.disruption, isV1)).flatMap(([field, message]) =>
    message ? { path: pathOf(field), message } : [],
  );
  const metadata = { name: String(valueAt(object, ['metadata', 'name'])) };
  return {
    pool: { apiVersion: API_VERSION, kind: NODE_POOLS.kind, metadata, spec },
    notes: [...leftBehind(object, origins), ...changed],
  };
}
