const GENERATION_SIZE = 20_000;

let young = new Map<string, unknown>();
let old = new Map<string, unknown>();

/**
 * One copy of a JSON value that many objects repeat, such as the labels of a Deployment's pods. The table keeps two
 * generations, so it stays bounded under churn. Equal values are usually, but not always, identical afterwards.
 */
export function shared<T>(value: T): T {
  const key = JSON.stringify(value);
  if (young.has(key)) return young.get(key) as T;
  const kept = old.has(key) ? (old.get(key) as T) : value;
  if (young.size >= GENERATION_SIZE) [old, young] = [young, new Map()];
  young.set(key, kept);
  return kept;
}
