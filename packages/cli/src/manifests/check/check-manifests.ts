import { API_VERSION, NODE_POOLS, type Problem } from '@lastcall/api';
import type { MemoryCluster } from '@lastcall/core';
import { describePlace, type Finding } from '../finding.ts';
import type { Kind } from '../kinds.ts';
import { type Fields, isFields, type Manifest, valueAt } from '../manifest.ts';
import { identify, KARPENTER_GROUP } from './identify.ts';
import { problemsIn } from './problems.ts';

/** Finding a line is slow, and nobody reads more than this. */
const FINDINGS_KEPT = 50;

export class Findings {
  readonly kept: Finding[] = [];
  count = 0;

  constructor(private readonly most = FINDINGS_KEPT) {}

  add(finding: () => Finding): void {
    if (++this.count <= this.most) this.kept.push(finding());
  }

  addProblem(manifest: Manifest, { path, message }: Problem): void {
    this.add(() => ({ ...manifest.locate(path), path, message }));
  }
}

export interface Checked {
  readonly manifest: Manifest;
  readonly kind: Kind;
  readonly name: string;
  layOver(cluster: MemoryCluster): void;
}

export interface Review {
  /** The valid objects of the kinds that Lastcall reads, in order. */
  readonly objects: readonly Checked[];
  readonly errors: Findings;
  readonly warnings: Findings;
  /** How many objects are of other kinds. */
  readonly unrelated: number;
}

/** As `kubectl create --dry-run` writes it: empty, or with every count at 0. A single 0 is someone's statement. */
function isBlank(status: unknown): boolean {
  const values = isFields(status) ? Object.values(status) : [];
  return values.length !== 1 && values.every((value) => value === 0);
}

/** Fills in what the API server would, and drops a blank status. */
function asStored(object: Fields, kind: Kind, index: number): Fields & { metadata: Fields } {
  const { status, ...rest } = object;
  const metadata = { ...(object.metadata as Fields) };
  metadata.name ??= `${metadata.generateName}${index}`;
  metadata.namespace = kind.namespaced ? metadata.namespace || 'default' : undefined;
  const blank = metadata.uid === undefined && isBlank(status);
  return { ...rest, metadata, ...(!blank && { status }) };
}

const KARPENTER_HINT = "this is Karpenter's NodePool, which Lastcall does not read; lastcall import converts it";

/** Checks every manifest and collects all that is wrong. It changes no cluster. */
export function checkManifests(manifests: readonly Manifest[]): Review {
  const objects: Checked[] = [];
  const errors = new Findings();
  const warnings = new Findings();
  const seen = new Map<string, { manifest: Manifest; exported: boolean }>();
  let unrelated = 0;

  const accept = (manifest: Manifest, kind: Kind, object: ReturnType<typeof asStored>): void => {
    const name = [object.metadata.namespace, object.metadata.name].filter(Boolean).join('/');
    const exported = object.metadata.uid !== undefined;
    const title = `${kind.kind} ${name}`;
    const earlier = seen.get(title);
    if (earlier && JSON.stringify(earlier.manifest.object) === JSON.stringify(manifest.object)) return;
    seen.set(title, { manifest, exported });
    objects.push({ manifest, kind, name, layOver: kind.prepare(object) });
    if (!earlier) return;
    // An edit laid over a dump is deliberate. Two objects written into one file under one name are a slip.
    const slip = earlier.manifest.file === manifest.file && !earlier.exported && !exported;
    (slip ? errors : warnings).add(() => {
      const other = describePlace(earlier.manifest.locate(['metadata', 'name']));
      const message = slip ? `${title} is also at ${other}; rename or remove one` : `replaces ${title} of ${other}`;
      return { ...manifest.locate(['metadata', 'name']), message };
    });
  };

  for (const [index, manifest] of manifests.entries()) {
    const found = identify(manifest.object);
    if (found.type === 'NotAnObject' && manifest.foundInFolder) {
      warnings.addProblem(manifest, { path: [], message: 'skipped, since it is not a Kubernetes object' });
    } else if (found.type === 'NotAnObject' || found.type === 'Mistyped') {
      errors.addProblem(manifest, found.problem);
    } else if (found.type === 'Unrelated') {
      unrelated++;
      // With a --- left out, the object that is read may hide behind the one that is not.
      for (const finding of manifest.ambiguities) if (finding.path?.join() === 'kind') errors.add(() => finding);
      if (found.group === KARPENTER_GROUP && found.kind === NODE_POOLS.kind) {
        const ours = valueAt(found.object, ['spec', 'nodeSelector']) !== undefined;
        const message = ours
          ? `a pool with a nodeSelector is Lastcall's; did you mean ${API_VERSION}?`
          : KARPENTER_HINT;
        (ours ? errors : warnings).addProblem(manifest, { path: ['apiVersion'], message });
      }
    } else if (manifest.ambiguities.length > 0) {
      for (const finding of manifest.ambiguities) errors.add(() => finding);
    } else {
      const problems = problemsIn(found.kind.schema, found.object);
      for (const problem of problems) errors.addProblem(manifest, problem);
      if (problems.length === 0) accept(manifest, found.kind, asStored(found.object, found.kind, index));
    }
  }
  return { objects, errors, warnings, unrelated };
}
