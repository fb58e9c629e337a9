/** Sets an item as the most recent, and drops the oldest ones beyond `max`. */
export function keepLatest<Key, Item>(map: Map<Key, Item>, key: Key, item: Item, max: number): void {
  map.delete(key);
  map.set(key, item);
  for (const old of [...map.keys()].slice(0, -max)) map.delete(old);
}
