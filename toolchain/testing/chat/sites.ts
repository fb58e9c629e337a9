import type { Step, Steps } from "../../../compiler/3-ir/chatbot/index.js";
import type { ChatProbes } from "../../../compiler/6-emit/chatbot/file.js";
import type { Site } from "../sites.js";

/** Numbers the places of a chatbot's steps as they are emitted. */
export class ChatSites implements ChatProbes {
  readonly all: Site[] = [];

  atChatStep(step: Step): number | undefined {
    if (step.kind === "label") return undefined;
    const label = "target" in step ? `${step.kind} ${step.target.name}` : step.kind;
    return this.all.push({ kind: "step", span: step.span, label }) - 1;
  }

  atChatBranch(step: Step, body: Steps): number {
    const branch = step.kind === "if" ? step.branches.find(({ steps }) => steps === body) : undefined;
    const label = branch ? "if, when true" : "if, when none holds";
    return this.all.push({ kind: "branch", span: (branch ?? step).span, label }) - 1;
  }
}
