import { textOf, type Named, type Span } from "../../../compiler/1-parse/source.js";
import { entryOf, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import type { Agent, Callee, Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import type { Reference } from "../../../compiler/3-ir/chatbot/references.js";
import {
  calleesOf,
  readsOf,
  readsOfRules,
  responsesOf,
  stepsOf,
  subflowsOf,
  testsIn,
} from "../../../compiler/3-ir/chatbot/walk.js";
import { showType } from "../../../compiler/3-ir/types.js";
import { mentionOf, type Entity, type Mention, type Symbols } from "../symbols.js";
import { scalarAt } from "../yaml-path.js";
import { functionOf } from "./functions.js";

const IN_PROSE = "prompts and functions may mention it too";

/** Adds the agents, labels, args and functions of one ADL program. */
export function indexChatbot(symbols: Symbols, chatbot: Chatbot, root: YamlNode | undefined): void {
  for (const agent of chatbot.agents.values()) new AgentIndex(symbols, chatbot, agent, root).index();
  const [first] = chatbot.agents.values();
  if (first) new AgentIndex(symbols, chatbot, first, root).indexRules();
  for (const { of, name, span } of chatbot.labels) {
    const entity = of === "tool" && textOf(span).includes(name) && functionOf(symbols, chatbot, name);
    if (entity) symbols.add(entity, { ...mentionOf(name, span), role: "reads" });
  }
}

class AgentIndex {
  constructor(
    private readonly symbols: Symbols,
    private readonly chatbot: Chatbot,
    private readonly agent: Agent,
    private readonly root: YamlNode | undefined,
  ) {}

  index(): void {
    const { agent } = this;
    const own = this.agentNamed(agent.name);
    own.signature = `${agent.name}(${agent.args.map(({ name }) => name).join(", ")}): ${agent.kind} agent`;
    own.description = agent.description;
    this.add(own, agent.span, "declares");
    for (const { name, span } of agent.args) this.add(this.argOf(agent.name, name), span, "declares");
    for (const { name, span } of agent.remembered) this.add(this.argOf(agent.name, name), span, "reads");

    const answering = responsesOf(agent).filter((response) => response.kind === "agent");
    for (const { name, span } of [...calleesOf(agent), ...answering])
      this.add(this.agentNamed(name), span, "reads");
    for (const reference of readsOf(agent)) this.addReference(reference, "reads");
    const used = agent.kind === "llm" ? agent.uses : agent.kind === "external" ? [agent.function] : [];
    for (const each of used) this.addCallee({ ...each, kind: "function" });
    for (const { name, span } of subflowsOf(agent)) this.add(this.label(name), span, "declares");
    for (const member of agent.kind === "ensemble" ? agent.members : []) {
      for (const { arg, source } of member.bindings) {
        this.add(this.argOf(member.name, arg.name), arg.span, "passes");
        this.add(this.argOf(agent.name, source.name), source.span, "reads");
      }
    }
    this.indexSteps();
  }

  /** They belong to no agent, so any agent's index can add them. */
  indexRules(): void {
    const receiver = this.chatbot.handOver?.function;
    if (receiver) this.addCallee({ ...receiver, kind: "function" });
    for (const { tool } of this.chatbot.rules)
      this.addCallee({ kind: "function", name: textOf(tool.span), span: tool.span });
    for (const reference of readsOfRules(this.chatbot)) this.addReference(reference, "reads");
  }

  private indexSteps(): void {
    for (const step of stepsOf(this.agent)) {
      if (step.kind === "label") {
        // A step's span is its keyword, and the name is that key's value.
        const at = scalarAt(this.root, step.span.start);
        const name = at?.isKey ? entryOf(at.parents[0], at.scalar.text)?.node : undefined;
        this.add(this.label(step.name), (name ?? step).span, "declares");
      }
      if (step.kind === "next") this.add(this.label(step.target.name), step.target.span, "reads");
      if (step.kind === "set") for (const { target } of step.assignments) this.addReference(target, "sets");
      if (step.kind === "call") this.addCallee(step.target, step.args);
      for (const test of testsIn(step)) if (test.kind === "outcome") this.addCallee(test.callee);
    }
  }

  private addCallee({ kind, name, span }: Callee, given: readonly Named[] = []): void {
    const entity =
      kind === "agent"
        ? this.agentNamed(name)
        : kind === "subflow"
          ? this.label(name)
          : functionOf(this.symbols, this.chatbot, name);
    if (entity) this.add(entity, partOf(span, name, textOf(span).indexOf(name)), "reads");
    for (const arg of kind === "agent" ? given : []) this.add(this.argOf(name, arg.name), arg.span, "passes");
  }

  private addReference(reference: Reference, role: Mention["role"]): void {
    if (reference.kind !== "arg") return;
    const { owner, name, span } = reference;
    const written = textOf(span);
    this.add(this.argOf(owner, name), partOf(span, name, written.lastIndexOf(name)), role);
    if (written.includes(`${owner}.`))
      this.addCallee({ kind: this.chatbot.agents.has(owner) ? "agent" : "function", name: owner, span });
  }

  private add(entity: Entity, span: Span, role: Mention["role"]): void {
    this.symbols.add(entity, { ...mentionOf(entity.name, span), role });
  }

  private agentNamed(name: string): Entity {
    return Object.assign(this.symbols.entity("agent", name, this.chatbot.file.path), { pinned: IN_PROSE });
  }

  private argOf(owner: string, name: string): Entity {
    const entity = this.symbols.entity("variable", name, this.chatbot.file.path, owner);
    const type = this.chatbot.agents.get(owner)?.args.find((arg) => arg.name === name)?.type;
    const signature = `${owner}.${name}${type ? `: ${showType(type)}` : ""}`;
    return Object.assign(entity, { signature, description: type?.description, pinned: IN_PROSE });
  }

  /** Labels and subflows share the names of one agent. */
  private label(name: string): Entity {
    return this.symbols.entity("label", name, this.chatbot.file.path, this.agent.name);
  }
}

function partOf(span: Span, name: string, at: number): Span {
  return at < 0 ? span : span.file.span(span.start + at, span.start + at + name.length);
}
