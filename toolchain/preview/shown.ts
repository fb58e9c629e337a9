import type { FileValue, Message, ToolCall, ValueMap } from "../../runtime/core/index.js";

/** A request as its provider gets it, apart from the names of the wire format. Secrets are masked. */
export type ShownRequest = {
  readonly model: string;
  readonly host: string;
  readonly settings: ValueMap;
  readonly messages: readonly ShownMessage[];
  readonly tools: readonly {
    readonly name: string;
    readonly description: string;
    readonly parameters: ValueMap;
  }[];
  /** Null if the reply is text, or if the schema is in the prompt. */
  readonly outputSchema: ValueMap | null;
  /** An estimate. */
  readonly inputTokens: number;
  /** Null if the model has no listed price. */
  readonly usd: { readonly input: number; readonly perThousandOutputTokens: number } | null;
};

export type ShownMessage = {
  readonly role: Message["role"];
  readonly text: string;
  readonly attachments: readonly Pick<FileValue, "name" | "media_type" | "size">[];
  readonly calls: readonly Pick<ToolCall, "name" | "arguments">[];
};
