import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import debug from "debug";
import Docker from "dockerode";
import { mapIn, messageOf, show } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { credentialsFor, engineHost, isDesktopForLinux } from "./config.js";

/** What the Dockerfile of this package is built as. */
export const OWN_IMAGE = "spexc-sandbox";
/** It has bash and Python, and needs no build. */
const PUBLIC_IMAGE = "python:3.13-slim";
const ANSWER_MS = 5000;

// Under `DEBUG=*`, dockerode would print each request, with the registry's credentials.
debug.log = (): void => {};

export interface Engine {
  readonly docker: Docker;
  readonly isRootless: boolean;
  readonly env: Env;
}

export async function connectEngine(env: Env): Promise<Engine> {
  const host = engineHost(env);
  try {
    const docker = new Docker(addressOf(host));
    const { SecurityOptions = [] }: { SecurityOptions?: string[] } = await new Docker({
      ...addressOf(host),
      timeout: ANSWER_MS,
    }).info();
    return { docker, isRootless: SecurityOptions.includes("name=rootless") || isDesktopForLinux(host), env };
  } catch (error) {
    throw new Error(
      `no Docker engine answers: ${messageOf(error)} (install and start Docker, or set DOCKER_HOST)`,
      { cause: error },
    );
  }
}

function addressOf(host: string | undefined): Docker.DockerOptions {
  if (!host) return {};
  const [, socketPath] = /^(?:unix|npipe):\/\/(.+)/.exec(host) ?? [];
  if (socketPath) return { socketPath, host: undefined };
  const { protocol, hostname, port } = new URL(host.includes("//") ? host : `tcp://${host}`);
  if (protocol === "ssh:") throw new Error("an engine on another machine cannot see the workspace");
  return { host: hostname, port };
}

/** The image to run, pulled if the engine lacks it. */
export async function ensureImage(
  { docker, env }: Engine,
  named: string | undefined,
  notify: (message: string) => void,
): Promise<string> {
  const image = named ?? ((await hasImage(docker, OWN_IMAGE)) ? OWN_IMAGE : PUBLIC_IMAGE);
  if (await hasImage(docker, image)) return image;
  // Anyone could publish an image under the name of ours.
  if (image.split(":")[0] === OWN_IMAGE)
    throw new Error(`the image ${image} is not built (\`spexc doctor\` gives the command)`);
  notify(`Pulling the image ${image}`);
  try {
    const input = await docker.pull(image, { authconfig: credentialsFor(image, env) });
    // A pull that fails midway still ends as a success, with the error among its records.
    for await (const line of createInterface({ input })) {
      const error = mapIn(line)?.["error"];
      if (error) throw new Error(show(error));
    }
  } catch (error) {
    const advice = /denied|unauthorized|credentials/i.test(messageOf(error))
      ? " (if it is private, run `docker login`)"
      : "";
    throw new Error(`the image ${image} cannot be pulled: ${messageOf(error).trim()}${advice}`, {
      cause: error,
    });
  }
  return image;
}

export async function hasImage(docker: Docker, image: string): Promise<boolean> {
  return (await unlessMissing(docker.getImage(image).inspect())) !== undefined;
}

export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof Error && "statusCode" in error && error.statusCode === 404) return undefined;
    throw error;
  }
}

/** Turns a request into a two-way stream. dockerode leaves one that is refused open, which would keep this process alive. */
export async function hijack(
  request: (options: { hijack: true; stdin: true; abortSignal: AbortSignal }) => Promise<unknown>,
): Promise<Duplex> {
  const controller = new AbortController();
  try {
    const stream = await request({ hijack: true, stdin: true, abortSignal: controller.signal });
    if (!(stream instanceof Duplex)) throw new Error("the engine gave no stream");
    return stream.on("error", () => {});
  } catch (error) {
    controller.abort();
    throw error;
  }
}
