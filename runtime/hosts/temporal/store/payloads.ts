import { hash } from "node:crypto";
import { markedIn, marking, withMarksFilled } from "../../../journal/format-1.js";
import type { Secrets } from "../../../journal/secrets.js";
import type { BlobStore } from "../../../storage/store.js";

/** JSON values in a run's part of the store. Temporal's messages carry only their names. */
export class Payloads {
  private mark: ((json: string) => string) | undefined;

  constructor(
    private readonly store: BlobStore,
    readonly secrets: Secrets,
  ) {}

  /** Returns the payload's name, which is the hash of its content. */
  async send(content: unknown): Promise<string> {
    const json = JSON.stringify(content);
    const name = `parcels/${hash("sha256", json).slice(0, 32)}`;
    await this.store.create(name, json);
    return name;
  }

  /** Does nothing if the name is taken. */
  async sendAs(name: string, content: unknown): Promise<void> {
    await this.store.create(name, JSON.stringify(content));
  }

  async find<T>(name: string): Promise<T | undefined> {
    const bytes = await this.store.load(name);
    return bytes && this.withKeys<T>(bytes.toString());
  }

  /** For the settings of a model call: JSON with each key replaced by its name, so that every worker uses its own key. */
  withoutKeys(settings: unknown): string {
    this.mark ??= marking(this.secrets.names, this.secrets.env);
    return this.mark(JSON.stringify(settings));
  }

  /** Fills in this worker's keys. spexc 0.1.0 replaced keys in all payloads, so every payload passes through here. */
  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- The sender's type.
  withKeys<T>(marked: string): T {
    const json = withMarksFilled(marked, this.secrets.env);
    const [missing] = markedIn(json);
    if (missing) throw new Error(`the run uses the key in ${missing}, which is not set on this worker`);
    return JSON.parse(json);
  }

  async fetch<T>(name: string): Promise<T> {
    const content = await this.find<T>(name);
    if (content === undefined)
      throw new Error(
        `${this.store.location} has no ${name}. \`spexc run\` and every worker must have the same --store`,
      );
    return content;
  }
}
