import { builders } from "prettier/doc";
import type * as runtime from "../../../runtime/core/index.js";
import { obtain } from "../../../runtime/core/index.js";
import type { Span } from "../../1-parse/source.js";
import { growthIn, type Place } from "../../4-analyze/analyses/growth.js";
import { holdsDates, type DateKind } from "../../3-ir/dates.js";
import { partsOf, type Expression, type ExpressionOf } from "../../3-ir/expression.js";
import type { Step } from "../../3-ir/step.js";
import type { Typing } from "../../3-ir/typing.js";
import type { NamedTypes } from "../../3-ir/type-notation.js";
import { operandsOf, stepsIn } from "../../3-ir/walk.js";
import type { TypeFile, Workflow } from "../../3-ir/workflow.js";
import { hasOptionalField } from "../../4-analyze/analyses/paths/possible-types.js";
import { jsonValuesIn } from "../../4-analyze/scripts/index.js";
import type { Analysis } from "../../4-analyze/index.js";
import type { Guard } from "../../5-optimize/guard/plan.js";
import type { Layout } from "../layout.js";
import { atom, call, type Code, type Doc, type Operand } from "./code.js";
import { camelCase, identifierFor, Identifiers } from "./identifiers.js";
import type { Probes } from "./probes.js";

export type RuntimeName = keyof typeof runtime;

/** The step that some lines of output came from. */
export interface Origin {
  readonly span: Span;
  readonly label: string;
}

/** Ends a printed line that starts a step. Text never holds it, since control characters are escaped. */
export const ORIGIN_MARK = "\0";

/** What a module is made from: a workflow, a chatbot, or a file of types. */
export type Source = Pick<Workflow, "file" | "span" | "variant"> & { readonly isEntry?: boolean };

/** What is gathered while one module is emitted: its names, its imports, and where its lines come from. */
export class OutputModule {
  readonly identifiers = new Identifiers();
  /** By exported name, with `type ` before that of a type. */
  readonly runtimeImports = new Map<string, string>();
  /** The same, for each emitted module that this one uses, by the path to it. */
  readonly moduleImports = new Map<string, Map<string, string>>();
  readonly origins: Origin[] = [];

  constructor(
    readonly source: Source,
    readonly layout: Layout,
  ) {}

  runtime(name: RuntimeName): Code {
    return atom(this.import(name, name));
  }

  helper(name: RuntimeName, ...operands: readonly (Operand | undefined)[]): Code {
    return call(this.runtime(name), ...operands);
  }

  runtimeType(
    name:
      | "Agent"
      | "CachePlan"
      | "FileValue"
      | "FlowPlan"
      | "Infer"
      | "InputOf"
      | "Schema"
      | "Scope"
      | "TextPrompt"
      | "Value"
      | "ValueMap",
  ): string {
    return this.import(`type ${name}`, name);
  }

  module(module: Workflow): Code {
    const name = this.exportOf(module);
    return atom(module === this.source ? name : this.importFrom(module, name));
  }

  /** Returns the local name of another module's export. */
  importFrom(source: Source, name: string, prefix: "type " | "" = ""): string {
    const path = this.layout.importPath(this.source, source);
    const local = this.identifiers.claim(name, `import ${name} from ${path}`);
    obtain(this.moduleImports, path, () => new Map()).set(prefix + name, local);
    return local;
  }

  exportOf(workflow: Workflow): string {
    return identifierFor(camelCase(this.layout.stemOf(workflow)));
  }

  /** Ties the line that it is printed on, and those after it, to a step. */
  mark(origin: Origin): Doc {
    return builders.lineSuffix(`${ORIGIN_MARK}${this.origins.push(origin) - 1}`);
  }

  private import(specifier: string, name: string): string {
    const local = this.identifiers.claim(name, `import ${name}`);
    this.runtimeImports.set(specifier, local);
    return local;
  }
}

/** A module that has names for types. */
export class TypedModule extends OutputModule {
  /** The schema and the type of each name that is used, by the schema's name. Each comes after those that it uses. */
  readonly declarations = new Map<string, Doc>();

  constructor(
    override readonly source: Source & { readonly types: NamedTypes },
    layout: Layout,
    /** The other module that declares a name, if one does. */
    readonly declarerOf?: (name: string) => TypedModule | undefined,
  ) {
    super(source, layout);
  }
}

/** What emitting an expression needs to know about the workflow or chatbot that it is in. */
export interface ExpressionFile extends Pick<OutputModule, "helper" | "runtime" | "identifiers"> {
  /** The types that TypeScript sees. */
  readonly typing: Typing;
  /** The types that decide what an expression means, which may be narrower. */
  readonly pathTyping: Typing;
  /** The expressions and steps whose value is checked for its size. */
  readonly growing: ReadonlySet<Place>;
  readonly run: Code;
  read(read: ExpressionOf<"read">): Code;
  /** Whether a list or a map becomes JSON here, rather than being printed as in a prompt. */
  writesJson(place: Expression | Step): boolean;
  /** The placeholders that stand for values in a text that is JSON. */
  valuesInJson(text: ExpressionOf<"text">): readonly Expression[];
  /** Whether the field is optional on every path, even if TypeScript does not know the type of its owner. */
  isOptional(field: ExpressionOf<"field">): boolean;
  /** Whether the file has values of this kind, so that an untyped value may be one. */
  uses(kind: DateKind): boolean;
}

/** The module of a workflow. */
export class ModuleFile extends TypedModule implements ExpressionFile {
  readonly typing: Typing;
  readonly pathTyping: Typing;
  readonly growing: ReadonlySet<Place>;
  private readonly usedKinds = new Map<DateKind, boolean>();

  constructor(
    readonly workflow: Workflow,
    readonly analysis: Analysis,
    layout: Layout,
    moduleOf: (typeFile: TypeFile) => TypedModule,
    readonly probes?: Probes,
    readonly guard?: Guard,
  ) {
    super(workflow, layout, (name) => {
      const typeFile = workflow.typeFiles.find(({ types }) => types.has(name));
      return typeFile && moduleOf(typeFile);
    });
    this.pathTyping = analysis.pathTyping;
    this.typing = analysis.types.typing;
    this.growing = growthIn(workflow, analysis.liveness, this.typing);
  }

  get run(): Code {
    return atom(this.identifiers.claim("run", "run"));
  }

  read(read: ExpressionOf<"read">): Code {
    const name = atom(this.identifiers.of(read.variable));
    const mayBeUnset =
      !read.isOptional && this.analysis.flowOf(this.workflow).factAt(read)?.gap !== undefined;
    return mayBeUnset ? this.helper("assigned", name, read.variable.name) : name;
  }

  writesJson(place: Expression | Step): boolean {
    return this.analysis.writesJson(place);
  }

  valuesInJson(text: ExpressionOf<"text">): Expression[] {
    return jsonValuesIn(text).filter((part) => this.writesJson(part));
  }

  uses(kind: DateKind): boolean {
    return obtain(this.usedKinds, kind, () =>
      partsOf(stepsIn(this.workflow.body).flatMap(operandsOf)).some((part) =>
        holdsDates(this.pathTyping.ofPresent(part), kind),
      ),
    );
  }

  isOptional({ of, name }: ExpressionOf<"field">): boolean {
    const owners = this.analysis.flowOf(this.workflow).possibleAt(of) ?? [];
    return (
      owners.some((each) => hasOptionalField(each, name)) &&
      owners.every(({ kind }) => kind === "record" || kind === "unknown")
    );
  }
}
