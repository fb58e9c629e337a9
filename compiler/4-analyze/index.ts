import { DEFAULT_START, obtain, type Start } from "../../runtime/core/index.js";
import { partsOf, type Expression, type Variable } from "../3-ir/expression.js";
import { ANY, type Type } from "../3-ir/types.js";
import { operandsOf, rulesOf, stepsIn } from "../3-ir/walk.js";
import { Liveness } from "./analyses/liveness.js";
import { policiesIn, type Policy } from "../3-ir/policy.js";
import { configuredSteps, type ConfiguredStep } from "../3-ir/settings.js";
import type { Step } from "../3-ir/step.js";
import { Typing } from "../3-ir/typing.js";
import { remainingOf } from "./analyses/paths/remaining.js";
import { VariableTypes } from "./analyses/variable-types.js";
import type { Program, Workflow } from "../3-ir/workflow.js";
import { stepsWithFailureRead } from "./analyses/failure-reads.js";
import { Flow } from "./analyses/paths/index.js";
import { possibleOf, type Possible } from "./analyses/paths/possible-types.js";
import { jsonPlaces } from "./analyses/json-places.js";

const MAX_CALL_DEPTH = 20;

/** A program with all that is known about it. The checks and the emitters read the same facts. */
export class Analysis {
  readonly liveness: Liveness;
  readonly types: VariableTypes;
  readonly configuredSteps: readonly ConfiguredStep[];
  /** Empty unless the program has more than a plain `approve`. */
  readonly policies: ReadonlyMap<Step, readonly Policy[]>;
  private readonly callers: Workflow[] = [];
  private readonly flows = new Map<Workflow, Flow>();
  private byPath?: Typing;
  private withJson?: ReadonlySet<unknown>;
  private withFailureRead?: ReadonlySet<Step>;

  constructor(
    readonly program: Program,
    /** The start that warnings and theorems about untrusted text assume. */
    readonly start: Start = DEFAULT_START,
  ) {
    this.liveness = new Liveness(program);
    this.types = new VariableTypes(program, this.liveness);
    this.configuredSteps = configuredSteps(program);
    const hasRules = this.configuredSteps.some(({ step }) => rulesOf(step).length > 0);
    this.policies = hasRules ? policiesIn(program) : new Map();
  }

  /** The checker's types. They decide what an expression means, while `types` decides how TypeScript declares it. */
  get pathTyping(): Typing {
    return (this.byPath ??= this.typingByPath());
  }

  /** Whether the expression, the output of the block step, or the input writes a list or a map as JSON. */
  writesJson(place: Expression | Step | Variable): boolean {
    return (this.withJson ??= jsonPlaces(this.program, this.liveness)).has(place);
  }

  /** Whether the program reads the field in which this step's tool reports a failure. */
  readsFailureOf(step: Step): boolean {
    return (this.withFailureRead ??= stepsWithFailureRead(this.program)).has(step);
  }

  flowOf(workflow: Workflow): Flow {
    return obtain(this.flows, workflow, () => {
      this.callers.push(workflow);
      const flow = new Flow(workflow, this.liveness, this.types, (module) => this.resultOf(module));
      this.callers.pop();
      return flow;
    });
  }

  private typingByPath(): Typing {
    const reads = new Map<Expression, Type | undefined>();
    const possibles = new Map<Expression, Possible | undefined>();
    const typing = new Typing(
      (read) => reads.get(read) ?? this.types.of(read.variable),
      undefined,
      (read, type) => remainingOf(type, possibles.get(read)),
    );
    for (const workflow of this.program.workflows) {
      const flow = this.flowOf(workflow);
      for (const step of stepsIn(workflow.body)) {
        const parts = partsOf(operandsOf(step));
        if (step.kind === "model") typing.bindAs(step.reply, step.output?.type ?? ANY);
        for (const read of parts.filter(({ kind }) => kind === "read")) {
          reads.set(read, flow.factAt(read)?.type);
          possibles.set(read, flow.possibleAt(read));
        }
        for (const part of parts) if (part.kind === "comprehension") typing.bind(part);
      }
    }
    return typing;
  }

  /** A module that declares no result is analysed to find one, unless the call is recursive. */
  private resultOf(module: Workflow): Possible {
    const isOpaque = module.returns || this.callers.includes(module) || this.callers.length > MAX_CALL_DEPTH;
    return isOpaque ? possibleOf(this.types.resultOf(module)) : this.flowOf(module).result;
  }
}
