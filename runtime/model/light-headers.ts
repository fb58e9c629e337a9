/**
 * The part of `Headers` that a provider's client uses. The first use of Node's own class loads all of its `fetch`,
 * which would add a quarter to the time of a short run. The build gives this one to the client as its `Headers`.
 */
export class LightHeaders extends Map<string, string> {
  override get(name: string): string | undefined {
    return super.get(name.toLowerCase());
  }

  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }

  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), value);
  }

  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }

  append(name: string, value: string): void {
    const earlier = this.get(name);
    this.set(name, earlier === undefined ? value : `${earlier}, ${value}`);
  }
}
