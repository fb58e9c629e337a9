import type { Value } from "../../../core/index.js";
import { firstKeyOf, type FileChanges, type Question } from "../../../journal/entries.js";
import { shortHash } from "../../../journal/hash.js";
import type { Store } from "../../../storage/store.js";
import type { RunOptions } from "../../run/index.js";

/** What `spexc run` asks for. It overrides the settings in the journal. Values are packed. */
export interface RunRequest extends Pick<RunOptions, "runId" | "overrides" | "budget" | "concurrency"> {
  /** The hash of the program, which the run keeps for as long as its workflow is open. */
  readonly program: string;
  /** Of Temporal, so that whoever stores an answer or an event can wake the run. */
  readonly address: string;
  readonly inputs: Value;
  /** The `${NAME}`s that the program reads, as the caller has them. No key is among them. */
  readonly variables: Readonly<Record<string, string>>;
  readonly replies?: { readonly path: string; readonly script: Value };
  /** For an evaluation, where a bad key or an empty account is not the item's failure. */
  readonly pausesOnOutage: boolean;
  /** What the workspace holds at first. */
  readonly files: FileChanges;
  /** The length of the journal when the request was made. Once it is longer, a worker has acted on `once`. */
  readonly lines: number;
  readonly once: Pick<RunOptions, "answers" | "retryFailed">;
}

export function queueOf(workflow: string): string {
  return `spexc/${workflow.slice(0, 100)}`;
}

/** An answer counts for one asking of one question. */
export function answerKeyOf(question: Question): string {
  return shortHash(JSON.stringify([firstKeyOf(question), question.about, question.hash, question.earlier]));
}

/** What the caller and the workers tell each other, in keys beside the run's journal. */
export class StoredRun {
  constructor(
    readonly store: Store,
    readonly id: string,
  ) {}

  request(): Promise<RunRequest | undefined> {
    return this.load("request.json");
  }

  saveRequest(request: RunRequest): Promise<void> {
    return this.store.put(`${this.id}/request.json`, JSON.stringify(request));
  }

  /** Null if the caller has said that there is no answer. */
  answer(key: string): Promise<string | null | undefined> {
    return this.load(`answers/${key}`);
  }

  saveAnswer(key: string, text: string | null): Promise<void> {
    return this.store.put(`${this.id}/answers/${key}`, JSON.stringify(text));
  }

  private async load<T>(name: string): Promise<T | undefined> {
    const bytes = await this.store.load(`${this.id}/${name}`);
    return bytes && JSON.parse(bytes.toString());
  }
}
