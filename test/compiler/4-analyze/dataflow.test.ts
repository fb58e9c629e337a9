import { expect, test } from "vitest";
import { stepsIn } from "../../../compiler/3-ir/walk.js";
import { Liveness } from "../../../compiler/4-analyze/analyses/liveness.js";
import { settersOf } from "../../../compiler/4-analyze/analyses/reaching-definitions.js";
import { chooser } from "../../support/programs.js";

// The engine's answers are compared with those found by listing every path through small random programs.

const SEEDS = Array.from({ length: 600 }, (_, seed) => seed);
const VARIABLES = ["a", "b"].map((name, index) => ({ name, index, role: "named" }));
const read = (variable) => ({ kind: "read", variable });
const assign = (to, from) => ({ kind: "assign", target: { variables: [to] }, value: read(from) });
const workflowOf = (body) => ({ body });

function generate(seed) {
  const { below, pick } = chooser(seed);
  let budget = 8;
  const block = (scope) => Array.from({ length: 1 + (budget > 0 ? below(3) : 0) }, () => step(scope));
  const step = (scope) => {
    const { variables, jumps, depth } = scope;
    const inner = (changes = {}) => block({ ...scope, depth: depth + 1, ...changes });
    const body = () => inner({ jumps: [...jumps, "break", "continue"] });
    const [first, second] = [pick(variables), pick(variables)];
    const leaves = [
      () => assign(first, second),
      () => assign(first, second),
      () => ({ kind: "assign", target: { variables: [first] }, value: { kind: "literal", value: 0 } }),
      () => ({ kind: pick(jumps), value: read(first), message: read(first) }),
    ];
    const others = [
      () => ({ kind: "if", condition: read(first), whenTrue: inner(), whenFalse: below(2) ? inner() : [] }),
      () => ({ kind: "switch", subject: read(first), cases: [{ body: inner() }], otherwise: inner() }),
      () => ({ kind: "while", condition: read(first), body: body() }),
      () => ({ kind: "each", variable: first, source: read(second), body: body() }),
      () => ({ kind: "try", body: inner(), error: first, handler: inner() }),
      // Branches share no variable and do not jump out, as the checks demand.
      () => ({
        kind: "parallel",
        branches: variables.map((variable) => inner({ variables: [variable], jumps: ["fail"] })),
      }),
    ];
    budget -= 1;
    return { ...pick(budget > 0 && depth < 3 ? [...leaves, ...others] : leaves)(), variables };
  };
  return block({ variables: VARIABLES, jumps: ["return", "fail"], depth: 0 });
}

/**
 * The events on every path. Two iterations of a loop show all that more would. The forward engine lets a step fail
 * before it saves its result, and the backward engine at any point.
 */
function pathsOf(program, failsAnywhere) {
  const path = (end, ...events) => ({ end, events });
  const on = (paths, ends, rest) =>
    paths.flatMap((first) =>
      ends.includes(first.end)
        ? rest.map(({ end, events }) => path(end, ...first.events, ...events))
        : [first],
    );
  const chain = (...parts) => parts.reduce((paths, rest) => on(paths, ["next"], rest), [path("next")]);
  const event = (fields) => [path("next", fields)];

  const ofBlock = (block, isInTry) => chain(...block.map((step) => ofStep(step, isInTry)));
  const ofStep = (step, isInTry) => {
    const mayFail = isInTry ? [path("next"), path("fail")] : [path("next")];
    const mayFailLate = failsAnywhere ? mayFail : [path("next")];
    const inner = (block) => ofBlock(block, isInTry);
    const start = event({
      starts: step,
      reads: (step.condition ?? step.subject ?? step.source ?? step.value)?.variable,
    });
    const sets = (variable) => event({ step, sets: variable });
    const iterations = (most) => {
      if (most === 0) return [path("next")];
      const body = chain(step.kind === "each" ? sets(step.variable) : [path("next")], inner(step.body));
      const again = chain(mayFail, step.kind === "while" ? start : [path("next")], iterations(most - 1));
      const ended = on(body, ["next", "continue"], again);
      return [path("next"), ...on(ended, ["break"], [path("next")])];
    };
    const together = (branches) => chain(...branches.flatMap((branch) => [inner(branch), mayFail]));
    const through = {
      assign: () => sets(step.target.variables[0]),
      if: () => [step.whenTrue, step.whenFalse].flatMap(inner),
      switch: () => [step.cases[0].body, step.otherwise].flatMap(inner),
      while: () => iterations(2),
      each: () => iterations(2),
      try: () =>
        on(ofBlock(step.body, true), ["fail"], chain(mayFailLate, sets(step.error), inner(step.handler))),
      parallel: () => [step.branches, step.branches.toReversed()].flatMap(together),
    }[step.kind];
    if (!through)
      return chain(/^(return|fail)$/.test(step.kind) ? start : event({ starts: step }), mayFail, [
        path(step.kind),
      ]);
    return chain(start, mayFail, through(), event({ ends: step }), mayFailLate);
  };
  return ofBlock(program, false).map(({ events }) => events);
}

/** With parallel branches the engine may find more than the paths show, but never less. */
function errorsIn(program, expected: Set<string>, found: Set<string>) {
  const isExact = stepsIn(program).every(({ kind }) => kind !== "parallel");
  const missed = [...expected].filter((fact) => !found.has(fact));
  const invented = [...found].filter((fact) => isExact && !expected.has(fact));
  return { missed, invented };
}

test("forward: a definition reaches a step exactly when some path takes it there", () => {
  for (const seed of SEEDS) {
    const program = generate(seed);
    const steps = stepsIn(program);
    const fact = (step, { name }, setter) =>
      `${name} at ${steps.indexOf(step)} from ${steps.indexOf(setter)}`;
    const expected = new Set<string>();
    for (const events of pathsOf(program, false)) {
      const setters = new Map();
      for (const { starts, sets, step } of events) {
        if (sets) setters.set(sets, step);
        for (const variable of starts?.variables ?? [])
          expected.add(fact(starts, variable, setters.get(variable)));
      }
    }
    const found = VARIABLES.flatMap((variable) =>
      [...settersOf(workflowOf(program), variable.name)].flatMap(([step, setters]) =>
        setters.map((setter) => fact(step, variable, setter)),
      ),
    );
    expect(errorsIn(program, expected, new Set(found)), `seed ${seed}`).toEqual({ missed: [], invented: [] });
  }
});

test("backward: a variable is live after a step exactly when some path reads it before setting it", () => {
  for (const seed of SEEDS) {
    const program = generate(seed);
    const steps = stepsIn(program);
    const liveness = new Liveness({ workflows: [workflowOf(program)] });
    const [expected, found] = [new Set<string>(), new Set<string>()];
    for (const events of pathsOf(program, true)) {
      const live = new Set();
      for (const { ends, reads, sets } of events.toReversed()) {
        live.delete(sets);
        live.add(reads);
        for (const variable of ends?.variables ?? []) {
          const fact = `${variable.name} after ${steps.indexOf(ends)}`;
          if (live.has(variable)) expected.add(fact);
          if (liveness.isLiveAfter(ends, variable)) found.add(fact);
        }
      }
    }
    expect(errorsIn(program, expected, found), `seed ${seed}`).toEqual({ missed: [], invented: [] });
  }
});

test("nested loops do not take exponential time", () => {
  const [a, b] = VARIABLES;
  const [first, innermost] = [assign(a, b), assign(a, a)];
  let body = [innermost];
  for (let depth = 0; depth < 60; depth += 1)
    body = [assign(a, b), { kind: "each", variable: b, source: read(a), body }];
  const workflow = workflowOf([first, ...body]);
  expect(settersOf(workflow, "a").get(innermost)).toHaveLength(2);
  expect(new Liveness({ workflows: [workflow] }).isLiveAfter(first, a)).toBe(false);
});
