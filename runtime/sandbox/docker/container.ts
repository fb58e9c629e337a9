import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import type { Duplex } from "node:stream";
import type Docker from "dockerode";
import { hasCode, messageOf, WORKSPACE } from "../../core/index.js";
import { layersOf, makeMountPoints } from "../mounts.js";
import type { SandboxOptions } from "../sandbox.js";
import { ensureImage, hijack, unlessMissing, type Engine } from "./engine.js";

/** Holds `host:pid` of the process that made a container. */
export const OWNER = "spexc.owner";

/** The container lives while its standard input is open, so it ends with this process, even after `kill -9`. */
const UNTIL_INPUT_ENDS = ["sh", "-c", "until cat >/dev/null; do :; done"];

export interface RunningContainer {
  readonly container: Docker.Container;
  readonly remove: () => Promise<void>;
}

/** With no `workspace`, the container has an empty one and no mounts. */
export type ContainerOptions = Omit<SandboxOptions, "workspace"> & { readonly workspace?: string };

export async function startContainer(engine: Engine, options: ContainerOptions): Promise<RunningContainer> {
  const { docker } = engine;
  await removeAbandoned(docker);
  const image = await ensureImage(engine, options.image, options.notify);
  if (options.workspace) makeMountPoints(options.workspace, options.mounts);
  if (options.tmp) mkdirSync(options.tmp, { recursive: true, mode: 0o700 });
  const container = await docker.createContainer(containerSpec(engine, image, options));
  let input: Duplex | undefined;
  const remove = async (): Promise<void> => {
    await forceRemove(container);
    input?.destroy();
  };
  try {
    // The container that only looks for programs would say it a second time.
    if (options.workspace) await reportDroppedLimits(container, options.notify);
    input = await hijack((given) => container.attach({ ...given, stream: true, stdout: true }));
    input.resume();
    await container.start();
  } catch (error) {
    await remove();
    throw new Error(`Docker cannot start a container of ${image}: ${messageOf(error).trim()}`, {
      cause: error,
    });
  }
  return { container, remove };
}

/** An engine with no cgroup of its own, as one without root may be, makes the container all the same. */
export async function reportDroppedLimits(
  container: Docker.Container,
  notify: (message: string) => void,
): Promise<void> {
  const { Memory, PidsLimit } = (await container.inspect()).HostConfig;
  const dropped = [...(Memory ? [] : ["memory"]), ...(PidsLimit ? [] : ["processes"])];
  if (dropped.length > 0) notify(`This Docker engine cannot limit the sandbox's ${dropped.join(" or ")}`);
}

export function containerSpec(
  { isRootless }: Engine,
  image: string,
  options: ContainerOptions,
): Docker.ContainerCreateOptions {
  const { workspace, tmp, mounts, secrets, allowNetwork, memoryBytes, processes } = options;
  const { binds, masks } = workspace
    ? layersOf(workspace, mounts, secrets)
    : { binds: [], masks: [{ path: WORKSPACE, isFolder: true }] };
  const hiddenFiles = masks
    .filter(({ isFolder }) => !isFolder)
    .map(({ path }) => ({ source: "/dev/null", path, isWritable: false }));
  return {
    Image: image,
    Entrypoint: UNTIL_INPUT_ENDS,
    Cmd: [],
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    // Files must belong to the user. Under a rootless engine, the container's root is that user.
    User: isRootless ? "0:0" : `${process.getuid?.() ?? 1000}:${process.getgid?.() ?? 1000}`,
    Env: ["HOME=/tmp"],
    Hostname: "sandbox",
    WorkingDir: WORKSPACE,
    Labels: { [OWNER]: `${hostname()}:${process.pid}` },
    HostConfig: {
      AutoRemove: true,
      ReadonlyRootfs: true,
      CapDrop: ["ALL"],
      SecurityOpt: ["no-new-privileges"],
      NetworkMode: allowNetwork ? "bridge" : "none",
      Memory: memoryBytes,
      MemorySwap: memoryBytes,
      PidsLimit: processes,
      Mounts: [
        ...binds,
        ...hiddenFiles,
        ...(tmp ? [{ source: tmp, path: "/tmp", isWritable: true }] : []),
      ].map(({ source, path, isWritable }) => ({
        Type: "bind",
        Source: source,
        Target: path,
        ReadOnly: !isWritable,
      })),
      Tmpfs: Object.fromEntries([
        ...(tmp ? [] : [["/tmp", "rw,exec,nosuid,nodev,mode=1777"]]),
        ...masks.filter(({ isFolder }) => isFolder).map(({ path }) => [path, "ro"]),
      ]),
    },
  };
}

/** A crash between making a container and starting it leaves one that nothing else would remove. */
export async function removeAbandoned(docker: Docker): Promise<void> {
  const containers = await docker.listContainers({ all: true, filters: { label: [OWNER] } });
  for (const { Id, Labels, State } of containers) {
    const [host, pid] = Labels[OWNER]?.split(":") ?? [];
    if (State !== "running" && host === hostname() && !isAlive(Number(pid)))
      await forceRemove(docker.getContainer(Id));
  }
}

/** A failure is ignored, since the engine may be removing the container already. */
async function forceRemove(container: Docker.Container): Promise<void> {
  await container.remove({ force: true, v: true }).catch(() => {});
}

/** The host folder that a running container of the user's has at `/workspace`, which file tools then work on. */
export async function workspaceOf(
  container: Docker.Container,
  { allowNetwork, mounts }: SandboxOptions,
): Promise<string> {
  const subject = `the container ${container.id}`;
  const found = await unlessMissing(container.inspect());
  if (!found) throw new Error(`${subject} does not exist`);
  if (mounts.length > 0) throw new Error(`--mount cannot add to ${subject}, which exists already`);
  const folder = found.Mounts.find(({ Type, Destination }) => Type === "bind" && Destination === WORKSPACE);
  if (!folder) throw new Error(`${subject} has no workspace (start it with -v FOLDER:${WORKSPACE})`);
  if (found.HostConfig.NetworkMode !== "none" && !allowNetwork)
    throw new Error(
      `${subject} can reach the network (start it with --network none, or pass --allow-network)`,
    );
  if (!found.State.Running) throw new Error(`${subject} is not running (docker start ${container.id})`);
  return folder.Source;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}
