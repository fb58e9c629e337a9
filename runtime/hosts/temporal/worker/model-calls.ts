/** Both ends of a model call that may be made on any worker. */

import {
  asMap,
  ContextOverflow,
  Interruption,
  messageOf,
  type Effect,
  type Message,
  type ModelReply,
  type ModelRequest,
  type StepInfo,
  type ValueMap,
} from "../../../core/index.js";
import { packValue, unpackValue } from "../../../journal/values.js";
import { ModelUnavailable, type Model, type ReplyListener } from "../../../model/model.js";
import { replyName } from "../order.js";
import type { Parcels } from "../store/parcels.js";

const MOST_CONVERSATIONS = 256;
const ERRORS = {
  overflow: ContextOverflow,
  unavailable: ModelUnavailable,
  interruption: Interruption,
  failure: Error,
};

/** Its messages follow those of the parcel `after`, so that a conversation is stored once. */
interface RequestParcel {
  readonly key: string;
  readonly step: StepInfo;
  readonly after?: string;
  readonly request: ModelRequest;
  /** The fields of the request that may hold keys. */
  readonly settings?: string;
}

type ReplyParcel = { readonly warnings: readonly string[]; readonly ms: number } & (
  { readonly reply: ModelReply } | { readonly error: keyof typeof ERRORS; readonly message: string }
);

/** The home's end. */
export class RequestSender {
  private readonly sent = new Map<string, { name: string; length: number }>();

  constructor(private readonly parcels: Parcels) {}

  async send({ key, step, request: { continues, ...request } }: Effect<"model">): Promise<string> {
    const known = continues && this.sent.get(continues.key);
    const earlier = known && known.length + 1 === continues.length ? known : undefined;
    const messages = request.messages.slice(earlier?.length);
    const { fields, apiBase, ...rest } = withMaps({ ...request, messages }, packValue);
    const parcel = {
      key,
      step,
      after: earlier?.name,
      request: { ...rest, fields: {} },
      settings: this.parcels.withoutKeys({ fields, apiBase }),
    };
    const name = await this.parcels.send(parcel satisfies RequestParcel);
    this.sent.set(key, { name, length: request.messages.length });
    return name;
  }

  /** Gives or throws what `Model.ask` did. */
  static open(parcel: ReplyParcel, listener: ReplyListener | undefined): ModelReply {
    for (const warning of parcel.warnings) listener?.onWarning?.(warning);
    if ("reply" in parcel) return parcel.reply;
    throw new ERRORS[parcel.error](parcel.message);
  }

  fetchReply(id: string): Promise<ReplyParcel> {
    return this.parcels.fetch(replyName(id));
  }
}

/** The other end. It remembers its latest conversations, so a turn reads only what is new. */
export class RequestServer {
  private readonly conversations = new Map<string, readonly Message[]>();

  /** A reply that the store has is not paid for again, though the home that asked for it may have died. */
  async serve(parcels: Parcels, model: Model, id: string, name: string, signal: AbortSignal): Promise<void> {
    if (await parcels.find(replyName(id))) return;
    const { key, step, request } = await this.read(parcels, name);
    const warnings: string[] = [];
    const effect = { kind: "model", key, step, request: withMaps(request, unpackValue) } as const;
    const start = performance.now();
    const answer = await model.ask(effect, signal, { onWarning: (message) => warnings.push(message) }).then(
      (reply) => ({ reply }),
      (error: unknown) => {
        signal.throwIfAborted();
        return { error: kindOf(error), message: messageOf(error) };
      },
    );
    await parcels.sendAs(replyName(id), {
      ...answer,
      warnings,
      ms: performance.now() - start,
    } satisfies ReplyParcel);
  }

  private async read(parcels: Parcels, name: string): Promise<RequestParcel> {
    const parcel = await parcels.fetch<RequestParcel>(name);
    const { after = "", request } = parcel;
    const earlier = after
      ? (this.conversations.get(after) ?? (await this.read(parcels, after)).request.messages)
      : [];
    const messages = [...earlier, ...request.messages];
    this.conversations.delete(after);
    this.conversations.set(name, messages);
    const [oldest = ""] = this.conversations.keys();
    if (this.conversations.size > MOST_CONVERSATIONS) this.conversations.delete(oldest);
    const settings = parcels.withKeys<Partial<ModelRequest>>(parcel.settings ?? "{}");
    return { ...parcel, request: { ...request, ...settings, messages } };
  }
}

function kindOf(error: unknown): keyof typeof ERRORS {
  if (error instanceof ContextOverflow) return "overflow";
  if (error instanceof ModelUnavailable) return "unavailable";
  return error instanceof Interruption ? "interruption" : "failure";
}

function withMaps(request: ModelRequest, change: typeof packValue): ModelRequest {
  const changed = (map: ValueMap): ValueMap => asMap(change(map));
  return {
    ...request,
    fields: changed(request.fields),
    format: request.format && changed(request.format),
    tools: request.tools.map((tool) => ({ ...tool, parameters: changed(tool.parameters) })),
  };
}
