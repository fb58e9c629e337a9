import { obtain } from "../../../runtime/core/index.js";
import { lineOf } from "../../1-parse/source.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { mayUseAnyTool, toolsNamed } from "../../4-analyze/analyses/needs.js";
import type { Flow } from "../../4-analyze/analyses/paths/index.js";
import { Counter, type Cost } from "../../4-analyze/cost/index.js";
import { constant, showPolynomial, termsOf, type Polynomial } from "../../4-analyze/cost/polynomial.js";
import { Visit } from "../../4-analyze/cost/visits.js";
import type { WorkflowEquations } from "../../4-analyze/flows/index.js";
import type { Versions } from "../../5-optimize/scheduled.js";
import type { Layout } from "../layout.js";
import { generatedNotice } from "../notice.js";
import { NeededSizes, sizesOfInput, sizesOfType } from "./bounds.js";
import { factsOf } from "./expressions.js";
import { LeanFile, type Scope } from "./file.js";
import { Labelling, showStart, UNTRUSTED_CLAIM } from "./marks.js";
import { overlapsOf, type Overlap } from "./overlaps/index.js";
import { emitSet } from "./saving.js";
import { emitSteps } from "./statements.js";
import { emitTools } from "./steps/model.js";
import { applied, comment, indent, list, Names, quoted } from "./text.js";

/** What the theorems claim in place of the program's own figures. */
export interface Claims {
  readonly maxCalls?: bigint;
  readonly tools?: readonly string[];
  /** Leaves out the bounds on sizes, which the check of a recorded run has no use for. */
  readonly withoutBounds?: boolean;
}

export type Theorem =
  | "keepsDependencies"
  | "rulingsHold"
  | "readsOnlySet"
  | "boundsHold"
  | "endsWithin"
  | "raceFree"
  | "callsOnly"
  | "meetsRequires"
  | "guardsUntrusted";

export interface LeanProgram {
  /** The whole file. */
  readonly text: string;
  /** Its namespace alone, with only these of its theorems. Several may follow one `PRELUDE`. */
  readonly bodyWith: (theorems: readonly Theorem[]) => string;
  readonly namespace: string;
  readonly theorems: readonly Theorem[];
  readonly cost: Cost;
  /** In the order of the list `overlaps`. */
  readonly overlaps: readonly Overlap[];
  /** How many reads `readsOnlySet` leaves out. */
  readonly guardedReads: number;
  /** Whether `guardsUntrusted` has a call to test. */
  readonly hasSink: boolean;
  /** Nothing if any tool may be called. */
  readonly tools: readonly string[] | undefined;
  /** In the order of their numbers, as are their variables. */
  readonly modules: readonly { readonly workflow: Workflow; readonly variables: readonly Variable[] }[];
}

export const PRELUDE = "import Spexc\nopen Spexc\nset_option maxRecDepth 100000";

const LEGEND = [
  "A statement reads `.step ⟨line, column⟩ ⟨reads, guarded reads⟩ action saves ensures`.",
  "A task of an overlap reads `⟨steps, reads, results, writes, isOrdered⟩`, with a bit for each variable.",
  "A count such as `[(3, []), (2, [s.n])]` is 3 + 2 × n. The package's docs/verification.md explains the rest.",
];

/** It also takes a program that the checks refused, so that Lean can check it independently. */
export function emitLean(
  versions: Versions,
  layout: Layout,
  claims: Claims = {},
  namespaces: Names = new Names(),
): LeanProgram {
  const { overlapped: analysis } = versions;
  const { entry } = analysis.program;
  const table = new ModuleTable(versions, layout, !claims.withoutBounds);
  const entryIndex = table.indexOf(table.entry, table.labelling?.equations.entry);
  const { cost, modules, labelling } = table;
  const tools = claims.tools ?? (mayUseAnyTool(analysis) ? undefined : toolsNamed(analysis));
  const calls =
    claims.maxCalls === undefined ? "calls" in cost && cost.calls : new Map([["", claims.maxCalls]]);
  const theorems: [Theorem, doc: string, statement: string, proof?: string][] = [
    [
      "keepsDependencies",
      "Overlapping keeps each dependency of the program as it is written.",
      "KeepsDependencies overlaps",
      "keepsDependencies_of",
    ],
    ["rulingsHold", "No run takes a path that the compiler rules out.", "program.RulingsHold"],
    ["readsOnlySet", "No run reads an unset variable, apart from the guarded reads.", "program.ReadsOnlySet"],
    [
      "raceFree",
      "Work that runs at the same time shares no variable that any of it sets.",
      "program.RaceFree",
    ],
    ["callsOnly", "No run calls a tool that is not permitted.", "program.CallsOnly permitted"],
    ["meetsRequires", "No run comes to a `requires` that does not hold.", "program.MeetsRequires"],
  ];
  if (calls)
    theorems.push(
      [
        "boundsHold",
        "No list, number or loop is larger than the compiler's bound on it.",
        "program.BoundsHold",
      ],
      [
        "endsWithin",
        `Every run ends, after at most ${showPolynomial(calls)} model calls.`,
        `program.EndsWithin ${table.bound(calls)}`,
        "Program.endsWithin boundsHold",
      ],
    );
  // Even with no sink, since Lean then checks that none is missing.
  if (labelling)
    theorems.push([
      "guardsUntrusted",
      `In a run ${showStart(analysis.start)}, ${UNTRUSTED_CLAIM}.`,
      "program.GuardsUntrusted labelling",
    ]);

  const namespace = `Workflow.${namespaces.fresh(layout.stemOf(entry))}`;
  const overlaps = overlapsOf(versions.written, analysis);
  const definitions = [
    ...table.sections(),
    `def program : Program := { entry := ${entryIndex}, modules := [\n${indent(modules.map(({ row }) => row).join(",\n"))}] }`,
    `def permitted : Tools := ${emitTools(tools)}`,
    ...(labelling ? [labelling.definition()] : []),
    ...emitOverlaps(overlaps, layout),
  ];
  const bodyWith = (wanted: readonly Theorem[]): string =>
    [
      `namespace ${namespace}`,
      ...definitions,
      ...("calls" in cost ? [] : [comment(`The model calls have no bound: ${cost.reason}.`)]),
      ...theorems
        .filter(([name]) => wanted.includes(name))
        .map(
          ([name, doc, statement, proof = `Program.${name}`]) =>
            `${comment(doc)}\ntheorem ${name} : ${statement} := ${proof} (by run_checker)`,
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
    overlaps,
    guardedReads: table.guardedReads.size,
    hasSink: labelling?.hasSink ?? false,
    tools,
    modules,
  };
}

function emitOverlaps(overlaps: readonly Overlap[], layout: Layout): string[] {
  const definitions = overlaps.map(({ workflow, span, subject, length, schedule }, index) => {
    const note = comment(`${layout.sourceOf(workflow)}, line ${lineOf(span)}: ${subject}`);
    return `${note}\ndef overlap${index + 1} : Overlap := ⟨${length},\n${indent(schedule)}⟩`;
  });
  return [
    ...definitions,
    `def overlaps : List Overlap := ${list(overlaps.map((_, index) => `overlap${index + 1}`))}`,
  ];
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
  readonly guardedReads = new Set<Expression>();
  private readonly needed = new Map<Visit, NeededSizes>();
  private readonly counter = new Counter();
  private readonly instances = new Map<Visit, Map<Instance["equations"], Instance>>();
  private readonly indexes = new Map<Instance, number>();
  private readonly byText = new Map<string, number>();
  private readonly inProgress = new Set<Instance>();
  private readonly sizes = new Map<string, { name: string; number: number }>();
  private readonly sizeNames = new Names();
  private readonly moduleNames = new Names();

  constructor(
    private readonly versions: Versions,
    private readonly layout: Layout,
    private readonly claimsBounds: boolean,
  ) {
    const { overlapped: analysis } = versions;
    const counted = Visit.ofEntry(analysis);
    this.cost = this.counter.costOf(counted);
    this.entry = "calls" in this.cost ? counted : Visit.ofEntry(analysis, false);
    this.labelling = Labelling.of(analysis);
  }

  indexOf(visit: Visit, equations: WorkflowEquations | undefined): number {
    const known = obtain(this.instances, visit, () => new Map<Instance["equations"], Instance>());
    const instance = obtain(known, equations, () => ({ visit, equations }));
    return obtain(this.indexes, instance, () =>
      this.inProgress.has(instance) ? this.reserve(visit) : this.add(instance),
    );
  }

  neededBy(visit: Visit): NeededSizes | undefined {
    const of = (each: Visit): NeededSizes => obtain(this.needed, each, () => new NeededSizes(each, of));
    return this.claimsBounds && "calls" in this.cost ? of(visit) : undefined;
  }

  /** What the checker found in a file before it was overlapped. */
  writtenFlowOf(workflow: Workflow): Flow {
    const { written, overlapped } = this.versions;
    return written.flowOf(
      written.program.workflows[overlapped.program.workflows.indexOf(workflow)] ?? workflow,
    );
  }

  bound(polynomial: Polynomial): string {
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
    const file = new LeanFile(visit, this.versions.overlapped, this, equations);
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
  const scope: Scope = {
    file,
    decisions: file.flow.decisions,
    items: new Map(),
    path: [],
    prefix: "",
    copies: new Map(),
    owners: [],
  };
  const inputs = file.analysis.liveness.passedTo(workflow).map((input) => {
    const action = isEntry ? applied(".input", quoted(input.variable.name)) : undefined;
    const facts = [
      ...factsOf(input.type),
      ...sizesOfType(file, input.type),
      ...sizesOfInput(file, input.variable),
    ];
    return emitSet(scope, input, { action, facts }, [input.variable]);
  });
  const statements = [...inputs, ...emitSteps(scope, workflow.body)];
  return file.marks?.module(statements) ?? file.block(statements);
}
