import { createRequire } from "node:module";
import { join } from "node:path";
import colors from "picocolors";
import { messageOf } from "../../../runtime/core/index.js";
import type { Env } from "../../../runtime/files/env.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { findPeer, HOW_TO_GET_SDK, SDK } from "../../../runtime/hosts/temporal/peers.js";
import { PROVIDERS } from "../../../runtime/model/providers.js";
import { workingBubblewrap } from "../../../runtime/sandbox/bubblewrap.js";
import { connectEngine, hasImage, OWN_IMAGE } from "../../../runtime/sandbox/docker/engine.js";
import { FAMILIES } from "../../../runtime/tools/families.js";
import type * as runtimeTools from "../../../runtime/tools/index.js";
import { findLean, HOW_TO_GET_LEAN } from "../../system/lean/find.js";
import { scratchFolder } from "../../system/scratch.js";
import { PACKAGE } from "../../system/package.js";

const require = createRequire(import.meta.url);

interface Finding {
  readonly subject: string;
  readonly isReady: boolean;
  /** What was found, or what is missing and how to get it. It never holds a key. */
  readonly detail: string;
}

/** Every part is optional, so a missing one does not fail the command. */
export default async function doctorCommand({ json }: { json?: boolean }): Promise<void> {
  const env = loadEnv("", "");
  const [bubblewrap, docker, tools] = await Promise.all([
    probe("bubblewrap", () => workingBubblewrap(env["PATH"])),
    dockerFindings(env),
    toolFindings(env),
  ]);
  const lean = finding("Lean", findLean(env)?.lean, `\`spexc verify\` needs it. ${HOW_TO_GET_LEAN}`);
  const findings = [bubblewrap, ...docker, lean, keyFinding(env), ...tools, temporalFinding()];
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  const lineOf = ({ subject, isReady, detail }: Finding): string =>
    `${isReady ? colors.green("ok     ") : colors.yellow("missing")}  ${subject.padEnd(width)}  ${detail}`;
  console.log(json ? JSON.stringify({ findings }) : findings.map(lineOf).join("\n"));
}

function finding(subject: string, found: string | undefined, advice: string = ""): Finding {
  return { subject, isReady: Boolean(found), detail: found || advice };
}

function probe(subject: string, find: () => Promise<string | undefined>, advice?: string): Promise<Finding> {
  return find().then(
    (found) => finding(subject, found, advice),
    (error: unknown) => finding(subject, undefined, messageOf(error)),
  );
}

async function dockerFindings(env: Env): Promise<Finding[]> {
  const docker = connectEngine(env).then((connection) => connection.docker);
  const engine = await probe("Docker", async () => `version ${(await (await docker).version()).Version}`);
  if (!engine.isReady) return [engine];
  const source = join(PACKAGE, "dist/runtime/sandbox");
  const advice = `without it, Docker has Python but no browser (docker build -t ${OWN_IMAGE} "${source}")`;
  const findImage = async (): Promise<string> => ((await hasImage(await docker, OWN_IMAGE)) ? OWN_IMAGE : "");
  return [engine, await probe("Docker image", findImage, advice)];
}

function temporalFinding(): Finding {
  const found = SDK.every((name) => findPeer(name) !== undefined) ? SDK.join(", ") : undefined;
  return finding("Temporal SDK", found, `\`spexc worker\` and \`--temporal\` need it. ${HOW_TO_GET_SDK}`);
}

function keyFinding(env: Env): Finding {
  const keys = PROVIDERS.filter(({ isSelfHosted }) => !isSelfHosted).map(({ variables, keyAliases = [] }) =>
    [...variables, ...keyAliases].map((name) => `${name}_API_KEY`),
  );
  const set = keys.flat().filter((name) => env[name]?.trim());
  const advice = `none is set, so only a local server can answer (export one of ${keys.map(([first]) => first).join(", ")}, or put it in .env)`;
  return finding("model keys", set.join(", "), advice);
}

/** Asks the toolbox itself, as a run would. Families that lack the same thing share a line. */
async function toolFindings(env: Env): Promise<Finding[]> {
  const { openToolbox }: typeof runtimeTools = require("spexc/runtime/tools");
  const toolbox = openToolbox({
    workspace: scratchFolder("doctor"),
    env,
    allowNetwork: false,
    notify: (message) => console.error(message),
  });
  try {
    const missing = await toolbox.missingAmong(Object.values(FAMILIES).flatMap(({ tools }) => tools));
    const lacking = new Set(missing.flatMap(([, names]) => names));
    const ready = Object.entries(FAMILIES).filter(
      ([, { tools }]) => !tools.some((name) => lacking.has(name)),
    );
    return [
      finding("tools", ready.map(([family]) => family).join(", ")),
      ...missing.map(([reason, names]) => finding("tools", undefined, `${briefly(names)}: ${reason}`)),
    ];
  } finally {
    await toolbox.close();
  }
}

/** A whole family is listed by the family's name. */
function briefly(names: readonly string[]): string {
  return Object.entries(FAMILIES)
    .flatMap(([family, { tools }]) => {
      const own = tools.filter((name) => names.includes(name));
      return own.length === tools.length ? [family] : own;
    })
    .join(", ");
}
