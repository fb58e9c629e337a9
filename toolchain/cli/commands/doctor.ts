import { createRequire } from "node:module";
import { dirname, join } from "node:path";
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

const require = createRequire(import.meta.url);

interface Finding {
  readonly subject: string;
  readonly isReady: boolean;
  /** What was found, or what is missing and how to get it. It never holds a key. */
  readonly detail: string;
}

/** Every part is optional, so a missing one is no failure of the command. */
export async function doctorCommand({ json }: { json?: boolean }): Promise<void> {
  const env = loadEnv("", "");
  const [bubblewrap, docker, tools] = await Promise.all([
    finding("bubblewrap", () => workingBubblewrap(env["PATH"])),
    dockerFindings(env),
    toolFindings(env),
  ]);
  const lean = findLean(env)?.lean;
  const findings = [
    bubblewrap,
    ...docker,
    {
      subject: "Lean",
      isReady: lean !== undefined,
      detail: lean ?? `\`spexc verify\` needs it. ${HOW_TO_GET_LEAN}`,
    },
    keyFinding(env),
    ...tools,
    temporalFinding(),
  ];
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  const lineOf = ({ subject, isReady, detail }: Finding): string =>
    `${isReady ? colors.green("ok     ") : colors.yellow("missing")}  ${subject.padEnd(width)}  ${detail}`;
  console.log(json ? JSON.stringify({ findings }) : findings.map(lineOf).join("\n"));
}

async function finding(subject: string, probe: () => Promise<string>): Promise<Finding> {
  try {
    return { subject, isReady: true, detail: await probe() };
  } catch (error) {
    return { subject, isReady: false, detail: messageOf(error) };
  }
}

async function dockerFindings(env: Env): Promise<Finding[]> {
  const connecting = connectEngine(env);
  const engine = await finding(
    "Docker",
    async () => `version ${(await (await connecting).docker.version()).Version}`,
  );
  if (!engine.isReady) return [engine];
  const image = await finding("Docker image", async () => {
    if (await hasImage((await connecting).docker, OWN_IMAGE)) return OWN_IMAGE;
    const home = dirname(require.resolve("spexc/package.json"));
    throw new Error(
      `without it, Docker has Python but no browser (docker build -t ${OWN_IMAGE} "${join(home, "dist", "runtime", "sandbox")}")`,
    );
  });
  return [engine, image];
}

function temporalFinding(): Finding {
  const missing = SDK.filter((name) => findPeer(name) === undefined);
  const advice = `\`spexc worker\` and \`--temporal\` need it. ${HOW_TO_GET_SDK}`;
  return {
    subject: "Temporal SDK",
    isReady: missing.length === 0,
    detail: missing.length > 0 ? advice : SDK.join(", "),
  };
}

function keyFinding(env: Env): Finding {
  const keys = PROVIDERS.filter(({ isSelfHosted }) => !isSelfHosted).map(({ variables, keyAliases = [] }) =>
    [...variables, ...keyAliases].map((name) => `${name}_API_KEY`),
  );
  const set = keys.flat().filter((name) => env[name]?.trim());
  const advice = `none is set, so only a local server can answer (export one of ${keys.map(([first]) => first).join(", ")}, or put it in .env)`;
  return { subject: "model keys", isReady: set.length > 0, detail: set.join(", ") || advice };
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
      { subject: "tools", isReady: true, detail: ready.map(([family]) => family).join(", ") },
      ...missing.map(([reason, names]) => ({
        subject: "tools",
        isReady: false,
        detail: `${briefly(names)}: ${reason}`,
      })),
    ];
  } finally {
    await toolbox.close();
  }
}

/** A whole family goes by its name. */
function briefly(names: readonly string[]): string {
  return Object.entries(FAMILIES)
    .flatMap(([family, { tools }]) => {
      const own = tools.filter((name) => names.includes(name));
      return own.length === tools.length ? [family] : own;
    })
    .join(", ");
}
