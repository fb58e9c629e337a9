/** The flow equations of each kind of step. */

import type { Expression } from "../../3-ir/expression.js";
import type { EachStep, ModelStep, Step } from "../../3-ir/step.js";
import { eventLabels } from "../../3-ir/trust.js";
import { eventPatternOf } from "../../3-ir/steps/wait.js";
import { ANY, type Type } from "../../3-ir/types.js";
import { failuresOf, savedBy } from "../../3-ir/walk.js";
import {
  attachedBy,
  attachingCall,
  chosenCalls,
  moduleCalls,
  returnedBy,
  sourcesOf,
  toolCall,
} from "./calls.js";
import { grow, termOf, type Equation, type StepEquations, type Term } from "./cells.js";
import type { Frame } from "./equations.js";
import { add, heldBy, ofType, set, type Holder, type Labelled } from "./values.js";

const NOTHING: Labelled = () => [];

export function equationsOf(frame: Frame, step: Step): StepEquations {
  const { analysis, values } = frame.program;
  const error = frame.errorOf(step);
  const operands = error ? analysis.liveness.operandsOf(step) : [];
  const failure = grow(
    error,
    operands.flatMap((operand) => values.readBy(operand)),
  );
  return {
    failure,
    before: [],
    calls: [],
    repeats: false,
    enter: [],
    after: [],
    ...ownEquations(frame, step),
  };
}

function ownEquations(frame: Frame, step: Step): Partial<StepEquations> {
  const { program, workflow } = frame;
  const { values, context } = program;
  const of =
    (value: Expression): Labelled =>
    (field) =>
      values.termsOf(value, field);
  const contextAs =
    (type: Type = ANY): Labelled =>
    (field) =>
      ofType([termOf(context)], type, field, step.kind === "model");
  switch (step.kind) {
    case "model": {
      const history =
        step.conversation?.kind === "read" ? values.ofVariable(step.conversation.variable) : undefined;
      return {
        before: [
          { cell: context, terms: shownTo(frame, step) },
          ...grow(frame.errorOf(step), [termOf(context)]),
        ],
        calls: [...chosenCalls(frame, step), ...attachingCall(frame, step)],
        repeats: true,
        after: [
          ...saving(frame, step, contextAs(step.output?.type)),
          ...(history ? set(history, contextAs()) : []),
        ],
      };
    }
    case "tool":
      return {
        before: [{ cell: context, terms: step.arguments.flatMap(({ value }) => values.termsOf(value)) }],
        calls: [toolCall(frame, step, step.tool)],
        repeats: step.retry !== undefined,
        after: saving(frame, step, contextAs(step.type?.isResultUnchecked ? ANY : step.type?.returns)),
      };
    case "call":
      return {
        calls: moduleCalls(frame, step),
        repeats: step.retry !== undefined,
        after: saving(frame, step, heldBy(returnedBy(frame, step))),
      };
    // The person who answers is trusted.
    case "input":
      return { after: saving(frame, step, step.default ? of(step.default) : NOTHING) };
    case "wait": {
      if (step.for !== "event") return {};
      const name = eventPatternOf(step.value);
      const sources = sourcesOf(
        "event",
        { name, span: step.value.span },
        eventLabels(program.analysis.program, name),
      );
      return { after: saving(frame, step, (field) => ofType(sources, step.output?.type ?? ANY, field)) };
    }
    case "now":
      return { after: saving(frame, step, NOTHING) };
    case "assign":
    case "output":
      return { after: saving(frame, step, of(step.value)) };
    case "if":
    case "switch":
    case "while":
    case "parallel":
      return collecting(frame, step);
    case "each":
      return eachEquations(frame, step, of(step.source));
    case "try": {
      const error = program.holderOf(step, "error");
      return { before: set(error, NOTHING), enter: [[], set(values.ofVariable(step.error), heldBy(error))] };
    }
    case "yield": {
      const loop = frame.blockAround(step);
      return { before: loop ? add(outputsOf(frame, loop), of(step.value)) : [] };
    }
    case "return": {
      const result: Labelled = (field) => ofType(of(step.value)(field), workflow.returns?.type ?? ANY, field);
      return { before: add(program.resultOf(workflow), result) };
    }
    case "contract":
    case "break":
    case "continue":
    case "fail":
      return {};
  }
}

/** What the model reads before it calls a tool. An attachment may be the path of a file. */
function shownTo(frame: Frame, step: ModelStep): Term[] {
  const { values } = frame.program;
  const { instruction, attach, messages, system, conversation, ensures, ambient } = step;
  const shown = [
    instruction,
    ...attach,
    messages,
    system,
    conversation,
    ...ensures.map(({ message }) => message),
  ];
  return [
    ...[...shown, ...ambient.map(({ value }) => value)].flatMap((value) =>
      value ? values.termsOf(value) : [],
    ),
    ...attachedBy(frame, step),
  ];
}

function eachEquations(frame: Frame, step: EachStep, source: Labelled): Partial<StepEquations> {
  const { program } = frame;
  const { values, analysis } = program;
  const items = program.holderOf(step, "items", analysis.types.typing.of(step.source));
  const error = program.holderOf(step, "error");
  const failures = failuresOf(step);
  const failed = [termOf(items[0]), termOf(error[0])];
  const { before, after } = collecting(frame, step);
  // Unless the loop collects a list, its output names each item.
  const named =
    before.length > 0 && !savedBy(step) ? add(outputsOf(frame, step), () => [termOf(items[0])]) : [];
  return {
    before: [...set(items, source), ...before, ...named, ...(failures ? set(error, NOTHING) : [])],
    enter: [set(values.ofVariable(step.variable), heldBy(items))],
    after: [...after, ...(failures ? set(values.ofVariable(failures), () => failed) : [])],
  };
}

function collecting(frame: Frame, step: Step): Pick<StepEquations, "before" | "after"> {
  if (!savedBy(step) && !frame.program.analysis.liveness.isOutputUsed(step)) return { before: [], after: [] };
  const outputs = outputsOf(frame, step);
  return { before: set(outputs, NOTHING), after: saving(frame, step, heldBy(outputs)) };
}

function outputsOf({ program }: Frame, block: Step): Holder {
  return program.holderOf(block, "outputs", program.analysis.types.output(block));
}

/** Gives a step's output to its block, its target and `prev_output`. */
function saving(frame: Frame, step: Step, output: Labelled): Equation[] {
  const { values, analysis } = frame.program;
  const { liveness } = analysis;
  const [target, block] = [savedBy(step), frame.blockAround(step)];
  const save = (value: Labelled): Equation[] => [
    ...(block && liveness.isCollected(step) ? add(outputsOf(frame, block), value) : []),
    ...(target?.variables ?? []).flatMap((variable) =>
      (target?.computedName ? add : set)(values.ofVariable(variable), value),
    ),
    ...(step.previous && liveness.isLiveAfter(step, step.previous)
      ? set(values.ofVariable(step.previous), value)
      : []),
  ];
  const direct = save(output);
  const readsEarlier =
    direct.length > 1 &&
    direct.some(({ terms }, index) =>
      terms.some(
        (term) => term.kind === "cell" && direct.slice(0, index).some(({ cell }) => cell === term.cell),
      ),
    );
  if (!readsEarlier) return direct;
  // As in `pair = {a: pair.b, b: pair.a}`, the value is complete before any of it is saved.
  const held = frame.program.holderOf(step, "outputs", analysis.types.output(step));
  return [...set(held, output), ...save(heldBy(held))];
}
