/** Sets an item as the latest, and drops the earliest ones past `most`. */
export function keepLatest<Key, Item>(map: Map<Key, Item>, key: Key, item: Item, most: number): void {
  map.delete(key);
  map.set(key, item);
  for (const old of [...map.keys()].slice(0, -most)) map.delete(old);
}
