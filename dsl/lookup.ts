/** Reads an entry that must be there. A miss is a fault in stochos itself. */
export const lookup = <Key, Value>(map: Pick<ReadonlyMap<Key, Value>, 'get'>, key: Key): Value => {
  const value = map.get(key)
  if (value === undefined) throw new Error(`Internal error: no entry for ${typeof key === 'object' ? 'a node' : key}`)
  return value
}

/** Adds a value to the list of a key. */
export const append = <Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void => {
  if (!lists.get(key)?.push(value)) lists.set(key, [value])
}

export const mapValues = <From, To>(
  record: Readonly<Record<string, From>>,
  transform: (value: From, key: string) => To,
): Record<string, To> => {
  // Overwriting a copy is several times as fast as `Object.fromEntries`, which shows in a one-point prediction.
  const mapped: Record<string, unknown> = { ...record }
  for (const key of Object.keys(record)) mapped[key] = transform(record[key], key)
  return mapped as Record<string, To>
}
