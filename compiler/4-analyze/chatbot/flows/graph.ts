/**
 * Where text can move in a chatbot. Agents take turns in any order, so the graph ignores order, and a run follows the
 * same cells in the order in which things happen.
 */

import { DIALOGUE_CELL, FILES_CELL, obtain, USER_INPUT } from "../../../../runtime/core/index.js";
import type { Named, Span } from "../../../1-parse/source.js";
import type { Agent, Chatbot, Step, Template } from "../../../3-ir/chatbot/index.js";
import { referencesIn, type Reference } from "../../../3-ir/chatbot/references.js";
import {
  placeholdersIn,
  readsOf,
  readsOfRules,
  responsesOf,
  stepsOf,
  testsIn,
} from "../../../3-ir/chatbot/walk.js";
import { inputLabels, type TextLabel } from "../../../3-ir/trust.js";
import type { Label } from "../../../diagnostics/diagnostic.js";
import { sourcesOf } from "../../flows/calls.js";
import type { Source } from "../../flows/cells.js";
import { describeSource } from "../../flows/report.js";
import type { Cells } from "../cells.js";
import { mayReturnItems, verdictsOf, type ChatbotLabels } from "./functions.js";
import { rulesOn, type FunctionRules } from "./rules.js";

/** A cell, by the name that a run knows it by, and the place that reads it. */
export interface Read {
  readonly cell: string;
  readonly span: Span;
}

/** A place where a function can be called. */
export interface CallSite {
  readonly function: Named;
  readonly caller: "model" | "step" | "agent";
  /** That of any call of the function by this kind of caller. */
  readonly result: Read;
  /** What an argument is made of, or all of them. */
  readsFor(parameter?: string): readonly Read[];
}

/** The last step of a path. */
interface Link {
  readonly shown: Label;
  readonly from?: Link;
}

export class FlowGraph {
  readonly sites: CallSite[] = [];
  /** The cells that labels start at. */
  readonly sources: { readonly cell: string; readonly label: TextLabel }[] = [];
  readonly edges = new Map<string, { to: string; shown: Label; isVerdict?: boolean }[]>();
  /** The args that something reads. */
  private readonly args: readonly { readonly owner: string; readonly name: string }[];
  private readonly paths = { untrusted: new Map<string, Link>(), private: new Map<string, Link>() };

  constructor(
    readonly chatbot: Chatbot,
    readonly labels: ChatbotLabels,
    private readonly cells: Cells,
  ) {
    const agents = [...chatbot.agents.values()];
    this.args = [
      ...agents.flatMap(({ name: owner, args }) => args.map(({ name }) => ({ owner, name }))),
      ...[...agents.flatMap(readsOf), ...readsOfRules(chatbot)].filter(
        (reference) => reference.kind === "arg",
      ),
      ...placeholdersIn(chatbot).map((reference) => partsOf(reference, "")),
    ];
    this.addInputs();
    for (const agent of agents) this.addAgent(agent);
    const receiver = chatbot.handOver?.function;
    if (receiver) this.addSite(receiver, "step", () => [{ cell: DIALOGUE_CELL, span: receiver.span }]);
    for (const site of this.sites) this.addCall(site);
    // Iterating a map visits what is added to it, so each path is a shortest one.
    for (const [label, paths] of Object.entries(this.paths))
      for (const [cell, from] of paths)
        for (const { to, shown, isVerdict } of this.edges.get(cell) ?? [])
          if (!isVerdict || label === "private") obtain(paths, to, () => ({ shown, from }));
  }

  rulesOn(name: string): FunctionRules {
    return rulesOn(this.chatbot, name, this.labels.start.hasNetwork);
  }

  /** How the label gets to the first of the reads that it reaches. */
  pathTo(reads: readonly Read[], label: TextLabel): { read: Read; path: Label[] } | undefined {
    for (const read of reads) {
      const path: Label[] = [];
      for (let link = this.paths[label].get(read.cell); link; link = link.from) path.unshift(link.shown);
      if (path.length > 0) return { read, path };
    }
    return undefined;
  }

  /** Those of the reads that may have a label. */
  labelled(reads: readonly Read[]): Read[] {
    return reads.filter(({ cell }) => this.paths.untrusted.has(cell) || this.paths.private.has(cell));
  }

  readsIn(parts: Template): Read[] {
    return referencesIn(parts).flatMap((reference) => this.readOf(reference));
  }

  /** A condition passes on no label, so neither does what only a condition can read. */
  readOf(reference: Reference): Read[] {
    const { span } = reference;
    if (reference.kind === "arg") return [{ cell: this.cells.of(reference.owner, reference.name), span }];
    if (reference.kind === "user-input") return [{ cell: USER_INPUT, span }];
    return reference.kind === "bot-reply" ? [{ cell: DIALOGUE_CELL, span }] : [];
  }

  /** By cell, what the chatbot declares of its args, its KB agents and `_user_input`. */
  get inputs(): (readonly [cell: string, input: Named])[] {
    return this.chatbot.labels.flatMap(({ of, name, span }) => {
      const arg = partsOf(name, "");
      const cell =
        arg.owner === "" || this.chatbot.agents.has(name) ? name : this.cells.of(arg.owner, arg.name);
      return of === "input" ? [[cell, { name, span }] as const] : [];
    });
  }

  private addInputs(): void {
    for (const [cell, input] of this.inputs) {
      for (const source of sourcesOf("input", input, inputLabels(this.chatbot, input.name)))
        this.addSource(cell, source);
      const kb = this.chatbot.agents.get(cell);
      if (kb) this.add([{ cell, span: kb.span }], DIALOGUE_CELL, "a model reads its passages");
      if (cell === USER_INPUT)
        this.add([{ cell, span: input.span }], DIALOGUE_CELL, "it is part of the conversation");
    }
  }

  /** One call can serve several agents, so what any model is shown counts as part of the conversation. */
  private addAgent(agent: Agent): void {
    for (const { name, span } of agent.args) {
      const cell = this.cells.of(agent.name, name);
      const fallback = this.cells.defaultOf(cell);
      if (fallback) this.add([{ cell: fallback, span }], cell, `it is the default of \`${cell}\``);
      this.add([{ cell, span }], DIALOGUE_CELL, `a model is shown \`${cell}\``);
      if (agent.kind === "flow" || agent.kind === "llm")
        this.add([{ cell: DIALOGUE_CELL, span }], cell, `a model that has read it fills in \`${cell}\``);
    }
    const texts = [
      agent.kind === "llm" ? agent.prompt : [],
      ...responsesOf(agent).map((each) =>
        each.kind === "agent" ? [] : each.kind === "say" ? each.text : each.instruction,
      ),
      ...stepsOf(agent)
        .flatMap(testsIn)
        .map((test) => (test.kind === "prose" ? test.text : [])),
    ];
    this.add(this.readsIn(texts.flat()), DIALOGUE_CELL, "a model reads it");
    for (const step of stepsOf(agent)) this.addStep(step);

    const called = agent.kind === "llm" ? agent.uses : agent.kind === "external" ? [agent.function] : [];
    for (const each of called)
      this.addSite(each, agent.kind === "llm" ? "model" : "agent", () => [
        { cell: DIALOGUE_CELL, span: each.span },
      ]);
  }

  private addStep(step: Step): void {
    for (const { cell, reads } of this.movesOf(step))
      this.add(
        reads,
        cell,
        cell === DIALOGUE_CELL ? "it becomes part of the conversation" : `it is saved in \`${cell}\``,
      );
    if (step.kind !== "call" || step.target.kind !== "function") return;
    this.addSite(step.target, "step", (parameter) =>
      this.readsIn(step.args.flatMap(({ name, source }) => ((parameter ?? name) === name ? source : []))),
    );
  }

  /** The cells that a step sets, apart from those of a function's result. A `set` has one for each assignment. */
  movesOf(step: Step): { cell: string; reads: Read[] }[] {
    switch (step.kind) {
      case "bot":
        return [{ cell: DIALOGUE_CELL, reads: this.readsIn(step.text) }];
      case "return":
        return [{ cell: DIALOGUE_CELL, reads: this.readsIn(step.message ?? []) }];
      case "set":
        return step.assignments.map(({ target, source }) => ({
          cell: this.cells.of(target.owner, target.name),
          reads: this.readsIn([source]),
        }));
      case "call":
        return (step.target.kind === "agent" ? step.args : []).map(({ name, source }) => ({
          cell: this.cells.of(step.target.name, name),
          reads: this.readsIn([source]),
        }));
      case "user":
      case "if":
      case "label":
      case "next":
        return [];
    }
  }

  private addSite(called: Named, caller: CallSite["caller"], given: CallSite["readsFor"]): void {
    const { bound, isFixed } = this.rulesOn(called.name);
    const readsFor: CallSite["readsFor"] = (parameter) => {
      const value = parameter === undefined ? undefined : bound.get(parameter);
      if (value) return this.readsIn([value]);
      const others = parameter === undefined ? this.readsIn([...bound.values()]) : [];
      return [...(isFixed ? [] : given(parameter)), ...others];
    };
    this.sites.push({
      function: called,
      caller,
      result: { cell: `${caller} ${called.name}`, span: called.span },
      readsFor,
    });
  }

  private addCall(site: CallSite): void {
    const { name, span } = site.function;
    const [definition, labels] = [this.chatbot.functions.get(name), this.labels.of(name)];
    const verdicts = verdictsOf(definition);
    const [{ cell }, result] = [site.result, [site.result]];
    for (const source of sourcesOf("tool", site.function, labels)) this.addSource(cell, source);
    this.add(site.readsFor(), cell, `it is given to \`${name}\`, whose result can repeat it`);
    if (labels.reads.length > 0)
      this.add([{ cell: FILES_CELL, span }], cell, `\`${name}\` can read the workspace`);
    if (labels.writes.length > 0) this.add(result, FILES_CELL, "it can be written to the workspace");

    const shown = verdicts.includes("result") ? "its error, if it fails" : "it";
    if (site.caller === "model") this.add(result, DIALOGUE_CELL, `the model reads ${shown}`);
    const hasItems = site.caller === "agent" || (definition && mayReturnItems(definition));
    if (hasItems) this.add(result, DIALOGUE_CELL, `\`${name}\` can reply with it`);
    for (const reference of this.args) {
      const arg = this.cells.of(reference.owner, reference.name);
      const isSet = reference.owner === name && site.caller === "step";
      const isNamed = this.cells.functionsMaySet(`${reference.owner}.${reference.name}`);
      if (isSet || (hasItems && (isNamed || this.cells.functionsMaySet(arg))))
        this.add(result, arg, `it is saved in \`${arg}\``, verdicts.includes(reference.name));
    }
    if (definition?.kind !== "python") return;
    for (const reference of placeholdersIn(this.chatbot)) {
      const arg = partsOf(reference, name);
      this.add(
        [{ cell: this.cells.of(arg.owner, arg.name), span }],
        DIALOGUE_CELL,
        `\`${name}\` can reply with it`,
      );
    }
  }

  private addSource(cell: string, source: Source): void {
    this.sources.push({ cell, label: source.label });
    obtain(this.paths[source.label], cell, () => ({ shown: describeSource(source) }));
  }

  private add(reads: readonly Read[], to: string, message: string, isVerdict?: boolean): void {
    for (const { cell, span } of reads)
      obtain(this.edges, cell, () => []).push({ to, shown: { span, message }, isVerdict });
  }
}

function partsOf(reference: string, defaultOwner: string): { owner: string; name: string } {
  const dot = reference.lastIndexOf(".");
  return { owner: dot < 0 ? defaultOwner : reference.slice(0, dot), name: reference.slice(dot + 1) };
}
