import { chooser } from "./programs.js";
import { workflow } from "./project.js";

export const TOOLS = [
  "slack_get_thread",
  "slack_send_message",
  "web_fetch_urls",
  "fs_read",
  "fs_write",
  "fs_move",
];
export const PATHS = ["a.md", "./a.md", "/workspace/a.md", "b.md", "notes/c.md"];
const TEXTS = ["a", "b", "c"];

/**
 * A random program with no guard, which moves the untrusted input `mail`, the private input `secret` and tools' results
 * through every kind of step. A step's `#N` follows its tools in the file: it is a model step's name, and starts a `tool` step's texts.
 */
export function generateMarkedProgram(seed) {
  const { below, chance, pick } = chooser(seed);
  const files = {};
  let serial = 0;

  const value = () => pick([...TEXTS, ...TEXTS, "pair.text", "pair.n", "pair", "items", "prev_output"]);
  const text = () => (chance(0.15) ? "plain" : `{{${value()}}}`);
  const path = () => (chance(0.15) ? "{{name}}" : pick(PATHS));
  const saving = (place) => place.saves && chance(0.7) && { save_as: pick(TEXTS) };
  const handling = (place) =>
    chance(0.4) && {
      ...(chance(0.2) && { retry: 1 }),
      on_error: place.saves ? [{ let: { [pick(TEXTS)]: "error" } }, ...block(place, 1)] : "continue",
    };

  const moduleWith = (place, more = {}) => {
    const name = `m${(serial += 1)}`;
    const inner = { depth: place.depth + 1, saves: true, jumps: ["return"], submodules: [] };
    const steps = [start("x", "y"), ...block(inner, 3), ...(chance(0.5) ? [{ return: value() }] : [])];
    files[`${name}.yaml`] = workflow(steps, {
      name,
      parameters: { x: "${X}", y: "none" },
      config: { enabled_tools: TOOLS },
      ...(inner.submodules.length > 0 && { submodules: inner.submodules }),
      ...more,
    });
    return name;
  };
  const call = (place) => ({
    module: `${moduleWith(place)}.yaml`,
    parameters: { x: `x ${text()}`, ...(chance(0.4) && { y: `y ${text()}` }) },
  });
  const submodule = (place) => {
    const name = `f${(serial += 1)}`;
    const parameters = { model: [{ name: "x", type: "string" }], ...(chance(0.5) && { context: ["y"] }) };
    const file = moduleWith(place, {
      function: { name, description: "Helps", parameters, ...(chance(0.5) && { return: pick(TEXTS) }) },
    });
    place.submodules.push({ name, path: `${file}.yaml` });
    return name;
  };

  const ask = (place) => {
    const kind = place.saves && chance(0.35) ? "step" : "task";
    const typed = pick([
      { output: { text: "string", n: "integer" }, save_as: "pair" },
      { output: "string[]", save_as: "items" },
      { output: { n: "integer" } },
      { output: "low | high", ...saving(place) },
    ]);
    const fields = {
      enabled_tools: TOOLS.filter(() => chance(0.2)),
      name: `#${(serial += 1)}`,
      instruction: `Do ${text()}`,
      enabled_submodules: place.depth < 2 && chance(0.15) ? [submodule(place)] : [],
      ...(kind === "task" && chance(0.1) && { system_prompt: `Mind ${text()}` }),
      ...(place.saves && chance(0.4) ? typed : saving(place)),
    };
    return { [kind]: { ...fields, ...handling(place) } };
  };

  const tool = (place) => {
    const id = `#${(serial += 1)}`;
    const [name, given, field] = pick([
      ["slack_get_thread", { channel: "C1", thread_ts: `${id} ${text()}` }, "messages[0].text"],
      ["slack_send_message", { channel: `${id} ${text()}`, text: `${id} ${text()}` }, "channel"],
      ["slack_send_message", { channel: id, text: `${id} ${text()}` }, "channel"],
      ["web_fetch_urls", { urls: [`https://example.com/${id} ${text()} ${text()}`] }, "results[0].url"],
      ["fs_write", { path: path(), content: `${id} ${text()}`, append: chance(0.3) }, "path"],
      ["fs_write", { path: path(), content: `${id} ${text()}` }, "path"],
      ["fs_read", { path: path() }, "text"],
      ["fs_read", { path: path() }, "text"],
      ["fs_move", { src: path(), dst: path() }, "dst"],
    ]);
    const handler = handling(place);
    if (handler || !place.saves || chance(0.3)) return [{ tool: { name, arguments: given, ...handler } }];
    return [
      { tool: { name, arguments: given, save_as: `got${id.slice(1)}` } },
      { let: { [pick(TEXTS)]: `str(got${id.slice(1)}.${field})` } },
    ];
  };

  /** Has a flow exactly if the value is untrusted, so that few moves of the text go unobserved. */
  const probe = (name) => {
    const id = `#${(serial += 1)}`;
    const given = { channel: `${id} {{${name}}}`, text: `${id} {{secret}}` };
    return { tool: { name: "slack_send_message", arguments: given, on_error: "continue" } };
  };

  const assign = () => {
    const [x, y] = [pick(TEXTS), pick(TEXTS)];
    return pick([
      { let: { [x]: "'clean'" } },
      { let: { [x]: `f'{${value()}} {${value()}}'` } },
      { let: { [x]: `${y} if pair.n > 0 else str(${value()})` } },
      { let: { [x]: `' '.join(items)` } },
      { let: { [x]: `str({${y}: 1})`, name: `'b.md' if ${y} else 'a.md'` } },
      { let: { pair: `{'text': ${x}, 'n': len(${y}) % 2}` } },
      { let: { pair: `{**pair, 'text': ${x}}` } },
      { let: { items: `[${x}, *items][:2]` } },
      { let: { items: `[each + ${x} for each in items if ${y}]` } },
      { set_variable: { name: x, value: `Now ${text()}` } },
      { set_variable: { name: "y", value: `Now ${text()}` } },
    ]);
  };

  const loop = (place) => {
    const isConcurrent = chance(0.25);
    const inner = isConcurrent
      ? { ...place, saves: false, jumps: [] }
      : { ...place, jumps: [...place.jumps, "break", "continue"] };
    const variable = `item${(serial += 1)}`;
    const first = isConcurrent ? [] : [{ let: { [pick(TEXTS)]: variable } }];
    const collects = chance(0.4);
    const last = {
      task: { enabled_tools: [], instruction: `Do {{${variable}}} ${text()}`, output: "string" },
    };
    const failures = chance(0.3) && `failed${serial}`;
    const fields = {
      variable,
      in: chance(0.6) ? "items" : ["one", "two"],
      limit: 2,
      steps: [...first, ...block(inner, 3), ...(collects ? [last] : [])],
      ...(isConcurrent && { concurrency: 2 }),
      ...(collects && { collect: "items" }),
      ...(failures && { failures }),
    };
    return [{ for_each: fields }, ...(failures ? [{ let: { [pick(TEXTS)]: `str(${failures})` } }] : [])];
  };

  const step = (outer) => {
    const place = { ...outer, depth: outer.depth + 1 };
    const condition = pick(["pair.n > 0", `len(${pick(TEXTS)}) % 2 == 0`]);
    const jump = () => (chance(0.3) ? { fail: `Stopped at ${text()}` } : { [pick(place.jumps)]: null });
    const alone = { ...place, saves: false, depth: Math.max(place.depth, 2) };
    const simple = [() => ask(place), () => ask(place), () => tool(place), () => tool(place)];
    const nested = [
      () => ({
        if: {
          condition,
          then: [...block(place, 2), ...(chance(0.4) ? [jump()] : [])],
          ...(chance(0.5) && { else: block(place, 2) }),
        },
      }),
      () => ({ switch: { variable: "pair.n", cases: { 0: block(place, 2) }, default: block(place, 1) } }),
      () => ({
        while: {
          condition: "pair.n < 2",
          max_iterations: 2,
          steps: block({ ...place, jumps: [...place.jumps, "break", "continue"] }, 3),
        },
      }),
      () => loop(place),
      () => ({ parallel: [block(alone, 1), block(alone, 1)].flat() }),
      () => ({ call: { ...call(place), ...saving(place), ...handling(place) } }),
      () => ({ gather: { calls: [{ ...call(place), save_as: "a" }, call(place)] } }),
    ];
    return pick([...simple, ...(outer.saves ? [assign, assign, ...(outer.depth < 2 ? nested : [])] : [])])();
  };
  const block = (place, most) => Array.from({ length: 1 + below(most) }, () => step(place)).flat();
  const start = (first, second) => ({
    let: {
      a: `str(${first})`,
      b: `str(${second})`,
      c: "'c'",
      name: "'a.md'",
      pair: "{'text': c, 'n': 1}",
      items: "[c, c]",
    },
  });

  const place = { depth: 0, saves: true, jumps: ["return"], submodules: [] };
  const probes = ["prev_output", ...TEXTS, "pair.text", "items"].filter(() => chance(0.7)).map(probe);
  const steps = [
    start(chance(0.8) ? "mail" : "y", "secret"),
    ...block(place, 3),
    ...block(place, 3),
    ...probes,
  ];
  files["workflow.yaml"] = workflow(steps, {
    inputs: { mail: "string", secret: "string" },
    parameters: { y: "none" },
    untrusted: ["mail"],
    private: ["secret"],
    config: { enabled_tools: TOOLS },
    ...(place.submodules.length > 0 && { submodules: place.submodules }),
  });
  return files;
}
