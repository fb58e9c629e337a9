import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { valueOf } from "../../compiler/4-analyze/cost/polynomial.js";
import { requestsOf } from "../../compiler/5-optimize/cache/requests.js";
import { worstCaseCalls } from "../../compiler/index.js";
import { checkFiles, emitModules, runModules } from "../support/memory.js";
import { interpret } from "../support/oracle.js";
import { answerTo, chooser, generateProgram } from "../support/programs.js";
import { project } from "../support/project.js";
import { typeErrorsIn } from "../support/tsc.js";
import { generateTypedProgram } from "../support/typed-programs.js";

const FIRST_SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 300);

const isAccepted = ({ checked }) => checked.found.every(({ severity }) => severity !== "error");
const isClean = ({ checked }) => checked.found.every(({ severity }) => severity === "note");

/** Only the wanted programs are emitted, which is the slow part. */
const sampleOf = (generate, isWanted) =>
  Promise.all(
    Array.from({ length: COUNT }, async (_, index) => {
      const seed = FIRST_SEED + index;
      const { files, sources } = generate(seed);
      const checked = checkFiles(files);
      const modules = isWanted({ checked }) ? await emitModules(checked) : undefined;
      const hasLet = Object.values(files).some((text) => text.includes("- let:"));
      return { seed, hasLet, checked, modules, meaning: interpret(sources), about: `seed ${seed}` };
    }),
  );
const all = await sampleOf((seed) => generateProgram(seed, { hasBatches: seed % 3 === 0 }), isAccepted);
const accepted = all.filter(isAccepted);
const typed = (await sampleOf(generateTypedProgram, isClean)).filter(isAccepted);
// Whether a joined output prints its maps as JSON or as Python does depends on the prompts that could read it.
const unquoted = (result) => JSON.stringify(result)?.replaceAll('\\"', "'");
const sorted = (conversations) => conversations.map((texts) => JSON.stringify(texts)).toSorted();

test("the sample has programs of every kind", () => {
  expect(accepted.filter(isClean).length).toBeGreaterThan(COUNT / 3);
  expect(all.filter(({ meaning }) => meaning.unset).length).toBeGreaterThan(COUNT / 40);
});

test("no program that is accepted without a warning reads an unset variable", () => {
  for (const { meaning, about } of accepted.filter(isClean)) expect(meaning.unset, about).toBeUndefined();
});

test("emitted code sends the requests and gives the result that the source means, within its bound", async () => {
  let bounded = 0;
  for (const { seed, checked, modules, meaning, about } of accepted) {
    const { below } = chooser(seed);
    const { result, error, requests } = await runModules(modules, async (texts) => {
      for (let turns = below(4); turns > 0; turns -= 1) await nextTurn();
      return answerTo(texts);
    });
    if (meaning.unset) {
      expect(error, about).toContain(`\`${meaning.unset}\` is not set`);
      continue;
    }
    expect({ error, result: unquoted(result) }, about).toEqual({ result: unquoted(meaning.result) });
    expect(sorted(requests.map(({ texts }) => texts)), about).toEqual(sorted(meaning.requests));
    expect(new Set(requests.map(({ id }) => id)).size, about).toBe(requests.length);

    const { program } = checked.programs[0].analysis;
    const planned = requestsOf(program).map(({ id }) => id.replaceAll(".", "\\.").replaceAll("*", "\\d+"));
    for (const { id } of requests)
      expect(id.replace(/\.try\d+/g, ""), about).toMatch(RegExp(`^(${planned.join("|")})$`));

    const cost = worstCaseCalls(checked.programs[0].analysis);
    if (!("calls" in cost)) continue;
    bounded += 1;
    expect(BigInt(requests.length), about).toBeLessThanOrEqual(valueOf(cost.calls));
  }
  expect(bounded).toBeGreaterThan(COUNT / 3);
});

test("a program that passes --strict never fails on a type", async () => {
  const clean = typed.filter(isClean);
  expect(clean.length).toBeGreaterThan(COUNT / 5);
  expect(clean.filter(({ hasLet }) => hasLet).length).toBeGreaterThan(COUNT / 20);
  expect(typed.filter(({ meaning }) => meaning.wrongType).length).toBeGreaterThan(COUNT / 40);
  for (const { modules, meaning, about } of clean) {
    expect.soft(meaning.wrongType ?? meaning.unset, about).toBeUndefined();
    const { result, error } = await runModules(modules, answerTo);
    expect.soft({ error, result }, about).toEqual({ error: meaning.failure, result: meaning.result });
  }
});

test("all that is accepted passes tsc --strict, with no `any`", async (context) => {
  const files = [...accepted, ...typed.filter(isClean)].flatMap(({ modules }, index) =>
    Object.entries(modules).map(([path, text]) => [`program${index}/${path}`, text]),
  );
  expect(await typeErrorsIn(project(context, Object.fromEntries(files)))).toBe("");
  expect(files.filter(([, text]) => /\bany\b/.test(text))).toEqual([]);
});
