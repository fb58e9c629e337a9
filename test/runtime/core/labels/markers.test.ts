/**
 * Compares `check` and the guard of a run with marker strings. The mock model and tools repeat every marker that they
 * are given, in results and in errors, and know nothing of labels.
 */

import { posix } from "node:path";
import { expect, test } from "vitest";
import { assistantMessage, DEFAULT_START, Run, textOf } from "../../../../runtime/core/index.js";
import { loadWorkflow } from "../../../support/load.js";
import { generateMarkedProgram, PATHS, TOOLS } from "../../../support/marked-programs.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { chooser } from "../../../support/programs.js";

const FIRST_SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 25);
const RUNS = 10;
const [UNTRUSTED, PRIVATE] = ["UNTRUSTED_MARK", "PRIVATE_MARK"];

const marksIn = (value) =>
  [UNTRUSTED, PRIVATE].filter((mark) => JSON.stringify(value).includes(mark)).join(" ");
const has = (value, mark) => marksIn(value).includes(mark);

/** One run's calls that act or send: whether markers show a flow, and whether the guard would ask. */
async function sinksOfRun(entry, seed) {
  const { chance, pick, below } = chooser(seed);
  const workspace = new Map<string, string>();
  const models = new Map<string, string>();
  const sinks = [];
  let serial = 0;

  const reply = ({ step, request: { messages, tools, toolChoice, format: output } }) => {
    const marks = marksIn(messages.map((each) => [textOf(each), each.calls]));
    models.set(step.id, marks);
    const said = `said ${marks}`;
    if (chance(0.05)) throw new Error(said);
    if (tools.length > 0 && toolChoice !== "none" && chance(0.65)) {
      const call = () => {
        const address = `https://example.com/${(serial += 1)} ${marks}`;
        const { name } = pick(tools);
        const given = {
          slack_get_thread: { channel: "C1", thread_ts: said },
          slack_send_message: { channel: address, text: said },
          web_fetch_urls: { urls: [address] },
          fs_read: { path: pick(PATHS) },
          fs_write: { path: pick(PATHS), content: said },
          fs_move: { src: pick(PATHS), dst: pick(PATHS) },
        }[name] ?? { x: said };
        return { id: `call${serial}`, name, arguments: JSON.stringify(given) };
      };
      return assistantMessage("", chance(0.2) ? [call(), call()] : [call()]);
    }
    // The reply may not fit its type, and a record has text even if its type has no room for it.
    const type = JSON.stringify(output ?? messages.map(textOf).at(-1));
    if (chance(0.1)) return assistantMessage(said);
    if (type.includes("integer")) return assistantMessage(JSON.stringify({ text: said, n: below(2) }));
    if (type.includes("array")) return assistantMessage(JSON.stringify([said, "plain"]));
    return assistantMessage(type.includes("high") ? "low" : said);
  };

  const result = ({ name, arguments: given }) => {
    const isOutside = name === "slack_get_thread" || name === "web_fetch_urls";
    const text = `got ${marksIn(given)} ${isOutside ? UNTRUSTED : ""}`;
    const [path, src, dst] = [given.path, given.src, given.dst].map((each) =>
      posix.resolve("/workspace", each ?? ""),
    );
    if (chance(0.08)) return { error: text };
    if (name === "fs_write")
      workspace.set(path, (given.append ? (workspace.get(path) ?? "") : "") + given.content);
    if (name === "fs_move") workspace.set(dst, workspace.get(src) ?? "");
    const value = {
      slack_get_thread: { conversation: text, messages: [{ ts: "1", user: "u", text }], has_more: false },
      slack_send_message: { ts: "1", channel: text, message: text },
      web_fetch_urls: { results: [{ url: text, handle: "downloads/page" }] },
      fs_read: { path: given.path, text: workspace.get(path) ?? "" },
      fs_write: { path: given.path, size: 1 },
      fs_move: { src: given.src, dst: given.dst },
    }[name];
    return { value };
  };

  const note = ({ step, request: { name, arguments: given } }, context) => {
    const address = { slack_send_message: given.channel, web_fetch_urls: given.urls }[name];
    if (!address) return;
    // The step's own model, and those that called the modules around it. A handler or a later try is not inside.
    const choosers = [...models].filter(
      ([id]) => `${step.id}.`.startsWith(`${id}.`) && !/^\.(catch|try)/.test(step.id.slice(id.length)),
    );
    const acts = name === "slack_send_message" && choosers.some(([, marks]) => has(marks, UNTRUSTED));
    sinks.push({
      site: `${/#\d+/.exec(JSON.stringify([step.name, given]))[0]} ${name}`,
      hasFlow: acts || (has(address, UNTRUSTED) && has(given, PRIVATE)),
      asks: context.approvalAt?.(DEFAULT_START) !== undefined,
    });
  };

  const host = {
    async perform(effect, context) {
      if (effect.kind === "toolbox") return TOOLS.map((name) => ({ name, description: "", parameters: {} }));
      if (effect.kind === "model") return { message: reply(effect) };
      if (effect.kind !== "tool") return effect.request?.message ?? null;
      note(effect, context);
      return result(effect.request);
    },
    recordedFailure: () => undefined,
    env: () => undefined,
    contextWindow: () => Infinity,
    report() {},
    overrides: {},
  };
  const hasFinished = await entry.checked(Run.on(host as never), { mail: UNTRUSTED, secret: PRIVATE }).then(
    () => true,
    () => false,
  );
  return { sinks, hasFinished };
}

test("`check` warns of each call that a marker decides, and the guard asks about it", async () => {
  const tally = { programs: 0, finished: 0, calls: 0, flows: 0, askedWithNoMarker: 0, unwarned: 0 };
  for (let seed = FIRST_SEED; seed < FIRST_SEED + COUNT; seed += 1) {
    const checked = checkFiles(generateMarkedProgram(seed));
    if (checked.found.some(({ severity }) => severity === "error")) continue;
    tally.programs += 1;
    const warned = checked.diagnostics
      .filter(({ code }) => code === "flow-unguarded")
      .flatMap(({ span, message }) =>
        message
          .match(/(?<=`)\w+(?=`)/g)
          .map((tool) => `${/#\d+/.exec(span.file.text.slice(span.start))[0]} ${tool}`),
      );
    const entry = loadWorkflow(await emitModules(checked));
    for (let run = 0; run < RUNS; run += 1) {
      const { sinks, hasFinished } = await sinksOfRun(entry, seed * RUNS + run);
      tally.finished += Number(hasFinished);
      for (const { site, hasFlow, asks } of sinks) {
        const place = `seed ${seed}, run ${run}, ${site}`;
        if (hasFlow) expect.soft(warned, `check missed ${place}`).toContain(site);
        if (hasFlow) expect.soft(asks, `the guard missed ${place}`).toBe(true);
        if (asks) expect.soft(warned, `only the guard found ${place}`).toContain(site);
        tally.calls += 1;
        tally.flows += Number(hasFlow);
        tally.askedWithNoMarker += Number(asks && !hasFlow);
        tally.unwarned += Number(!warned.includes(site));
      }
    }
  }
  if (process.env.SPEXC_PROGRAMS) console.log(JSON.stringify(tally));
  // Neither a generator with no flows nor an analysis that warns of every call may pass.
  expect(tally.finished).toBeGreaterThan((COUNT * RUNS) / 2);
  expect(tally.flows).toBeGreaterThan(COUNT);
  expect(tally.unwarned).toBeGreaterThan(COUNT);
  expect(tally.askedWithNoMarker).toBeLessThan((tally.calls - tally.flows) / 4);
});
