/** The map's item under this key, which is made and stored if it has none. */
export function obtain<Key, Item>(
  map: { get(key: Key): Item | undefined; set(key: Key, item: Item): unknown },
  key: Key,
  make: () => Item,
): Item {
  const known = map.get(key);
  if (known !== undefined) return known;
  const item = make();
  map.set(key, item);
  return item;
}
