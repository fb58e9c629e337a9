/** What the `docker` command's own configuration says: where the engine is, and how to sign in to a registry. */

import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type Docker from "dockerode";
import { isMap, lookUp, mapIn, type Value } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { orUndefined } from "../../files/or-undefined.js";

const SYSTEM_SOCKET = "/var/run/docker.sock";
const DESKTOP_SOCKET = ".docker/desktop/docker.sock";
/** Under the home folder: Docker Desktop on macOS and on Linux, and Colima. */
const USER_SOCKETS = [
  ".docker/run/docker.sock",
  DESKTOP_SOCKET,
  ".colima/default/docker.sock",
  ".config/colima/default/docker.sock",
];
const DOCKER_HUB = "https://index.docker.io/v1/";
const HELPER_MS = 30_000;

/** `DOCKER_HOST`, else the current context's engine if it is on this machine, else the first usual socket that exists. */
export function engineHost(env: Env, exists: (path: string) => boolean = existsSync): string | undefined {
  if (env["DOCKER_HOST"]) return env["DOCKER_HOST"];
  const context = env["DOCKER_CONTEXT"] || textAt(readConfig(env, "config.json"), "currentContext");
  const meta = context ? readConfig(env, `contexts/meta/${hash("sha256", context)}/meta.json`) : undefined;
  const host = textAt(meta, "Endpoints", "docker", "Host");
  if (host?.startsWith("npipe://")) return host;
  const socket = [
    ...(host?.startsWith("unix://") ? [host.slice("unix://".length)] : []),
    SYSTEM_SOCKET,
    ...(env["XDG_RUNTIME_DIR"] ? [join(env["XDG_RUNTIME_DIR"], "docker.sock")] : []),
    ...USER_SOCKETS.map((path) => join(homeIn(env), path)),
  ].find(exists);
  return socket && `unix://${socket}`;
}

/** Docker Desktop for Linux maps a container's root to the user, as a rootless engine does. */
export function isDesktopForLinux(host: string | undefined): boolean {
  return host?.endsWith(DESKTOP_SOCKET) ?? false;
}

/** What `docker login` stored for the image's registry. */
export function credentialsFor(image: string, env: Env): Docker.AuthConfig | undefined {
  const named = /^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1];
  const serveraddress = !named || /^(index\.)?docker\.io$/.test(named) ? DOCKER_HUB : named;
  const config = readConfig(env, "config.json");
  const helper = textAt(config, "credHelpers", serveraddress) ?? textAt(config, "credsStore");
  const stored = helper ? askHelper(helper, serveraddress, env) : undefined;
  const written = (key: string): string | undefined =>
    textAt(config, "auths", serveraddress, key) ?? textAt(config, "auths", `https://${serveraddress}`, key);
  const [name, ...rest] = Buffer.from(written("auth") ?? "", "base64")
    .toString()
    .split(":");
  const username = textAt(stored, "Username") ?? name;
  const password = textAt(stored, "Secret") ?? rest.join(":");
  const identitytoken = username === "<token>" ? password : written("identitytoken");
  if (identitytoken) return { serveraddress, identitytoken };
  return username ? { serveraddress, username, password } : undefined;
}

/** A helper that is missing, or that has nothing for the registry, prints no JSON. A public image needs none. */
function askHelper(helper: string, registry: string, env: Env): Value | undefined {
  const options = { input: registry, env, encoding: "utf8", timeout: HELPER_MS } as const;
  return mapIn(spawnSync(`docker-credential-${helper}`, ["get"], options).stdout ?? "");
}

function readConfig(env: Env, name: string): Value | undefined {
  const path = join(env["DOCKER_CONFIG"] || join(homeIn(env), ".docker"), name);
  return orUndefined(() => mapIn(readFileSync(path, "utf8")));
}

function homeIn(env: Env): string {
  return env["HOME"] || homedir();
}

function textAt(whole: Value | undefined, ...keys: string[]): string | undefined {
  const value = keys.reduce((part, key) => (isMap(part) ? lookUp(part, key) : undefined), whole);
  return typeof value === "string" && value !== "" ? value : undefined;
}
