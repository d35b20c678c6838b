export const MIB = 1024 * 1024;

/** Set above what users bring. docs/manifests.md states each of them. */
export const LIMITS = {
  /** Of all inputs together. */
  inputBytes: 1024 * MIB,
  /** Of what is parsed in one go: a document, or one item of a list. etcd stores no object over 1.5 MiB. */
  documentBytes: 16 * MIB,
  objects: 500_000,
  files: 50_000,
  depth: 100,
  /** How much aliases and merge keys may add to the input, in characters. */
  aliasGrowth: 32 * MIB,
} as const;

/** A list above this size is parsed an item at a time. */
export const SPLIT_BYTES = MIB;
