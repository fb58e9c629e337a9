import { obtain } from "../../runtime/core/index.js";
import type { Expression, Variable } from "../3-ir/expression.js";
import { Liveness } from "./analyses/liveness.js";
import { configuredSteps, type ConfiguredStep } from "../3-ir/settings.js";
import type { Step } from "../3-ir/step.js";
import type { Typing } from "../3-ir/typing.js";
import { VariableTypes } from "./analyses/variable-types.js";
import type { Program, Workflow } from "../3-ir/workflow.js";
import { stepsWithFailureRead } from "./analyses/failure-reads.js";
import { Flow } from "./analyses/paths/index.js";
import { pathTyping } from "./analyses/paths/typing.js";
import { possibleOf, type Possible } from "./analyses/paths/possible-types.js";
import { jsonPlaces } from "./analyses/json-places.js";

const MAX_CALL_DEPTH = 20;

/** A program with all that is known about it. The checks and the emitters read the same facts. */
export class Analysis {
  readonly liveness: Liveness;
  readonly types: VariableTypes;
  readonly configuredSteps: readonly ConfiguredStep[];
  private readonly callers: Workflow[] = [];
  private readonly flows = new Map<Workflow, Flow>();
  private byPath?: Typing;
  private withJson?: ReadonlySet<unknown>;
  private withFailureRead?: ReadonlySet<Step>;

  constructor(readonly program: Program) {
    this.liveness = new Liveness(program);
    this.types = new VariableTypes(program, this.liveness);
    this.configuredSteps = configuredSteps(program);
  }

  /** The checker's types. They decide what an expression means, while `types` decides how TypeScript declares it. */
  get pathTyping(): Typing {
    return (this.byPath ??= pathTyping(this.program, (workflow) => this.flowOf(workflow), this.types));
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

  /** A module that declares no result is analysed to find one, unless the call is recursive. */
  private resultOf(module: Workflow): Possible {
    const isOpaque = module.returns || this.callers.includes(module) || this.callers.length > MAX_CALL_DEPTH;
    return isOpaque ? possibleOf(this.types.resultOf(module)) : this.flowOf(module).result;
  }
}
