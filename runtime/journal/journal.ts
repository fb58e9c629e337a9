import { createHash } from "node:crypto";
import { existsSync, readFileSync, truncateSync } from "node:fs";
import { open, type FileHandle } from "node:fs/promises";
import type { Effect } from "../core/index.js";

export interface Header {
  readonly format: 1;
  readonly workflow: string;
  readonly runId: string;
  /** As JSON text, which keeps the order of keys. */
  readonly inputs: string;
}

export interface Entry {
  readonly key: string;
  readonly digest: string;
  readonly result: unknown;
}

export function digestOf({ request }: Effect): string {
  return createHash("sha256").update(JSON.stringify(request)).digest("base64url");
}

/** An append-only file with one line for each effect. */
export class Journal {
  private constructor(
    private readonly file: FileHandle,
    readonly header: Header,
    readonly entries: ReadonlyMap<string, Entry>,
  ) {}

  static async create(path: string, header: Header): Promise<Journal> {
    const journal = new Journal(await open(path, "ax", 0o600), header, new Map());
    await journal.append(header);
    return journal;
  }

  static async resume(path: string): Promise<Journal> {
    if (!existsSync(path)) throw new Error(`there is no run to resume at ${path}`);
    const bytes = readFileSync(path);
    const whole = bytes.lastIndexOf("\n") + 1;
    const [header, ...entries] = bytes
      .toString("utf8", 0, whole)
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    truncateSync(path, whole);
    return new Journal(
      await open(path, "a"),
      header,
      new Map(entries.map((entry: Entry) => [entry.key, entry])),
    );
  }

  async append(record: Header | Entry): Promise<void> {
    await this.file.appendFile(`${JSON.stringify(record)}\n`);
    await this.file.datasync();
  }

  close(): Promise<void> {
    return this.file.close();
  }
}
