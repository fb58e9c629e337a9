import { obtain } from "../../../runtime/core/index.js";
import type { Variable } from "../../3-ir/expression.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { mayUseAnyTool, toolsNamed } from "../../4-analyze/analyses/needs.js";
import { Counter, type Cost } from "../../4-analyze/cost/index.js";
import {
  constant,
  showPolynomial,
  termsOf,
  unknown,
  type Polynomial,
} from "../../4-analyze/cost/polynomial.js";
import { Visit } from "../../4-analyze/cost/visits.js";
import type { WorkflowEquations } from "../../4-analyze/flows/index.js";
import type { Analysis } from "../../4-analyze/index.js";
import type { Layout } from "../layout.js";
import { generatedNotice } from "../notice.js";
import { factsOf } from "./expressions.js";
import { LeanFile, type Scope } from "./file.js";
import { Labelling, showStart } from "./marks.js";
import { emitSet } from "./saving.js";
import { emitSteps } from "./statements.js";
import { emitTools } from "./steps/model.js";
import { applied, comment, indent, list, Names, quoted } from "./text.js";

/** What the theorems claim in place of the program's own figures. */
export interface Claims {
  readonly maxCalls?: bigint;
  readonly tools?: readonly string[];
}

export type Theorem =
  "readsOnlySet" | "endsWithin" | "raceFree" | "callsOnly" | "meetsRequires" | "guardsUntrusted";

export interface LeanProgram {
  /** The whole file. */
  readonly text: string;
  /** Its namespace alone, with only these of its theorems. Several may follow one `PRELUDE`. */
  bodyWith(theorems: readonly Theorem[]): string;
  readonly namespace: string;
  readonly theorems: readonly Theorem[];
  readonly cost: Cost;
  /** Nothing if any tool may be called. */
  readonly tools: readonly string[] | undefined;
  /** In the order of their numbers, as are their variables. */
  readonly modules: readonly { readonly workflow: Workflow; readonly variables: readonly Variable[] }[];
}

export const PRELUDE = "import Spexc\nopen Spexc\nset_option maxRecDepth 100000";

const LEGEND = [
  "A statement reads `.step ⟨line, column⟩ ⟨reads, guarded reads⟩ action saves ensures`.",
  "A count such as `[(3, []), (2, [s.n])]` is 3 + 2 × n. The package's docs/verification.md explains the rest.",
];

/** It also takes a program that the checks refused, so that Lean can check it independently. */
export function emitLean(
  analysis: Analysis,
  layout: Layout,
  claims: Claims = {},
  namespaces: Names = new Names(),
): LeanProgram {
  const { entry } = analysis.program;
  const table = new ModuleTable(analysis, layout);
  const entryIndex = table.indexOf(table.entry, table.labelling?.equations.entry);
  const { cost, modules, labelling } = table;
  const tools = claims.tools ?? (mayUseAnyTool(analysis) ? undefined : toolsNamed(analysis));
  const calls =
    claims.maxCalls === undefined ? "calls" in cost && cost.calls : new Map([["", claims.maxCalls]]);
  const theorems: [Theorem, doc: string, statement: string][] = [
    ["readsOnlySet", "No run reads an unset variable.", "ReadsOnlySet"],
    ["raceFree", "Work that runs at the same time shares no variable that any of it sets.", "RaceFree"],
    ["callsOnly", "No run calls a tool that is not permitted.", "CallsOnly permitted"],
    ["meetsRequires", "No run comes to a `requires` that does not hold.", "MeetsRequires"],
  ];
  if (calls)
    theorems.splice(1, 0, [
      "endsWithin",
      `Every run ends, after at most ${showPolynomial(calls)} model calls.`,
      `EndsWithin ${table.bound(calls)}`,
    ]);
  if (labelling?.hasSink)
    theorems.push([
      "guardsUntrusted",
      `In a run ${showStart(analysis.start)}, no call that acts or sends private data follows from untrusted text without a guard.`,
      "GuardsUntrusted labelling",
    ]);

  const namespace = `Workflow.${namespaces.fresh(layout.stemOf(entry))}`;
  const definitions = [
    ...table.sections(),
    `def program : Program := { entry := ${entryIndex}, modules := [\n${indent(modules.map(({ row }) => row).join(",\n"))}] }`,
    `def permitted : Tools := ${emitTools(tools)}`,
    ...(labelling ? [labelling.definition()] : []),
  ];
  const bodyWith = (wanted: readonly Theorem[]): string =>
    [
      `namespace ${namespace}`,
      ...definitions,
      ...("calls" in cost ? [] : [comment(`The model calls have no bound: ${cost.reason}.`)]),
      ...theorems
        .filter(([name]) => wanted.includes(name))
        .map(
          ([name, doc, statement]) =>
            `${comment(doc)}\ntheorem ${name} : program.${statement} := Program.${name} (by run_checker)`,
        ),
      `end ${namespace}`,
    ].join("\n\n");
  const names = theorems.map(([name]) => name);
  const notes = [generatedNotice(layout.sourceOf(entry)), ...LEGEND].map(comment).join("\n");
  return {
    text: `${notes}\n${PRELUDE}\n\n${bodyWith(names)}\n`,
    bodyWith,
    namespace,
    theorems: names,
    cost,
    tools,
    modules,
  };
}

type Module = LeanProgram["modules"][number] & {
  readonly sections: readonly string[];
  /** Its line in the program's table. */
  readonly row: string;
};

/** A file as it is called. It has flow equations if the program is marked. */
interface Instance {
  readonly visit: Visit;
  readonly equations: WorkflowEquations | undefined;
}

/** One module for each instance, unless an earlier one has the same text. */
export class ModuleTable {
  readonly cost: Cost;
  readonly entry: Visit;
  readonly labelling: Labelling | undefined;
  readonly modules: Module[] = [];
  private readonly counter = new Counter();
  private readonly instances = new Map<Visit, Map<Instance["equations"], Instance>>();
  private readonly indexes = new Map<Instance, number>();
  private readonly byText = new Map<string, number>();
  private readonly inProgress = new Set<Instance>();
  private readonly sizes = new Map<string, { name: string; number: number }>();
  private readonly sizeNames = new Names();
  private readonly moduleNames = new Names();

  constructor(
    private readonly analysis: Analysis,
    private readonly layout: Layout,
  ) {
    const counted = Visit.ofEntry(analysis.program.entry);
    this.cost = this.counter.costOf(counted);
    this.entry = "calls" in this.cost ? counted : Visit.ofEntry(analysis.program.entry, false);
    this.labelling = Labelling.of(analysis);
  }

  indexOf(visit: Visit, equations: WorkflowEquations | undefined): number {
    const known = obtain(this.instances, visit, () => new Map<Instance["equations"], Instance>());
    const instance = obtain(known, equations, () => ({ visit, equations }));
    return obtain(this.indexes, instance, () =>
      this.inProgress.has(instance) ? this.reserve(visit) : this.add(instance),
    );
  }

  /** A bound that is not known becomes a size of its own. */
  bound(polynomial: Polynomial = unknown("not known")): string {
    const terms = termsOf(polynomial).map(([factor, names]) => {
      const sizes = names.map((name) =>
        obtain(this.sizes, name, () => ({
          name: `s.${this.sizeNames.fresh(name.replace(/\)$/, ""))}`,
          number: this.sizes.size,
        })),
      );
      return `(${factor}, ${list(sizes.toSorted((a, b) => a.number - b.number).map(({ name }) => name))})`;
    });
    return list(terms);
  }

  sections(): string[] {
    const sizes = [...this.sizes.values()].map(({ name, number }) => `def ${name} : Size := ${number}`);
    return [
      ...(sizes.length > 0 ? [sizes.join("\n")] : []),
      ...this.modules.flatMap(({ sections }) => sections),
    ];
  }

  private reserve({ workflow }: Visit): number {
    return this.modules.push({ workflow, variables: [], sections: [], row: "" }) - 1;
  }

  private add(instance: Instance): number {
    const { visit, equations } = instance;
    const { workflow } = visit;
    this.inProgress.add(instance);
    const file = new LeanFile(visit, this.analysis, this, equations);
    const sections = file.sections(emitBody(file, visit === this.entry));
    const cost = "calls" in this.cost ? this.counter.costOf(visit) : this.cost;
    const budget = this.bound("calls" in cost ? cost.calls : constant(0));
    const source = this.layout.sourceOf(workflow);
    const fill = (index: number): number => {
      const name = `File.${this.moduleNames.fresh(this.layout.stemOf(workflow))}`;
      this.modules[index] = {
        workflow,
        variables: [...file.variables.keys()],
        sections: [`${comment(`Module ${index}: ${source}`)}\nnamespace ${name}`, ...sections, `end ${name}`],
        row: `{ body := ${name}.body, budget := ${budget} }`,
      };
      return index;
    };
    // A recursion that came back to this visit has given it a number already.
    const reserved = this.indexes.get(instance);
    if (reserved !== undefined) return fill(reserved);
    return obtain(this.byText, [source, budget, ...sections].join("\n"), () => fill(this.reserve(visit)));
  }
}

/** A module starts by taking its inputs, of which it knows only the types. */
function emitBody(file: LeanFile, isEntry: boolean): string {
  const { workflow } = file.visit;
  const scope: Scope = { file, decisions: file.flow.decisions, prefix: "", copies: new Map(), owners: [] };
  const inputs = file.analysis.liveness.passedTo(workflow).map((input) => {
    const action = isEntry ? applied(".input", quoted(input.variable.name)) : undefined;
    return emitSet(scope, input, { action, facts: factsOf(input.type) }, [input.variable]);
  });
  const statements = [...inputs, ...emitSteps(scope, workflow.body)];
  return file.marks?.module(statements) ?? file.block(statements);
}
