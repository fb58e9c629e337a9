/** Eight hex digits of FNV-1a, which tell texts apart and are the same on every machine. It is not a cryptographic hash. */
export function digestOf(text: string): string {
  const hash = new TextEncoder()
    .encode(text)
    .reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16).padStart(8, "0");
}
