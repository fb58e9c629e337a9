// Docker's API as a real engine serves it, as far as that goes without starting a container.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import {
  containerSpec,
  OWNER,
  removeAbandoned,
  reportDroppedLimits,
  workspaceOf,
} from "../../../runtime/sandbox/docker/container.js";
import { connectEngine, ensureImage } from "../../../runtime/sandbox/docker/engine.js";
import { makeMountPoints, parseMounts } from "../../../runtime/sandbox/mounts.js";
import { settingsOf } from "../../../runtime/sandbox/settings.js";
import { needs } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { removeScratch } from "../../support/scratch.js";
import { eventually, until } from "../../support/waiting.js";

const IMAGE = "localhost/spexc-empty:1";
const home = mkdtempSync(join(tmpdir(), "spexc-podman-"));
const env = { DOCKER_HOST: `unix://${home}/engine.sock` };
let service;
let started;
let engine;

async function start(context) {
  const storage = [
    "--root",
    `${home}/root`,
    "--runroot",
    `${home}/run`,
    "--tmpdir",
    `${home}/tmp`,
    "--storage-driver",
    "vfs",
  ];
  service = spawn(
    "podman",
    [...storage, "--events-backend", "none", "system", "service", "--time", "900", env.DOCKER_HOST],
    { stdio: "ignore", detached: true },
  );
  await until(() => existsSync(`${home}/engine.sock`));
  engine = await eventually(() => connectEngine(env));
  // The image holds one empty folder, so no engine can start it, and nothing is pulled.
  // An engine without root may have no user but root to give it to.
  const archive = project(context, { "empty/.keep": "" });
  spawnSync("tar", ["--owner=0", "--group=0", "-cf", "image.tar", "empty"], { cwd: archive.dir });
  await once((await engine.docker.importImage(archive.path("image.tar"), { repo: IMAGE })).resume(), "end");
}

beforeEach(async (context) => {
  needs(context, "podman");
  await (started ??= start(context));
});

afterAll(async () => {
  // Without root, the service is a child of the process that was started.
  if (service?.exitCode === null) process.kill(-service.pid, "SIGKILL");
  // It then also leaves a process that holds its namespaces, and layers that are read-only.
  const pause = `${home}/tmp/pause.pid`;
  if (existsSync(pause)) process.kill(Number(readFileSync(pause, "utf8")), "SIGKILL");
  spawnSync("chmod", ["-R", "u+rwX", home]);
  await removeScratch(home);
});

async function create(context, change = (spec) => spec, rest = {}) {
  const folder = project(context, { "data/.env": "KEY", "data/.spexc/journal.jsonl": "" });
  const options = {
    ...settingsOf({ memory: "256m", processes: 64 }),
    workspace: folder.path("workspace"),
    mounts: parseMounts([folder.path("data")]),
    secrets: ["data/.env", "data/.spexc"].map(folder.path),
    allowNetwork: false,
    ...rest,
  };
  makeMountPoints(folder.path("workspace"), options.mounts);
  const container = await engine.docker.createContainer(change(containerSpec(engine, IMAGE, options)));
  context.onTestFinished(() => container.remove({ force: true }).catch(() => {}));
  return { container, folder, options };
}

const containerIds = async () => (await engine.docker.listContainers({ all: true })).map(({ Id }) => Id);

test("the engine accepts the container, and records its confinement", async (context) => {
  const { container, folder } = await create(context);
  const { Config, HostConfig, Mounts } = await container.inspect();
  expect(HostConfig).toMatchObject({
    AutoRemove: true,
    ReadonlyRootfs: true,
    NetworkMode: "none",
    Privileged: false,
    SecurityOpt: ["no-new-privileges"],
    CapAdd: [],
    CapDrop: expect.arrayContaining(
      ["CHOWN", "DAC_OVERRIDE", "SETUID"].map((name) => expect.stringContaining(name)),
    ),

    Tmpfs: {
      "/tmp": expect.stringMatching(/\brw\b/),
      "/workspace/data/.spexc": expect.stringMatching(/\bro\b/),
    },
  });
  expect(
    Object.fromEntries(Mounts.map(({ Destination, Source, RW }) => [Destination, [Source, RW]])),
  ).toEqual({
    "/workspace": [folder.path("workspace"), true],
    "/workspace/data": [folder.path("data"), false],
    "/workspace/data/.env": ["/dev/null", false],
  });
  expect(Config).toMatchObject({ OpenStdin: true, Hostname: "sandbox", WorkingDir: "/workspace" });
});

test("the engine records the container's limits", async (context) => {
  if (process.getuid() !== 0) context.skip("an engine without root may have no cgroup to set them in");
  const { container } = await create(context);
  expect((await container.inspect()).HostConfig).toMatchObject({ Memory: 256 * 2 ** 20, PidsLimit: 64 });
  await reportDroppedLimits(container, expect.unreachable);
});

test("a limit that the engine has not recorded is reported", async (context) => {
  const { container } = await create(context, (spec) => ({
    ...spec,
    HostConfig: { ...spec.HostConfig, Memory: 0, MemorySwap: 0 },
  }));
  const notify = vi.fn<(message: string) => void>();
  await reportDroppedLimits(container, notify);
  expect(notify.mock.calls).toEqual([[expect.stringContaining("cannot limit the sandbox's memory")]]);
});

test("a container that a crash left is removed, and no other", async (context) => {
  const ownedBy = async (owner) =>
    (await create(context, (spec) => ({ ...spec, Labels: owner ? { [OWNER]: owner } : {} }))).container.id;
  const { pid: ended } = spawnSync("true");
  await ownedBy(`${hostname()}:${ended}`);
  const kept = [
    await ownedBy(`${hostname()}:${process.pid}`),
    await ownedBy(`elsewhere:${ended}`),
    await ownedBy(undefined),
  ];
  await removeAbandoned(engine.docker);
  expect(new Set(await containerIds())).toEqual(new Set(kept));
});

test("an image that is there is not pulled, and ours never is", async () => {
  const notify = vi.fn<(message: string) => void>();
  expect(await ensureImage(engine, IMAGE, notify)).toBe(IMAGE);
  await expect(ensureImage(engine, "spexc-sandbox", notify)).rejects.toThrow("is not built");
  expect(notify).not.toHaveBeenCalled();
});

test("a container of the user's is refused if it is missing, open to the network, stopped or without a workspace", async (context) => {
  const refusalOf = async (change, rest) => {
    const { container, options } = await create(context, change, { mounts: [], ...rest });
    return workspaceOf(container, { ...options, allowNetwork: false }).catch(({ message }) => message);
  };
  await expect(workspaceOf(engine.docker.getContainer("none"), {})).rejects.toThrow(
    "the container none does not exist",
  );
  expect(await refusalOf(undefined, { allowNetwork: true })).toMatch("can reach the network");
  expect(await refusalOf(undefined, { workspace: undefined })).toMatch("has no workspace");
  expect(await refusalOf(undefined, {})).toMatch("is not running");
});

test("a container that cannot start stops a bundle before its first call, and is removed", async (context) => {
  const config = { enabled_tools: ["shell_run"], sandbox: { image: IMAGE } };
  const folder = project(context, {
    "workflow.yaml": workflow([{ task: { instruction: "Go" } }], { config }),
  });
  const { code, stderr, requests } = await folder.run(undefined, { env });
  expect([code, requests]).toEqual([1, []]);
  expect(stderr).toMatch(`shell_run cannot work: Docker cannot start a container of ${IMAGE}`);
  await eventually(async () => expect(await containerIds()).toEqual([]));
});
