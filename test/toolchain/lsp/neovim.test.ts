import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { execute, needs, ROOT, SPEXC } from "../../support/processes.js";
import { project } from "../../support/project.js";

const [, SET_UP] = /```lua\n([^]*?)```/.exec(readFileSync(join(ROOT, "docs/editors.md"), "utf8"));

// What a person would do: see the error, take the fix, jump to the definition, rename, and save.
const SESSION = `
local function wait(what, done) assert(vim.wait(60000, done, 20), "no " .. what) end
vim.ui.select = function(items, _, choose) choose(items[1]) end
vim.cmd.edit("main.yaml")
wait("diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
io.write(vim.diagnostic.get(0)[1].code, " ")
vim.fn.search("darft")
vim.lsp.buf.code_action()
wait("fix", function() return #vim.diagnostic.get(0) == 0 end)
vim.lsp.buf.definition()
wait("jump", function() return vim.fn.line(".") == 3 end)
io.write(vim.fn.expand("<cword>"))
vim.lsp.buf.rename("essay")
wait("rename", function() return vim.fn.search("essay", "nw") > 0 end)
vim.cmd.write()
`;

test("Neovim works with the set-up that the manual gives", async (context) => {
  needs(context, "nvim");
  const program = (declared, read) =>
    `name: a\ngoal: b\ninputs: { ${declared}: string }\nworkflow:\n  - task: { instruction: "é {{${read}}}" }\n`;
  const folder = project(context, {
    "main.yaml": program("draft", "darft"),
    "init.lua": SET_UP,
    "session.lua": SESSION,
    "bin/spexc": `#!/bin/sh\nexec "${process.execPath}" "${SPEXC}" "$@"\n`,
  });
  chmodSync(folder.path("bin/spexc"), 0o755);
  const { stdout, stderr } = await execute(
    "nvim",
    ["--headless", "-i", "NONE", "-n", "-u", "init.lua", "-c", "luafile session.lua", "-c", "qall!"],
    { cwd: folder.dir, env: { HOME: folder.dir, PATH: folder.path("bin") + delimiter + process.env.PATH } },
  );
  expect(stdout, stderr).toBe("variable-undefined draft");
  expect(folder.read("main.yaml")).toBe(program("essay", "essay"));
});
