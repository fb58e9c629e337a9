import { chooser } from "../../../support/programs.js";

export const MESSAGES = ["a", "b", "7", "12", "/click: a", "/init", "${main._x}"];
const AGENTS = ["main", "return", "Lost Baggage"];
// Some are names that JavaScript or the emitter would like for itself.
const LABELS = ["start", "__proto__", "constructor", "step_2", "new", "a b", "a_b"];
const SUBFLOWS = ["step", "step_1"];
const VALUES = ["a", "7", 7, 12, 2.5, true, null, "_user_input", "_y", "main._x"];
const ATOMS = {
  '_user_input == "a"': ({ message }) => message === "a",
  "_x != None": ({ x }) => x !== null,
  "_x == 7": ({ x }) => x === 7 || x === "7",
  "_x >= 8": ({ x }) => x === 12 || x === "12",
  "_x < 8": ({ x }) => [7, "7", 2.5, true].includes(x),
  'the user clicks "a"': ({ message }) => message === "/click: a",
  're.match("[0-9]+$", _user_input)': ({ message }) => /^\d+$/.test(message),
};

/** A random program of flows that need no model. A flow calls only those after it, and so does a subflow. */
export function generateChatbot(seed) {
  const { pick, chance, below } = chooser(seed);
  let serial = 0;
  const atom = () => `${pick(["", "", "not "])}${pick(Object.keys(ATOMS))}`;
  const condition = () => (chance(0.7) ? atom() : [atom(), pick(["and", "or"]), atom()].join(" "));
  const limited = (step, odds) => (chance(odds) ? { ...step, tries: below(3) } : step);
  const flows = AGENTS.map((name, index) => {
    const [labels, jumps] = [[], []];
    const list = (depth, subflows) =>
      Array.from({ length: 1 + below(4) }, () => step(depth, subflows)).flat();
    function step(depth, subflows) {
      const chain = (first) => {
        const links = [{ if: first }, ...(chance(0.4) ? [{ "else if": condition() }] : [])];
        const items = links.map((link) => limited({ ...link, then: list(depth + 1, subflows) }, 0.25));
        if (chance(0.5)) items.at(-1).else = list(depth + 1, subflows);
        return items;
      };
      const say = { bot: `${serial++}:${pick(["", "${_x}", "${_user_input}", "${main._y}"])}` };
      const callee = pick([...AGENTS.slice(index + 1), ...subflows]);
      const label = pick(LABELS);
      switch (
        pick(["bot", "bot", "bot", "user", "user", "set", "label", "next", "call", "if", "if", "end"])
      ) {
        case "user":
          return "user";
        case "set":
          return { set: { [pick(["_x", "_x", "_y", "main._y"])]: pick(VALUES) } };
        case "label":
          return subflows !== SUBFLOWS || labels.includes(label) ? say : (labels.push(label), { label });
        case "next": {
          const jump = limited({ next: "" }, 0.8);
          return (jumps.push([jump, subflows]), jump);
        }
        case "call": {
          if (!callee) return say;
          const call = { call: callee };
          const isTestable = depth < 2 && !callee.includes(" ") && chance(0.5);
          return isTestable ? [call, ...chain(`${callee}.${pick(["success", "error"])}`)] : call;
        }
        case "if":
          return depth < 2 ? chain(condition()) : say;
        case "end":
          return depth > 0 ? { return: pick(["success", "error, no, thanks"]) } : say;
        default:
          return say;
      }
    }
    const steps = [...list(0, SUBFLOWS), ...list(0, SUBFLOWS)];
    const subflows = SUBFLOWS.map((each, at) => [each, list(1, SUBFLOWS.slice(at + 1))]);
    for (const [jump, ahead] of jumps) {
      jump.next = pick([...ahead, ...(ahead === SUBFLOWS ? labels : [])]);
      if (jump.next === undefined) Object.assign(jump, { tries: undefined, bot: "on" });
    }
    return [name, { type: "flow agent", steps, ...Object.fromEntries(subflows) }];
  });
  return Object.fromEntries(flows);
}

/** The replies to each message, by walking the steps as docs/adl.md describes them. It ends before a turn that spins. */
export function repliesByTheBook(agents, messages) {
  const cells = new Map();
  let turn;
  const cellOf = (agent, name) => (name.includes(".") ? name : `${agent}.${name}`);
  const read = (agent, name) =>
    name === "_user_input" ? turn.message : (cells.get(cellOf(agent, name)) ?? null);
  const holds = (agent, text, outcome) => {
    const facts = { message: turn.message, x: read(agent, "_x") };
    const atom = (each) =>
      each.startsWith("not ") ? !atom(each.slice(4)) : (ATOMS[each]?.(facts) ?? each.endsWith(`.${outcome}`));
    return text.split(" or ").some((part) => part.split(" and ").every(atom));
  };
  const pastChain = (steps) => (steps[0]?.["else if"] ? pastChain(steps.slice(1)) : steps);
  const fromLabel = (steps, label, rest) => {
    for (const [index, step] of steps.entries()) {
      const left = [...pastChain(steps.slice(index + 1)), ...rest];
      if (step.label === label) return left;
      const found = fromLabel(step.then ?? [], label, left) ?? fromLabel(step.else ?? [], label, left);
      if (found) return found;
    }
    return undefined;
  };

  function* walk(agent, steps, counts) {
    const own = agents[agent];
    const hasTry = (step) =>
      counts.set(step, (counts.get(step) ?? 0) + 1).get(step) <= (step.tries ?? Infinity);
    let [left, outcome] = [steps];
    while (left.length > 0) {
      if (++turn.steps > 2000) return yield "spins";
      const isFirst = left === own.steps;
      const [step, ...rest] = left;
      left = rest;
      if (step === "user") {
        if (turn.message === "/init" || (!isFirst && (turn.isTaken || turn.replies.length > 0))) yield;
        turn.isTaken = true;
      } else if (step.bot) {
        const shown = (value) => (value === true ? "True" : String(value ?? ""));
        turn.replies.push(step.bot.replace(/\$\{(.*)\}/, (_, name) => shown(read(agent, name))));
      } else if (step.set) {
        const [[name, source]] = Object.entries(step.set);
        cells.set(cellOf(agent, name), /_/.test(source) ? read(agent, source) : source);
      } else if (step.return) return step.return.split(",")[0];
      else if (step.next) {
        if (hasTry(step)) left = fromLabel(own.steps, step.next, []) ?? own[step.next];
      } else if (step.call) {
        outcome = yield* step.call in agents
          ? walk(step.call, agents[step.call].steps, new Map())
          : walk(agent, own[step.call], counts);
        if (outcome === "error" && !left[0]?.if?.startsWith(`${step.call}.`)) return "error";
      } else if (step.then) {
        if (hasTry(step) && holds(agent, step.if ?? step["else if"], outcome))
          left = [...step.then, ...pastChain(rest)];
        else left = [...(step.else ?? []), ...rest];
      }
    }
    return "success";
  }

  const said = [];
  let main;
  for (const message of messages) {
    turn = { message, replies: [], isTaken: false, steps: 0 };
    // A greeting that is asked for again is no answer to a step that waits.
    if (!main || message !== "/init") {
      const { done, value } = (main ??= walk("main", agents.main.steps, new Map())).next();
      if (value === "spins") break;
      if (done) main = undefined;
    }
    said.push(turn.replies);
  }
  return said;
}
