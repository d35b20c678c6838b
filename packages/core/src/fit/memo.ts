/** The value under `key`, made and kept on first use. */
export function memo<Key, Value>(cache: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  let value = cache.get(key);
  if (value === undefined) {
    value = make();
    cache.set(key, value);
  }
  return value;
}
