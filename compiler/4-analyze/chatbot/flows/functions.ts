/** The labels of a chatbot's functions. */

import {
  DEFAULT_START,
  DOCUMENT_SEARCH,
  FILE_READER,
  NO_LABELS,
  obtain,
  type DeclaredLabels,
  type Start,
  type WorkflowLabels,
} from "../../../../runtime/core/index.js";
import type { Chatbot, ChatFunction } from "../../../3-ir/chatbot/index.js";
import { referencesIn } from "../../../3-ir/chatbot/references.js";
import { policiesIn, type WrittenGuard } from "../../../3-ir/policy.js";
import {
  inputLabels,
  ownToolsIn,
  ProgramLabels,
  withDeclared,
  type ExplainedTool,
  type Label,
  type OwnTool,
  type Reasons,
  type TextLabel,
} from "../../../3-ir/trust.js";
import { ANY, fieldsOf, listOf, mayFit } from "../../../3-ir/types.js";
import { attachedPaths } from "../../analyses/files.js";
import { toolsNamed } from "../../analyses/needs.js";
import { isVerdict, ProgramEquations } from "../../flows/index.js";
import type { Analysis } from "../../index.js";
import { rulesOn } from "./rules.js";

export interface FunctionLabels extends ExplainedTool {
  /** It is a workflow, in which a model that reads the arguments may choose a call that acts. */
  readonly hasModelThatActs?: boolean;
  readonly workflow?: WorkflowLabels;
}

export class ChatbotLabels {
  private readonly tools: ProgramLabels;
  /** A chatbot that searches documents is taken to have a mount, and no other can have one. */
  readonly start: Start;
  private readonly known = new Map<string, FunctionLabels>();

  constructor(
    private readonly chatbot: Chatbot,
    { hasNetwork }: Pick<Start, "hasNetwork">,
  ) {
    const functions = [...chatbot.functions.values()];
    const named = functions.flatMap((each) =>
      each.kind === "workflow" ? toolsNamed(each.analysis) : each.spec.name,
    );
    this.start = { ...DEFAULT_START, hasNetwork, hasMount: named.includes(DOCUMENT_SEARCH) };
    const python = functions.flatMap((each): OwnTool[] =>
      each.kind === "python" ? [{ ...each, origin: "function" }] : [],
    );
    const ofWorkflows = functions
      .flatMap((each) => (each.kind === "workflow" ? each.analysis.program.workflows : []))
      .flatMap(({ labels }) => labels.filter(({ of }) => of === "tool"));
    this.tools = new ProgramLabels(
      [...ownToolsIn(chatbot.customTools), ...python],
      [...chatbot.labels, ...ofWorkflows],
    );
  }

  /** By the name that agents write. */
  of(name: string): FunctionLabels {
    return obtain(this.known, name, () => {
      const found = this.chatbot.functions.get(name);
      if (!found) return { ...NO_LABELS, reasons: {} };
      if (found.kind !== "workflow") return this.tools.ofTool(found.spec.name, this.start);
      const declared = <T extends object>(labels: T & Pick<ExplainedTool, "reasons">): typeof labels =>
        withDeclared(labels, this.chatbot.labels, "tool", found.spec.name);
      const labels = declared(ofWorkflow(this.chatbot, found.analysis, this.start));
      const { reasons: _reasons, ...workflow } = declared({ ...labels.workflow, reasons: {} });
      return { ...labels, workflow };
    });
  }

  get declared(): DeclaredLabels {
    return this.tools.declared;
  }
}

/** A workflow has the labels of all that it can call. A call with a guard that reads no variable neither acts nor sends. */
function ofWorkflow(chatbot: Chatbot, analysis: Analysis, start: Start): FunctionLabels {
  const { entry } = analysis.program;
  const equations = new ProgramEquations(analysis, start);
  const policies = policiesIn(analysis.program);
  const isFixed = ({ isUnconditional, rules }: WrittenGuard): boolean =>
    isUnconditional || rules.every(({ reads }) => reads.length === 0);
  const isRuled = (tool: string): boolean =>
    rulesOn(chatbot, tool, start.hasNetwork).guards.some(
      (conditions) => referencesIn(conditions).length === 0,
    );
  const calls = analysis.configuredSteps.flatMap((configured) => {
    const { step } = configured;
    const attaching = attachedPaths(analysis, step).length > 0 ? [FILE_READER] : [];
    return [...equations.toolsOf(configured), ...attaching].map((name) => {
      const labels = equations.tools.get(name) ?? NO_LABELS;
      const isOpen = policies
        .get(step)
        ?.some((each) => !each.on(name, start.hasNetwork).guards.some(isFixed));
      return { ...labels, ...((!isOpen || isRuled(name)) && { acts: false, sends: false }), name, step };
    });
  });
  const inputs = entry.parameters.map(({ variable }) => inputLabels(entry, variable.name));
  const explain = (label: Label): Reasons => {
    const call = calls.find((each) => each[label]);
    const input = inputs.find((each) => (label === "untrusted" || label === "private") && each[label]);
    const reason =
      input?.reasons[label] ?? (call && { why: `it can call \`${call.name}\``, span: call.step.span });
    return reason ? { [label]: reason } : {};
  };
  const reasons = { ...explain("untrusted"), ...explain("private"), ...explain("acts"), ...explain("sends") };
  const open = calls.filter(({ acts, sends }) => acts || sends);
  const declared = (label: TextLabel): true | undefined => inputs.some((each) => each[label]) || undefined;
  return {
    untrusted: "untrusted" in reasons,
    private: "private" in reasons,
    acts: "acts" in reasons,
    sends: "sends" in reasons,
    addresses: reasons.sends ? entry.parameters.map(({ variable }) => variable.name) : [],
    reads: calls.some(({ reads }) => reads.length > 0) ? [{}] : [],
    writes: calls.some(({ writes }) => writes.length > 0) ? [{}] : [],
    reasons,
    hasModelThatActs: calls.some(({ acts, step }) => acts && step.kind === "model"),
    workflow: {
      untrusted: declared("untrusted"),
      private: declared("private"),
      calls: [...new Set(open.map(({ name }) => name))],
    },
  };
}

/** Items can reply and set any arg. Python's text is a reply too. */
export function mayReturnItems({ kind, resultType }: ChatFunction): boolean {
  return kind === "python" || (kind === "typescript" && (!resultType || mayFit(resultType, listOf(ANY))));
}

/** The fields of a function's result that are verdicts, or `result` for the whole. Only these two kinds check their results. */
export function verdictsOf(definition: ChatFunction | undefined): string[] {
  const type = definition?.resultType;
  if (!type || !["typescript", "workflow"].includes(definition.kind) || mayReturnItems(definition)) return [];
  if (isVerdict(type)) return ["result"];
  return [...(fieldsOf(type) ?? [])].flatMap(([name, field]) =>
    name !== "result" && isVerdict(field.type) ? name : [],
  );
}
