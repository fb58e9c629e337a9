import { hash } from "node:crypto";
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { engineHost } from "../../../runtime/sandbox/docker/config.js";
import { connectEngine, ensureImage } from "../../../runtime/sandbox/docker/engine.js";
import { execute } from "../../../runtime/sandbox/execute.js";
import { openSandbox } from "../../../runtime/sandbox/index.js";
import { settingsOf } from "../../../runtime/sandbox/settings.js";
import { needs } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { standInEngine } from "../../support/stand-in-engine.js";

const contextFile = (name, Host) => ({
  [`.docker/contexts/meta/${hash("sha256", name)}/meta.json`]: JSON.stringify({
    Name: name,
    Endpoints: { docker: { Host } },
  }),
});

test("the engine is found as the `docker` command finds it, and else at a usual socket", (context) => {
  const { dir } = project(context, {
    ".docker/config.json": '{"currentContext": "colima"}',
    ...contextFile("colima", "unix:///colima.sock"),
    ...contextFile("desktop", "npipe:////./pipe/desktop"),
    ...contextFile("far", "ssh://far"),
  });
  const hostWith = (env, ...sockets) => engineHost({ HOME: dir, ...env }, (path) => sockets.includes(path));
  const system = "/var/run/docker.sock";
  expect([
    hostWith({ DOCKER_HOST: "unix:///given.sock" }, "/colima.sock"),
    hostWith({}, "/colima.sock", system),
    hostWith({ DOCKER_CONTEXT: "desktop" }, "/colima.sock"),
    hostWith({ DOCKER_CONTEXT: "far" }, system),
    hostWith({ XDG_RUNTIME_DIR: "/run/user/7" }, "/run/user/7/docker.sock"),
    hostWith({ DOCKER_CONFIG: `${dir}/none` }, "/colima.sock", `${dir}/.colima/default/docker.sock`),
    hostWith({}),
  ]).toEqual([
    "unix:///given.sock",
    "unix:///colima.sock",
    "npipe:////./pipe/desktop",
    `unix://${system}`,
    "unix:///run/user/7/docker.sock",
    `unix://${dir}/.colima/default/docker.sock`,
    undefined,
  ]);
});

test("an image is pulled with what `docker login` stored for its registry, and no other's", async (context) => {
  needs(context, "sh");
  const { env, pulls } = await standInEngine(context);
  const folder = project(context, {
    "config.json": JSON.stringify({
      auths: { "https://index.docker.io/v1/": { auth: btoa("ada:a:b") } },
      credHelpers: { "registry.test:5000": "test", "broken.test": "missing" },
    }),
    "docker-credential-test": `#!/bin/sh\nread registry\necho '{"Username": "<token>", "Secret": "for '$registry'"}'\n`,
  });
  chmodSync(folder.path("docker-credential-test"), 0o755);
  const engine = await connectEngine({ ...env, DOCKER_CONFIG: folder.dir, PATH: folder.dir });
  for (const image of ["acme/tools:1", "registry.test:5000/tools", "other.test/tools", "broken.test/tools"])
    await ensureImage(engine, image, () => {});
  expect(pulls).toEqual([
    { serveraddress: "https://index.docker.io/v1/", username: "ada", password: "a:b" },
    { serveraddress: "registry.test:5000", identitytoken: "for registry.test:5000" },
    undefined,
    undefined,
  ]);
});

test("a command's input ends, and its late output arrives, where a stream cannot be half closed", async (context) => {
  needs(context, "bwrap");
  const { env } = await standInEngine(context, { hasHalfClose: false });
  const workspace = project(context).dir;
  const options = {
    ...settingsOf({}),
    workspace,
    mounts: [],
    secrets: [],
    allowNetwork: false,
    env,
    notify() {},
  };
  const sandbox = await openSandbox("docker", options);
  context.onTestFinished(() => sandbox.close());
  const run = async (script, input) => {
    const { stdout, code } = await execute(sandbox, { argv: ["sh", "-c", script], input, seconds: 300 });
    return [stdout.text.trim(), code];
  };
  expect(await run("cat; sleep 0.1; echo late; exit 3", "")).toEqual(["late", 3]);
  expect(await run("wc -c", "潮".repeat(100_000))).toEqual(["300000", 0]);
  expect(await run("echo unread", "x".repeat(1_000_000))).toEqual(["unread", 0]);
});
