import { lookUp } from "../values/value.js";
import type { Agent, ArgType, ChatbotDefinition, ChatFunction, Outline } from "./definition.js";

/** A chatbot's agents and functions, by name. */
export class Registry {
  private readonly agents: ReadonlyMap<string, Agent>;
  readonly aliases: ReadonlyMap<string, string>;
  readonly defaults: ReadonlyMap<string, string>;
  /** By reference. */
  readonly types: ReadonlyMap<string, ArgType>;
  /** The cells that are kept for each verified user. */
  readonly remembered: ReadonlySet<string>;

  constructor(readonly definition: ChatbotDefinition) {
    const ensembles = definition.agents.filter((agent) => agent.kind === "ensemble");
    this.agents = new Map(definition.agents.map((agent) => [agent.name, agent]));
    this.aliases = new Map(ensembles.flatMap(({ aliases = {} }) => Object.entries(aliases)));
    this.defaults = new Map(ensembles.flatMap(({ defaults = {} }) => Object.entries(defaults)));
    this.types = new Map(
      definition.agents.flatMap(({ name, types = {} }) =>
        Object.entries(types).map(([arg, type]) => [`${name}.${arg}`, type] as const),
      ),
    );
    this.remembered = new Set(
      definition.agents.flatMap(({ name, remembers = [] }) =>
        remembers.map((arg) => this.cellOf(`${name}.${arg}`)),
      ),
    );
  }

  /** The cell that is set through the reference. */
  cellOf(reference: string): string {
    let cell = reference;
    for (let hops = this.aliases.size; hops > 0; hops -= 1) cell = this.aliases.get(cell) ?? cell;
    return cell;
  }

  typeOf(reference: string): ArgType | undefined {
    return this.types.get(reference) ?? this.types.get(this.cellOf(reference));
  }

  find(name: string): Agent | undefined {
    return this.agents.get(name);
  }

  agent(name: string): Agent {
    const agent = this.find(name);
    if (!agent) throw new Error(`there is no agent ${name}`);
    return agent;
  }

  outlineOf(agent: string): Outline | undefined {
    return lookUp(this.definition.outlines ?? {}, agent);
  }

  get functionNames(): string[] {
    return Object.keys(this.definition.functions ?? {});
  }

  findFunction(name: string): ChatFunction | undefined {
    return lookUp(this.definition.functions ?? {}, name);
  }

  /** Whether `owner.name` is an arg. A function has any, and a name that starts with `_` needs no declaration. */
  has(reference: string): boolean {
    const dot = reference.lastIndexOf(".");
    const [owner, name] = [reference.slice(0, dot), reference.slice(dot + 1)];
    const agent = this.find(owner);
    if (!agent) return this.findFunction(owner) !== undefined;
    return name.startsWith("_") || agent.args?.includes(name) === true;
  }
}
