import { chooser } from "../../../support/programs.js";

/** A random program of three flows that jump, call and wait. A flow calls only those after it. */
export function generateFlows(seed) {
  const { pick, chance } = chooser(seed);
  const names = ["main", "second", "third"];
  const agents = names.map((name, index) => {
    const callees = names.slice(index + 1);
    const labels = [];
    const jumps = [];
    const limited = (step) => ({ ...step, ...pick([{}, {}, { tries: pick([0, 1, 2]) }]) });
    const list = (depth, mayCall) =>
      Array.from({ length: pick([1, 2, 3, 4]) }, () => step(depth, mayCall)).flat();
    function step(depth, mayCall) {
      const chain = (condition) =>
        limited({
          if: condition,
          then: list(depth + 1, mayCall),
          ...(chance(0.5) && { else: list(depth + 1, mayCall) }),
        });
      switch (
        pick([
          "user",
          "label",
          "label",
          "next",
          "next",
          "set",
          "return",
          "call",
          ...(depth < 2 ? ["if", "if"] : []),
        ])
      ) {
        case "label":
          return mayCall ? { label: labels[labels.push(`l${labels.length}`) - 1] } : { bot: "Hi" };
        case "next":
          return mayCall ? jumps[jumps.push(limited({ next: "" })) - 1] : { bot: "Hi" };
        case "set":
          return { set: { flag: pick([true, false]) } };
        case "return":
          return pick([{ return: "success" }, { return: "error" }, { bot: "Hi" }]);
        case "call": {
          const call = pick([...callees, ...(mayCall ? ["part"] : []), "work"]);
          return depth < 2 && chance(0.5) ? [{ call }, chain(`${call}.error`)] : { call };
        }
        case "if":
          return chain(pick(['the user claims "yes"', "flag != True"]));
        default:
          return "user";
      }
    }
    const steps = [...pick([[], ["user"]]), { label: labels[labels.push("top") - 1] }, ...list(0, true)];
    for (const jump of jumps) jump.next = pick(labels);
    return [name, { type: "flow agent", args: ["flag"], steps, part: list(1, false) }];
  });
  return Object.fromEntries(agents);
}

/**
 * Whether a turn can continue for ever, by trying every state of the steps as they are written. It shares nothing with
 * the compiler's graph: a position is the list of steps that are left, and counters and flags have their real values.
 */
export function canSpin(agents) {
  const ids = new Map();
  const idOf = (thing) => ids.get(thing) ?? ids.set(thing, ids.size).get(thing);
  const after = (steps, name, rest) => {
    for (const [index, step] of steps.entries()) {
      const left = [...steps.slice(index + 1), ...rest];
      const found =
        step.label === name
          ? left
          : (after(step.then ?? [], name, left) ?? after(step.else ?? [], name, left));
      if (found) return found;
    }
    return undefined;
  };
  const enter = (agent) => ({
    agent,
    left: agents[agent].steps.slice(agents[agent].steps[0] === "user" ? 1 : 0),
    used: {},
  });
  const waits = [];

  function finish({ frames: [done, caller, ...below], ...state }, outcome) {
    if (!caller) return [];
    const frame = { ...caller, used: done.isPart ? done.used : caller.used };
    return returned({ ...state, frames: [frame, ...below] }, done.isPart ? "part" : done.agent, outcome);
  }
  function returned(state, callee, outcome) {
    const isHandled = state.frames[0].left[0]?.if === `${callee}.error`;
    return outcome === "error" && !isHandled ? finish(state, "error") : [{ ...state, outcome }];
  }
  function successors(state) {
    const [frame, ...below] = state.frames;
    const [step, ...rest] = frame.left;
    if (step === undefined) return finish(state, "success");
    const count = frame.used[idOf(step)] ?? 0;
    const isOpen = count < (step.tries ?? Infinity);
    const used = step.tries && isOpen ? { ...frame.used, [idOf(step)]: count + 1 } : frame.used;
    const go = (left, ...above) => ({
      flags: state.flags,
      frames: [...above, { ...frame, left, used }, ...below],
    });
    if (step === "user") return (waits.push(go(rest)), []);
    if (step.set) return [{ ...go(rest), flags: { ...state.flags, [frame.agent]: step.set.flag } }];
    if (step.return) return finish(state, step.return);
    if (step.next) return [go(isOpen ? after(agents[frame.agent].steps, step.next, []) : rest)];
    if (step.call === "work")
      return ["success", "error"].flatMap((outcome) => returned(go(rest), "work", outcome));
    if (step.call === "part") return [go(rest, { ...frame, left: agents[frame.agent].part, isPart: true })];
    if (step.call) return [go(rest, enter(step.call))];
    if (!step.if) return [go(rest)];
    const known = step.if.endsWith(".error") ? state.outcome === "error" : !state.flags[frame.agent];
    const answers = !isOpen ? [false] : step.if.startsWith("the user") ? [true, false] : [known];
    return answers.map((answer) => go([...(answer ? step.then : (step.else ?? [])), ...rest]));
  }

  const isOnPath = new Map();
  function spins(state) {
    const key = JSON.stringify([
      state.flags,
      state.outcome,
      state.frames.map((frame) => ({ ...frame, left: frame.left.map(idOf) })),
    ]);
    if (isOnPath.has(key)) return isOnPath.get(key);
    isOnPath.set(key, true);
    if (successors(state).some(spins)) return true;
    isOnPath.set(key, false);
    return false;
  }
  waits.push(...Object.keys(agents).map((agent) => ({ frames: [enter(agent)] })));
  // A model may put anything into a flag when a message comes.
  for (const { frames } of waits)
    for (const flag of [false, true])
      if (spins({ frames, flags: { main: flag, second: flag, third: flag } })) return true;
  return false;
}
