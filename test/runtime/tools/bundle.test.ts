// The toolbox as a user meets it: through a workflow, a bundle and its flags.

import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { BEAT, expectNoBeat, untilBeating } from "../../support/beat.js";
import { needs } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { runner } from "../../support/runs.js";
import { standInEngine } from "../../support/stand-in-engine.js";
import { until } from "../../support/waiting.js";

const tool = (name, given, save_as?) => ({ tool: { name, arguments: given, save_as } });
const program = (steps, config = {}) => ({
  "workflow.yaml": workflow(steps, { config: { enabled_tools: undefined, ...config } }),
});
const shell = (text, config = {}) => program([tool("shell_run", { text }, "ran"), { return: "ran" }], config);
const asking = (enabled_tools) => program([{ task: { instruction: "Go" } }], { enabled_tools });
const offeredIn = ({ tools = [] }) => tools.map((each) => each.function.name);
const NO_PROGRAMS = { PATH: "/nowhere" };

async function standIn(context, options?) {
  needs(context, "bwrap");
  return await standInEngine(context, options);
}

test("a model's calls run in the sandbox, and two runs send the same requests", async (context) => {
  needs(context, "bwrap");
  const call = [
    { name: "fs_write", arguments: { path: "a.py", content: "print({'x', 'y', 'z'})", append: null } },
    { name: "shell_run", arguments: { text: "python3 a.py; pwd; id; hostname; env | sort" } },
    { name: "fs_read", arguments: { path: "none" } },
    { name: "fs_read", arguments: { file: "a.py" } },
  ];
  const run = () =>
    project(context, asking(["fs_write", "fs_read", "shell_run"])).run((_, index) =>
      index === 0 ? { call } : "done",
    );
  const [first, second] = await Promise.all([run(), run()]);
  expect(offeredIn(first.requests[0])).toEqual(["fs_read", "fs_write", "shell_run"]);
  expect(first.requests[1].messages.slice(-4).map(({ content }) => content)).toEqual([
    '{"path": "/workspace/a.py", "size": 22}',
    expect.stringMatching(/'x'.*\\n\/workspace\\nuid=1000\(sandbox\).*"returncode": 0/),
    "error: /workspace/none: no such file or directory",
    "error: there is no parameter `file`; fs_read takes path, max_bytes, as_base64",
  ]);
  expect(second.requests).toEqual(first.requests);
});

test("a tool's failure fails a direct step", async (context) => {
  const { code, stderr } = await project(
    context,
    program([tool("fs_read", { path: "../journal.jsonl" })]),
  ).run();
  expect([code, stderr]).toEqual([1, expect.stringContaining("../journal.jsonl is outside the workspace")]);
});

describe("with no sandbox", () => {
  test("a workflow that names the shell stops before its first call, and says what to install", async (context) => {
    const folder = project(context, asking(["shell_run"]));
    const { code, stderr, requests } = await folder.run(undefined, { env: NO_PROGRAMS });
    expect([code, requests, existsSync(folder.path(".spexc"))]).toEqual([1, [], false]);
    expect(stderr).toMatch(
      /shell_run cannot work: there is no sandbox: .*bubblewrap.*no Docker engine answers.*--sandbox none/,
    );
  });

  test("an unrestricted one runs without such tools, and says so", async (context) => {
    const call = { name: "shell_run", arguments: { text: "touch escaped" } };
    const folder = project(context, asking(undefined));
    const { code, stderr, requests, runDir } = await folder.run(
      (_, index) => (index === 0 ? { call } : "done"),
      { env: NO_PROGRAMS },
    );
    expect(code).toBe(0);
    expect(offeredIn(requests[0])).toContain("fs_write");
    expect(offeredIn(requests[0]).filter((name) => /shell|python|term_/.test(name))).toEqual([]);
    expect(stderr).toMatch(/Running without shell_run, .*execute_python_code.*: there is no sandbox/);
    expect(readdirSync(folder.path(`${runDir}/workspace`))).toEqual(["outputs"]);
  });

  test("--sandbox none runs on the host, without the keys", async (context) => {
    const folder = project(context, { "host.txt": "host" });
    folder.write(
      "workflow.yaml",
      shell(`cat ${folder.path("host.txt")}; printenv OPENAI_API_KEY; pwd`)["workflow.yaml"],
    );
    const { result } = await folder.run(undefined, { args: ["--sandbox", "none"] });
    expect(result.output).toBe("host/workspace\n");
  });
});

test.for(["--mount", "--workspace-dir"])(
  "%s shows the project, but not its keys and journals",
  async (flag, context) => {
    needs(context, "bwrap");
    const place = flag === "--mount" ? "project" : ".";
    const args =
      flag === "--mount" ? [flag, ".:project"] : [flag, ".", "--run-dir", project(context).path("run")];
    const steps = [
      tool("shell_run", { text: `cd ${place}; cat data.txt .env; find .spexc -type f` }, "ran"),
      tool(
        "search_dir",
        { directory: place, query: "^KEY=|session", regex: true, file_pattern: "*.{env,jsonl}" },
        "found",
      ),
      { return: "{{ran.output}}|{{found.result}}" },
    ];
    const { result, stderr } = await project(context, {
      ...program(steps),
      "data.txt": "data",
      ".env": "KEY=secret",
      ".spexc/runs/old/journal.jsonl": "session",
    }).run(undefined, { args });
    expect(result, stderr).toBe("data|No line matches ^KEY=|session");
  },
);

test("a workspace's keys are not copied into the run, where a replay would show them", async (context) => {
  const steps = [
    tool("fs_write", { path: "b", content: "B" }),
    tool("fs_list", { path: "." }, "seen"),
    { return: "seen" },
  ];
  const run = await runner(context, steps, {}, { ".env": "KEY=secret", "a.txt": "A" });
  const runDir = project(context).path("run");
  await run.start(["--workspace-dir", "."], { runDir });
  const { result, stderr } = await run.start(["--replay", runDir, "--replay-steps", "0"], {
    runDir: "again",
  });
  const names = result?.entries.map(({ name }) => name);
  expect(names, stderr).toContain("a.txt");
  expect(names).not.toContain(".env");
});

test("a resumed run keeps its mounts, and a replay asks for them", async (context) => {
  const steps = [
    { input: { prompt: "Go?", save_as: "answer" } },
    tool("fs_read", { path: "in" }, "read"),
    { return: "{{read.text}}" },
  ];
  const run = await runner(context, steps, {}, { "a.txt": "A" });
  expect((await run.start(["--mount", "a.txt:in"])).code).toBe(3);
  renameSync(run.path("a.txt"), run.path("b.txt"));
  expect(await run.resume()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/a\.txt no longer exists.*--mount PATH:in/),
  });
  expect((await run.resume(["--mount", "b.txt:in"])).code).toBe(3);
  expect((await run.resume([], { stdin: "yes\n" })).result).toBe("A");
  expect(await run.replay()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/had --mount .*b\.txt:in\. Pass it again/),
  });
  expect((await run.replay(["--offline"])).result).toBe("A");
});

test("a mount or workspace that tools could swap for a link is refused", async (context) => {
  const run = await runner(context, [tool("fs_list", { path: "." })], {}, { "top/sub/a": "A" });
  const cases = {
    "--mount top:rw --mount top/sub": 2,
    "--mount top:rw --workspace-dir top/new": 2,
    "--workspace-dir top --mount top/sub/a": 2,
    "--workspace-dir top --mount top/sub": 0,
    "--mount top --mount top/sub:rw": 0,
    "--mount .:all:rw": 0,
  };
  for (const [index, [flags, expected]] of Object.entries(cases).entries()) {
    const { code, stderr } = await run.start(flags.split(" "), { runDir: `run${index}` });
    expect([code, stderr.includes("could replace it")], flags).toEqual([expected, expected === 2]);
  }
});

test("code_path holds when a model writes null for the folder", async (context) => {
  needs(context, "bwrap");
  const call = { name: "shell_run", arguments: { text: "pwd", cwd: null } };
  const folder = project(context, {
    "workflow.yaml": workflow([{ task: { instruction: "Go" } }], {
      parameters: { code_path: "/tmp" },
      config: { enabled_tools: ["shell_run"] },
    }),
  });
  const { requests } = await folder.run((_, index) => (index === 0 ? { call } : "done"));
  expect(requests[1].messages.at(-1).content).toContain('"output": "/tmp');
});

test("a missing mount is wrong usage", async (context) => {
  const { code, stderr } = await project(context, shell("true")).run(undefined, {
    args: ["--mount", "none"],
  });
  expect([code, stderr]).toEqual([2, 'error: --mount: there is no file or folder "none"\n']);
});

describe("config.sandbox", () => {
  test("an image chooses Docker, and the limits reach the container", async (context) => {
    const engine = await standIn(context, { images: ["lab:1"] });
    const sandbox = { image: "${IMAGE}", memory: "256m", processes: 50, timeout: "2s" };
    const seen = vi.spyOn(engine.containers, "set");
    const { stderr } = await project(context, shell("sleep 100", { sandbox })).run(undefined, {
      env: { ...engine.env, IMAGE: "lab:1" },
    });
    expect(stderr).toMatch("timed out after 2 s");
    expect(seen.mock.lastCall[1].spec).toMatchObject({
      Image: "lab:1",
      HostConfig: { Memory: 256 * 2 ** 20, PidsLimit: 50 },
    });
    expect(engine.containers.size).toBe(0);
  });

  test("a pull that fails midway stops the run before its first call", async (context) => {
    const engine = await standIn(context, { pull: [{ status: "Downloading" }, { error: "no space left" }] });
    const folder = project(context, shell("true", { sandbox: { image: "lab:1" } }));
    const { stderr } = await folder.run(undefined, { env: engine.env });
    expect(stderr).toMatch("the image lab:1 cannot be pulled: no space left");
    expect(existsSync(folder.path(".spexc"))).toBe(false);
  });

  test("a container of the user's is used with its own workspace, and left running", async (context) => {
    const engine = await standIn(context);
    const steps = [
      tool("fs_write", { path: "b", content: "B" }),
      tool("shell_run", { text: "cat a b" }, "ran"),
      { return: "ran" },
    ];
    const folder = project(context, { ...program(steps, { sandbox: { container: "c1" } }), "own/a": "A" });
    const { default: Docker } = await import("dockerode");
    const HostConfig = {
      NetworkMode: "none",
      Mounts: [{ Type: "bind", Source: folder.path("own"), Target: "/workspace" }],
    };
    const container = await new Docker({
      socketPath: engine.env.DOCKER_HOST.slice("unix://".length),
    }).createContainer({ Entrypoint: ["cat"], HostConfig });
    await container.start();
    const { result, stderr } = await folder.run(undefined, { env: engine.env });
    expect(result?.output, stderr).toBe("AB");
    expect([folder.read("own/b"), [...engine.containers.keys()]]).toEqual(["B", ["c1"]]);
  });

  test("wrong settings are found by the checker", async (context) => {
    const sandbox = { imge: "x", memory: 512, processes: 0, timeout: "soon" };
    const { stdout } = await project(context, shell("true", { sandbox })).spexc([
      "check",
      "workflow.yaml",
      "--format",
      "json",
    ]);
    expect(JSON.parse(stdout).diagnostics.map(({ message }) => message)).toEqual([
      "`imge` is not a key of `sandbox`.",
      "`memory` must be a size such as 512m or 2g, but this is `512`.",
      "`processes` must be a whole number from 1 up, but this is `0`.",
      "`timeout` must be whole seconds, or such as 90s, 5m or 1h, but this is `soon`.",
    ]);
  });
});

test.for(["bubblewrap", "docker"])("after kill -9, nothing continues in %s", async (kind, context) => {
  const engine = await standIn(context);
  const folder = project(context, shell(BEAT));
  mkdirSync(folder.path("tmp"));
  const running = folder.node([await folder.build(), "--run-dir", "run", "--sandbox", kind], {
    env: { ...engine.env, TMPDIR: folder.path("tmp") },
  });
  await untilBeating(folder.path("run/workspace"));
  running.child.kill("SIGKILL");
  await running;
  await until(() => engine.containers.size === 0);
  await expectNoBeat(folder.path("run/workspace"));
});

test("a tool that spexc leaves out gets a warning, and the workflow runs without it", async (context) => {
  const folder = project(context, asking(["review_paper", "ka_gat", "fs_read"]));
  const checked = await folder.spexc(["check", "workflow.yaml"]);
  expect([checked.code, checked.stdout + checked.stderr]).toEqual([
    0,
    expect.stringMatching(/tool-left-out.*review_paper.*mcp_servers.*ka_gat/s),
  ]);
  expect(offeredIn((await folder.run()).requests[0])).toEqual(["fs_read"]);
});

test("a bundle holds only the families that its program can use", async (context) => {
  const marks = {
    files: "Relative paths start at",
    shell: "Run a bash command",
    mcp: "tools/call",
    docker: "AttachStdin",
    sandbox: "--unshare-all",
  };
  const held = async (enabled) => {
    const folder = project(context, asking(enabled));
    const text = folder.read(await folder.build());
    return Object.keys(marks).filter((name) => text.includes(marks[name]));
  };
  expect(await held([])).toEqual([]);
  expect(await held(["fs_read"])).toEqual(["files"]);
  expect(await held(["shell_run"])).toEqual(["shell", "docker", "sandbox"]);
});
