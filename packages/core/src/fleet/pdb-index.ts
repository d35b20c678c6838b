import type { Labels } from '@lastcall/api';
import { type Cluster, type Pdb, type Pod, selects } from '../model/index.ts';

interface Shelf {
  /** By one `key=value` that the selector demands; under the empty text, those that demand none. */
  readonly byLabel: Map<string, Pdb[]>;
  /** The pods of one template share one labels object. */
  readonly answers: Map<Labels, readonly Pdb[]>;
}

const NONE: readonly Pdb[] = [];

/** Answers as `pdbsOf` does, but without trying every PDB of the namespace on every pod. */
export class PdbIndex {
  readonly #cluster: Cluster;
  readonly #shelves = new Map<string, Shelf>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  of(pod: Pod): readonly Pdb[] {
    const { byLabel, answers } = this.#shelves.get(pod.namespace) ?? this.#stock(pod.namespace);
    if (byLabel.size === 0) return NONE;
    let pdbs = answers.get(pod.labels);
    if (!pdbs) {
      const labels = ['', ...Object.entries(pod.labels).map((label) => label.join('='))];
      pdbs = labels.flatMap((label) => byLabel.get(label) ?? NONE).filter((pdb) => selects(pdb, pod));
      answers.set(pod.labels, pdbs);
    }
    return pdbs;
  }

  #stock(namespace: string): Shelf {
    const byLabel = new Map<string, Pdb[]>();
    const crowd = (label: string): number => byLabel.get(label)?.length ?? 0;
    for (const pdb of this.#cluster.pdbsIn(namespace)) {
      const labels = Object.entries(pdb.selector?.matchLabels ?? {}).map((label) => label.join('='));
      const [label = ''] = labels.sort((a, b) => crowd(a) - crowd(b));
      byLabel.set(label, byLabel.get(label) ?? []);
      byLabel.get(label)?.push(pdb);
    }
    const shelf = { byLabel, answers: new Map() };
    this.#shelves.set(namespace, shelf);
    return shelf;
  }
}
