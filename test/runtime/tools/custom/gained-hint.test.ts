import { expect, test } from "vitest";
import {
  withUnsafeStarts,
  withUnsafeStartsInChatbot,
} from "../../../../compiler/4-analyze/unhinted-tools.js";
import { check } from "../../../../compiler/index.js";
import { disk } from "../../../../toolchain/system/files.js";
import { workflow } from "../../../support/project.js";
import { task } from "../../../support/runs.js";
import { callTool, logOf, scripted, withScript } from "./support.js";

const script = (hints = {}) => ({
  tools: [{ name: "browse", annotations: { readOnlyHint: true, ...hints } }, { name: "pay" }],
});
const steps = (tools) => [
  callTool("browse", {}, { save_as: "page" }),
  task("{{page}}", { enabled_tools: tools }),
];
const config = { enabled_tools: ["browse", "pay", "fs_write"] };

test("a tool that gains `openWorldHint` stops only a run in which its text would have a flow", async (context) => {
  const folder = await withScript(context, script(), steps(["fs_write"]), {
    config,
    files: { "data/a": "" },
  });
  folder.write("script.json", JSON.stringify(script({ openWorldHint: true })));
  const bundle = await folder.build();
  const server = await folder.serve(() => "ok");
  const run = (...flags) => folder.node([bundle, ...flags], { env: server.env });
  const stopped = await run("--mount", "data:rw");
  expect(stopped.stderr).toMatch(/`browse` now returns untrusted text.*\s+Run `spexc lock`/);
  expect([stopped.code === 0, logOf(folder, "call")]).toEqual([false, []]);
  expect([(await run()).code, logOf(folder, "call")]).toEqual([0, ["browse"]]);

  const mcp_servers = { mine: scripted() };
  const compiled = (file, text) => {
    folder.write(file, text);
    return check([{ path: folder.path(file), root: folder.dir }], disk);
  };
  const startsOfBrowse = ({ servers }) => servers[0].server.tools[0].unsafeStarts;
  const inWorkflow = (tools, rest = {}) => {
    const text = workflow(steps(tools), { mcp_servers, config, ...rest });
    return startsOfBrowse(withUnsafeStarts(compiled("workflow.yaml", text).programs[0].analysis));
  };
  expect(inWorkflow(["pay"])).toEqual([[]]);
  expect(inWorkflow([])).toBeUndefined();
  expect(inWorkflow(["pay"], { trusted: ["browse"] })).toBeUndefined();
  expect(inWorkflow(["pay"], { config: { ...config, approve: ["pay"] } })).toBeUndefined();

  folder.write("agents.lock.json", folder.read("workflow.lock.json"));
  const inChatbot = (uses) => {
    const agents = { mcp_servers, main: { type: "llm agent", description: "Helps", prompt: "Help", uses } };
    const [{ chatbot }] = compiled("agents.yml", JSON.stringify(agents)).chatbots;
    return startsOfBrowse(withUnsafeStartsInChatbot(chatbot, chatbot.customTools));
  };
  expect([inChatbot(["browse", "pay"]), inChatbot(["browse"])]).toEqual([[[]], undefined]);
});
