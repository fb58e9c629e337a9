import { chmodSync, existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { HOUR, runOutOfTime } from "../../support/long-timers.mjs";
import { needs } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { standInEngine } from "../../support/stand-in-engine.js";
import { toolbox } from "../../support/toolbox.js";
import { eventually, until } from "../../support/waiting.js";

describe.for(["bubblewrap", "docker", "none"])("on %s", (sandbox) => {
  async function open(context, files = {}, sandboxConfig = {}) {
    needs(context, "python3");
    if (sandbox !== "none") needs(context, "bwrap");
    const engine = await standInEngine(context);
    return toolbox(context, files, { sandbox, sandboxConfig, env: engine.env });
  }

  test("shell_run gives stdout, then stderr, and an exit code is a result", async (context) => {
    const { value, error } = await open(context, { "sub/f": "text\n" });
    expect(
      await value("shell_run", {
        text: "echo first >&2; pwd; cat /workspace/sub/f; read line || exit 3",
        cwd: "sub",
      }),
    ).toEqual({
      output: "/workspace/sub\ntext\nfirst\n",
      returncode: 3,
      error: "the command exited with code 3",
    });
    expect(await error("shell_run", { text: "true", cwd: "none" })).toBe(
      "there is no folder /workspace/none",
    );
  });

  test("shell_run takes a long command, and cuts long output", async (context) => {
    const { value } = await open(context);
    const { output, warning } = await value("shell_run", {
      text: `cat <<'END'\n${"x".repeat(299_999)}\nEND\necho last >&2`,
    });
    expect(output).toBe(`${"x".repeat(3000)}\n[293005 characters left out]\n${"x".repeat(3994)}\nlast\n`);
    expect(warning).toMatch("left out");
  });

  test("a command whose time is up fails, with its output so far", async (context) => {
    const { error, folder } = await open(context, {}, { timeout: HOUR });
    const code = "import time\nprint('begun')\nopen('python', 'w')\ntime.sleep(1000)";
    const errors = Promise.all([
      error("shell_run", { text: "echo begun; touch shell; sleep 1000" }),
      error("execute_python_code", { code, timeout: 2 * HOUR }),
    ]);
    await until(() => ["shell", "python"].every((name) => existsSync(folder.path(`workspace/${name}`))));
    runOutOfTime();
    expect(await errors).toEqual(Array(2).fill("timed out after 3600 s. The output until then:\nbegun\n"));
  });

  test("Python runs code and scripts", async (context) => {
    const { value, error, read } = await open(context, {
      "lib.py": "N = 42",
      "run.py": "import os, sys; print(os.getcwd(), sys.argv[1:])",
      "sub/f": "",
    });
    expect(await value("execute_python_code", { code: "import lib; print(lib.N, 'é')" })).toEqual({
      stdout: "42 é\n",
      stderr: "",
      return_code: 0,
      execution_time: expect.toSatisfy(Number.isInteger),
    });
    const failed = await value("execute_python_code", { code: "1 / 0", parent: "kept", filename: "bad.py" });
    expect(failed).toMatchObject({
      return_code: 1,
      file_path: "/workspace/kept/bad.py",
      error: "Python exited with code 1",
    });
    expect(failed.stderr).toMatch(/File "\/workspace\/kept\/bad.py", line 1.*ZeroDivisionError/s);
    expect(read("kept/bad.py")).toBe("1 / 0");
    const script = await value("execute_python_script", {
      script_path: "run.py",
      args: ["a b", "$X"],
      cwd_path: "sub",
    });
    expect(script.stdout).toBe("/workspace/sub ['a b', '$X']\n");
    expect(await error("execute_python_script", { script_path: "none.py" })).toBe(
      "there is no file /workspace/none.py",
    );
    expect(await error("execute_python_code", { code: "", filename: "../../x.py" })).toMatch(
      "outside the workspace",
    );
  });

  test("the terminal keeps its state, runs an interactive program, and takes Ctrl-C and exit", async (context) => {
    const { value } = await open(context, { "sub/f": "" });
    const send = (text) => value("term_send", { text });
    const expectScreen = (ending, lines = 200) =>
      eventually(async () => expect((await value("term_read", { lines })).output).toMatch(ending));
    await send("cd /workspace/sub; N=41");
    await send("echo $((N + 1)) $PWD");
    await expectScreen(/^sandbox\$ echo \$\(\(N \+ 1\)\) \$PWD\n42 \/workspace\/sub\nsandbox\$ $/, 3);
    await send(`python3 -c 'print(input("name? ").upper()); input()'`);
    await send("ada");
    await expectScreen(/ADA\n$/);
    await send("\u0003");
    await expectScreen(/KeyboardInterrupt\n+sandbox\$ $/);
    await send("exit");
    // A line that is typed before the old shell has ended goes with it.
    await eventually(async () => {
      await send("echo new$N.");
      expect((await value("term_read")).output).toMatch(/\nnew\.\n/);
    });
  });
});

test("conda_env runs the command through micromamba", async (context) => {
  const bin = project(context, { micromamba: '#!/bin/sh\necho "$1 $2 $3"; shift 3; exec "$@"' });
  chmodSync(bin.path("micromamba"), 0o755);
  const { value } = toolbox(
    context,
    {},
    { sandbox: "none", env: { PATH: `${bin.dir}:${process.env.PATH}` } },
  );
  expect((await value("shell_run", { text: "echo inside", conda_env: "lab" })).output).toBe(
    "run -n lab\ninside\n",
  );
});

test("a container that failed to start is tried again by the next command", async (context) => {
  needs(context, "bwrap");
  const images = ["lab"];
  const { env } = await standInEngine(context, { images, pull: [{ error: "the registry is down" }] });
  const { value, error } = toolbox(context, {}, { sandbox: "docker", sandboxConfig: { image: "lab" }, env });
  expect(await error("shell_run", { text: "true", cwd: "none" })).toMatch("no folder");
  images.pop();
  expect(await error("shell_run", { text: "true" })).toMatch("the registry is down");
  images.push("lab");
  expect(await value("shell_run", { text: "echo up" })).toMatchObject({ output: "up\n" });
});
