import { expect, test } from "vitest";
import { needs } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { typeErrorsIn } from "../../../support/tsc.js";
import { spexcTest } from "../../../toolchain/testing/support.js";

test("chatbots with typed args, memory, hand-overs and waits pass their tests, and are sound TypeScript", async (context) => {
  const folder = project(context, "test/cases/chat-tests");
  expect(await spexcTest(folder)).toMatchObject({ code: 0, messages: [] });
  await folder.spexc(["build", "."]);
  expect(folder.read("generated/typed/agents.ts")).toContain("dishes: readonly string[] | null");
  expect(await typeErrorsIn(folder)).toBe("");
});

test("the first release's bank and bookstore are repaired with no change", async (context) => {
  needs(context, "python3");
  expect(await spexcTest(project(context, "test/cases/chat-first-release"))).toMatchObject({
    code: 0,
    messages: [],
  });
});
