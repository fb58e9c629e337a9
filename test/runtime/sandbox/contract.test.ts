// What every sandbox promises. Docker's part meets a live engine where SPEXC_TEST_DOCKER_HOST names one.

import { existsSync, statSync } from "node:fs";
import { homedir, networkInterfaces } from "node:os";
import { createInterface } from "node:readline";
import { describe, expect, test, vi } from "vitest";
import { execute } from "../../../runtime/sandbox/execute.js";
import { openSandbox } from "../../../runtime/sandbox/index.js";
import { parseMounts } from "../../../runtime/sandbox/mounts.js";
import { withExtraPipes } from "../../../runtime/sandbox/sandbox.js";
import { settingsOf } from "../../../runtime/sandbox/settings.js";
import { BEAT, expectNoBeat, untilBeating } from "../../support/beat.js";
import { HOUR, runOutOfTime } from "../../support/long-timers.mjs";
import { needs, NO_ENGINE } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { site } from "../../support/services.js";
import { standInEngine } from "../../support/stand-in-engine.js";
import { until } from "../../support/waiting.js";

const SUBJECTS = {
  bubblewrap: async (context) => (needs(context, "bwrap"), { kind: "bubblewrap", env: NO_ENGINE }),
  async "docker, on a stand-in engine"(context) {
    needs(context, "bwrap");
    const engine = await standInEngine(context);
    return { kind: "docker", env: engine.env };
  },
  async "docker, on a live engine"({ skip }) {
    const DOCKER_HOST = process.env.SPEXC_TEST_DOCKER_HOST;
    if (!DOCKER_HOST) skip("SPEXC_TEST_DOCKER_HOST names no engine");
    return { kind: "docker", env: { DOCKER_HOST } };
  },
  none: async () => ({ kind: "none", env: NO_ENGINE }),
};

describe.for(Object.keys(SUBJECTS))("%s", (subject) => {
  const isConfined = subject !== "none";
  const isLive = subject.includes("live");

  async function open(
    context,
    { files = {}, mounts = [], secrets = [], config = {}, allowNetwork = false } = {},
  ) {
    const { kind, env } = await SUBJECTS[subject](context);
    const folder = project(context, {
      "run/workspace/given.txt": "given",
      "run/journal.jsonl": "JOURNAL",
      ...files,
    });
    const sandbox = await openSandbox(kind, {
      ...settingsOf(config),
      workspace: folder.path("run/workspace"),
      mounts: parseMounts(mounts.map(folder.path)),
      secrets: secrets.map(folder.path),
      allowNetwork,
      env: { PATH: process.env.PATH, OPENAI_API_KEY: "the-test-key", ...env },
      notify() {},
    });
    context.onTestFinished(() => sandbox.close());
    const sh = async (script, rest = {}) => {
      const { stdout, stderr, ...outcome } = await execute(sandbox, {
        argv: ["bash", "-c", script],
        seconds: 300,
        ...rest,
      });
      return { stdout: stdout.text, stderr: stderr.text, ...outcome };
    };
    return { sandbox, folder, sh, workspace: folder.path("run/workspace") };
  }

  const TREE = `${BEAT} & (env -i PATH=$PATH ${BEAT} &); ${isConfined ? `setsid ${BEAT} &` : ""} until [ -s beat ]; do sleep 0.02; done`;

  test("gives the two outputs and the exit code, and passes input, arguments and variables as they are", async (context) => {
    const { sh } = await open(context);
    const argv = ["sh", "-c", 'cat; printf "%s|%s" "$1" "$A" >&2; exit 7', "sh", "a 'b' $HOME"];
    const input = "é😀\n".repeat(15_000);
    expect(await sh("", { argv, input, env: { A: "x=y" } })).toMatchObject({
      stdout: input,
      stderr: "a 'b' $HOME|x=y",
      code: 7,
    });
    expect((await sh("kill -9 $$")).code).toBe(137);
    expect((await sh("", { argv: ["no-such-program"] })).code).toBe(127);
  });

  test("shares the workspace with the host, whose user owns what is written", async (context) => {
    const { sh, folder } = await open(context);
    await sh("mkdir sub && cp /workspace/given.txt sub/copy.txt");
    expect((await sh("cat copy.txt", { cwd: "sub" })).stdout).toBe("given");
    expect(statSync(folder.path("run/workspace/sub/copy.txt")).uid).toBe(process.getuid());
  });

  test("knows which programs it has", async (context) => {
    const { sandbox } = await open(context);
    expect(await sandbox.which("bash")).toMatch(/^\/.*bash$/);
    expect(await sandbox.which("no-such-program")).toBeUndefined();
  });

  test("keeps the two ends of a flood of output", async (context) => {
    const { sh } = await open(context);
    const { stdout } = await sh("echo first; yes | head -c 30000000; echo last", {
      clip: { limit: 100, head: 6, tail: 5 },
    });
    expect(stdout).toBe("first\n\n[30000000 characters left out]\nlast\n");
  });

  test("kills the whole process tree when time is up", async (context) => {
    const { sh, workspace } = await open(context);
    const running = sh(`trap '' TERM; echo begun; ${TREE}; touch grown; sleep 1000`, { seconds: HOUR });
    await until(() => existsSync(`${workspace}/grown`));
    runOutOfTime();
    expect(await running).toMatchObject({
      hasTimedOut: true,
      stdout: "begun\n",
    });
    await expectNoBeat(workspace);
    expect((await sh("echo again")).stdout).toBe("again\n");
  });

  test("ends what a command leaves behind, and no other command", async (context) => {
    const { sh, workspace } = await open(context);
    const other = sh("until [ -e go ]; do sleep 0.05; done; echo alive");
    expect(await sh(TREE)).toMatchObject({ code: 0, hasTimedOut: false });
    await expectNoBeat(workspace);
    await sh("touch go");
    expect((await other).stdout).toBe("alive\n");
  });

  test.for(["abort", "close"])("kills the tree on %s", async (how, context) => {
    const { sandbox, sh, workspace } = await open(context);
    const controller = new AbortController();
    const running = sh(`${TREE}; sleep 1000`, { signal: controller.signal }).catch((error) => error.name);
    await untilBeating(workspace);
    if (how === "abort") controller.abort();
    else await sandbox.close();
    expect(await running).toEqual(how === "abort" ? "AbortError" : expect.objectContaining({ code: 137 }));
    await expectNoBeat(workspace);
  });

  test("talks to a long-lived process over extra pipes", async (context) => {
    const { sandbox } = await open(context);
    const child = await sandbox.start({
      argv: withExtraPipes(["sh", "-c", 'echo noise; while read line <&3; do echo "<$line>" >&4; done']),
    });
    child.stderr.resume();
    const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    for (const word of ["one", "two"]) {
      child.stdin.write(`${word}\n`);
      expect((await replies.next()).value).toBe(`<${word}>`);
    }
    await child.kill();
    expect(await child.exited).toBe(137);
  });

  test("passes no key inside", async (context) => {
    vi.stubEnv("SPEXC_TEST_KEY", "the-test-key");
    context.onTestFinished(() => void vi.unstubAllEnvs());
    const { sh } = await open(context);
    const { stdout } = await sh(isConfined ? "env; cat /proc/[0-9]*/environ" : "env");
    expect(stdout).toContain("LANG=C.UTF-8");
    expect(stdout).not.toContain("the-test-key");
  });

  test("shows a mounted folder and a mounted file", async (context) => {
    const { sh, folder } = await open(context, {
      files: { "data/a": "A", "b.txt": "B", "out/.keep": "" },
      mounts: ["data", "b.txt:other", "out:rw"],
    });
    expect((await sh("cat data/a other | tee out/both")).stdout).toBe("AB");
    expect(folder.read("out/both")).toBe("AB");
  });

  describe.runIf(isConfined)("confines:", () => {
    test("the journal, the project and the home folder are out of sight", async (context) => {
      const { sh, folder } = await open(context, { files: { ".env": "KEY" } });
      const paths = [
        folder.path(".env"),
        folder.path("run/journal.jsonl"),
        "../journal.jsonl",
        `/proc/1/root${folder.path(".env")}`,
      ];
      const { stdout } = await sh(
        `ln -s ${folder.dir} link; cat given.txt link/.env ${paths.join(" ")}; ls -A ${homedir()}`,
      );
      expect(stdout).toBe("given");
    });

    test("only the workspace and a /tmp of its own are writable", async (context) => {
      const { sh, folder } = await open(context);
      const { stdout } = await sh(
        `for place in / /usr /etc ${subject === "bubblewrap" ? "/dev" : ""} /workspace /tmp; do [ -w $place ] && echo $place; done`,
      );
      expect(stdout).toBe("/workspace\n/tmp\n");
      await sh(
        `mkdir -p ${folder.dir}; echo lost >${folder.path("run/journal.jsonl")}; echo lost >${folder.path("new")}; echo kept >/tmp/note`,
      );
      expect([folder.read("run/journal.jsonl"), existsSync(folder.path("new"))]).toEqual(["JOURNAL", false]);
      expect((await sh("cat /tmp/note")).stdout).toBe("kept\n");
    });

    test("a mount is read-only unless asked", async (context) => {
      const { sh, folder } = await open(context, { files: { "data/a": "A" }, mounts: ["data"] });
      expect((await sh("echo B >data/a; rm -rf data; mv data moved; cat data/a")).stdout).toBe("A");
      expect(folder.read("data/a")).toBe("A");
    });

    test("keys and journals inside a mount stay hidden", async (context) => {
      const files = {
        "repo/.env": "KEY",
        "repo/app/.spexc/journal.jsonl": "JOURNAL",
        "repo/app/main.py": "code",
      };
      const { sh } = await open(context, {
        files,
        mounts: ["repo:rw"],
        secrets: ["repo/.env", "repo/app/.spexc"],
      });
      await sh("mv repo/app repo/moved; mv repo/.env repo/env");
      expect((await sh("find repo -type f -exec cat {} +")).stdout).toBe("code");
    });

    test.for([false, true])(
      "a server of the host is reached only if the network is allowed: %s",
      async (allowNetwork, context) => {
        const { sh } = await open(context, { allowNetwork });
        // A container has a loopback of its own, and finds the host at the address of the engine's bridge.
        const host = isLive ? networkInterfaces()["docker0"]?.[0].address : "127.0.0.1";
        if (!host) context.skip("the host has no docker0 to listen on");
        const { port } = await site(context, () => ({ body: "reached" }), host);
        const { stdout } = await sh(
          `exec 3<>/dev/tcp/${host}/${port} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3`,
        );
        expect(stdout.includes("reached")).toBe(allowNetwork);
      },
    );

    describe.skipIf(subject.includes("stand-in"))("limits", () => {
      test("memory", async (context) => {
        const { sh } = await open(context, { config: { memory: "128m" } });
        const take = (megabytes) => sh(`python3 -c 'b"x" * (${megabytes} << 20)'`);
        expect([(await take(30)).code === 0, (await take(400)).code === 0]).toEqual([true, false]);
      });

      test("processes", async (context) => {
        if (!isLive && process.getuid() === 0) context.skip("Linux does not count root's processes");
        const { sh } = await open(context, { config: { processes: 30 } });
        const start = (count) =>
          sh(`python3 -c 'import subprocess; [subprocess.Popen(["sleep", "100"]) for _ in range(${count})]'`);
        expect([(await start(10)).code === 0, (await start(60)).code === 0]).toEqual([true, false]);
      });
    });
  });
});
