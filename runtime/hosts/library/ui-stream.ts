/** Writes a run as the AI SDK's UI message stream. */

import { DECLINED, toJson, type ValueMap } from "../../core/index.js";
import type { HostEvent } from "../run/index.js";
import { HEARTBEAT_MS } from "../streaming/heartbeat.js";
import { BROKEN_STREAM, SentText } from "../streaming/sent-text.js";
import type { UiChat } from "./ui-messages.js";

const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache",
  "x-vercel-ai-ui-message-stream": "v1",
  "x-accel-buffering": "no",
};
const TEXT_ID = "answer";

export class UiStream {
  readonly response: Response;
  /** Absent once the client has gone. */
  private controller: ReadableStreamDefaultController<string> | undefined;
  private hasText = false;
  private readonly text = new SentText((delta) => {
    if (!this.hasText) this.write({ type: "text-start", id: TEXT_ID });
    this.hasText = true;
    this.write({ type: "text-delta", id: TEXT_ID, delta });
  });
  private readonly calls: Map<string | undefined, string | undefined>;
  /** The calls whose arguments are not shown unless they need approval. */
  private readonly hidden = new Map<string, ValueMap>();
  private hasDraft = false;
  private readonly heartbeat = setInterval(() => this.controller?.enqueue(":\n\n"), HEARTBEAT_MS).unref();

  constructor(
    { calls }: UiChat,
    private readonly shows: (tool: string) => boolean,
  ) {
    this.calls = new Map(calls);
    const stream = new ReadableStream<string>({
      start: (controller) => void (this.controller = controller),
      cancel: () => void (this.controller = undefined),
    });
    this.response = new Response(stream.pipeThrough(new TextEncoderStream()), { headers: HEADERS });
    this.write({ type: "start" });
  }

  /** A resumed run reports its earlier calls again, and the client has those. */
  add(event: HostEvent): void {
    if (event.kind === "answer") this.text.add(event);
    if (event.kind === "draft") this.showDraft(event.text);
    if (event.kind === "tool-call") {
      const call = { toolName: event.name, input: event.arguments };
      if (!this.shows(event.name)) this.hidden.set(event.id, call);
      if (!this.calls.has(event.id))
        this.showCall(event.id, this.shows(event.name) ? call : { ...call, input: {} });
    }
    if (event.kind !== "tool-result") return;
    const { id: toolCallId, name, value = null, error } = event;
    if (!/^(input|approval)-/.test(this.calls.get(toolCallId) ?? "")) return;
    if (error === DECLINED) this.write({ type: "tool-output-denied", toolCallId });
    else if (error === undefined)
      this.write({ type: "tool-output-available", toolCallId, output: this.shows(name) ? value : null });
    else
      this.write({ type: "tool-output-error", toolCallId, errorText: this.shows(name) ? error : "failed" });
  }

  askApproval(toolCallId: string, approvalId: string, prompt: string): void {
    const hidden = this.hidden.get(toolCallId);
    if (hidden || !this.calls.has(toolCallId))
      this.showCall(toolCallId, hidden ?? { toolName: "approval", input: { prompt } });
    this.write({ type: "tool-approval-request", toolCallId, approvalId });
  }

  finish(answer?: string): void {
    this.showDraft("");
    if (answer !== undefined && !this.text.growTo(answer)) return this.fail(BROKEN_STREAM);
    if (this.hasText) this.write({ type: "text-end", id: TEXT_ID });
    this.end({ type: "finish", finishReason: answer === undefined ? "tool-calls" : "stop" });
  }

  fail(errorText: string): void {
    this.showDraft("");
    this.end({ type: "error", errorText });
  }

  /** A text part cannot be taken back, and a transient one never enters the message. */
  private showDraft(text: string): void {
    if (text || this.hasDraft) this.write({ type: "data-draft", data: text, transient: true });
    this.hasDraft = text !== "";
  }

  private showCall(toolCallId: string, call: ValueMap): void {
    this.calls.set(toolCallId, "input-available");
    // The client must not run it.
    this.write({ type: "tool-input-available", toolCallId, ...call, providerExecuted: true });
  }

  private write(chunk: ValueMap): void {
    this.controller?.enqueue(`data: ${toJson(chunk, { ensureAscii: false })}\n\n`);
  }

  private end(chunk: ValueMap): void {
    clearInterval(this.heartbeat);
    this.write(chunk);
    this.controller?.enqueue("data: [DONE]\n\n");
    this.controller?.close();
    this.controller = undefined;
  }
}
