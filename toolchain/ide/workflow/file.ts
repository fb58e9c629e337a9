import type { Span } from "../../../compiler/1-parse/source.js";
import type { Sources } from "../../../compiler/1-parse/sources.js";
import { entriesIn, entryOf, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import type { Step } from "../../../compiler/3-ir/step.js";
import type { Typing } from "../../../compiler/3-ir/typing.js";
import { stepsIn } from "../../../compiler/3-ir/walk.js";
import type { Workflow } from "../../../compiler/3-ir/workflow.js";
import type { Analysis } from "../../../compiler/4-analyze/index.js";
import type { Entity, Symbols } from "../symbols.js";

/** One workflow as it is being indexed: its IR, and the YAML for the few places that the IR keeps no span of. */
export class IndexedFile {
  readonly path: string;
  readonly root: YamlNode | undefined;
  readonly steps: readonly Step[];
  readonly typing: Typing;
  private readonly variables = new Map<string, Entity>();
  private readonly bodies = new Map<Span, YamlNode>();

  constructor(
    readonly symbols: Symbols,
    readonly analysis: Analysis,
    readonly workflow: Workflow,
    readonly sources: Sources,
  ) {
    this.path = workflow.file.path;
    this.steps = stepsIn(workflow.body);
    this.typing = analysis.flowOf(workflow).typing;
    this.root = sources.peek(this.path);
    if (this.root) this.noteBodies(this.root);
  }

  variable(name: string, of: Workflow = this.workflow): Entity {
    if (of !== this.workflow) return this.symbols.entity("variable", name, of.file.path);
    if (!this.variables.has(name)) this.variables.set(name, this.symbols.entity("variable", name, this.path));
    return this.variables.get(name)!;
  }

  /** The value that the author gave one of a step's keys. */
  keyOf(step: Step, key: string): YamlNode | undefined {
    return entryOf(this.bodies.get(step.span), key)?.node;
  }

  /** The node at the end of some keys from the top of the file. */
  top(...keys: string[]): YamlNode | undefined {
    return keys.reduce((node, key) => entryOf(node, key)?.node, this.root);
  }

  /** A setting's value at the top of the file, under `config`, and on each model step. */
  settings(key: string): YamlNode[] {
    const ofSteps = this.steps.filter(({ kind }) => kind === "model").map((step) => this.keyOf(step, key));
    return [this.top(key), this.top("config", key), ...ofSteps].filter((node) => node !== undefined);
  }

  /** A step's span is its keyword, or for one call among several, the call itself. */
  private noteBodies(node: YamlNode): void {
    if (node.kind === "list") for (const item of node.items) this.noteBodies(item);
    if (node.kind === "map") this.bodies.set(node.span, node);
    for (const entry of entriesIn(node)) {
      if (entry.node.kind === "map") this.bodies.set(entry.key.span, entry.node);
      this.noteBodies(entry.node);
    }
  }
}
