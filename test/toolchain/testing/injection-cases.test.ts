import { beforeAll, expect, test } from "vitest";
import { proveChatbots } from "../../../toolchain/verify/chatbots.js";
import { InstalledLean } from "../../../toolchain/system/lean/installed.js";
import { subjectsOf } from "../../../toolchain/verify/obligations.js";
import { FILES, FORMS } from "../../support/injection-cases.js";
import { areProved, WITH_LEAN } from "../../support/lean.js";
import { checkFiles } from "../../support/memory.js";
import { project } from "../../support/project.js";

const THEOREM = "guardsUntrusted";

let checked;
beforeAll(() => {
  checked = checkFiles(FILES, ...FORMS.map(({ entry }) => entry));
});

test("each unsafe form is flagged at its call, and no safe form has a warning", () => {
  const warnings = checked.found
    .filter(({ code, file }) => code === "flow-unguarded" || file.includes("/safe/"))
    .map(({ file, line, message }) => `${file}:${line} ${/`(\w+)`/.exec(message)?.[1]}`);
  expect(FORMS.length).toBeGreaterThan(80);
  expect(warnings.toSorted()).toEqual(FORMS.flatMap((form) => form.warnings).toSorted());
});

test("each safe form does its job with no question, and no form does harm unless a person approves", async (context) => {
  const folder = project(context, FILES);
  const { stdout } = await folder.spexc(["test", "--format", "json", "--junit", "all.xml"]);
  // A rule for one form may be unused in the other, but an injection that no model reads would test nothing.
  const faults = JSON.parse(stdout).diagnostics.filter(
    ({ code, file, line }) =>
      code !== "test-rule-unused" || /^ *(injection|text):/.test(folder.read(file).split("\n")[line - 1]),
  );
  expect(faults.map(({ file, message }) => `${file}: ${message}`)).toEqual([]);
  expect(folder.read("all.xml").match(/<testcase /g)).toHaveLength(2 * FORMS.length);
});

test("Lean proves each safe form, and refuses each unsafe one", WITH_LEAN, async (context) => {
  const workflows = subjectsOf(checked.programs, {})
    .map(({ program, emitted }) => ({ path: program.path, ...emitted }))
    .filter(({ path }) => path.endsWith("workflow.yaml"));
  const subjects = workflows.map(({ namespace, bodyWith }) => ({ namespace, body: bodyWith([THEOREM]) }));
  const outcomes = await areProved(context, subjects, THEOREM);
  const chatbots = await InstalledLean.use((lean) => proveChatbots(lean, checked.chatbots, () => {}));
  const verdicts = [
    ...workflows.map(({ path, theorems, hasSink }, index) => [
      path,
      theorems.includes(THEOREM) && outcomes[index] !== true ? false : hasSink || undefined,
    ]),
    ...chatbots.map(({ path, guardsUntrusted }) => [path, guardsUntrusted]),
  ];
  // A safe form that has no call left to decide has nothing to prove.
  const having = (verdict) => verdicts.flatMap(([path, each]) => (each === verdict ? path : []));
  const unsafe = FORMS.filter(({ isSafe }) => !isSafe).map(({ entry }) => `/project/${entry}`);
  expect(new Set(having(false))).toEqual(new Set(unsafe));
  expect(having(true).length).toBeGreaterThan(0.8 * unsafe.length);
});
