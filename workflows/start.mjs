// `npm start`: runs the quickstart on the user's model if there is a key for one, and otherwise on scripted replies.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { MODEL_FOR_KEY } from "spexc/runtime";

if (existsSync(".env")) process.loadEnvFile();
const given = process.argv.slice(2);
const [variable, usual] = Object.entries(MODEL_FOR_KEY).find(([name]) => process.env[name]) ?? [];
const isChosen = given.some((flag) => /^--(model|replies)\b/.test(flag));
if (!isChosen)
  console.error(
    variable
      ? `${variable} is set, so this runs on ${usual}.`
      : "No model key is set, such as OPENAI_API_KEY.",
  );

const flags = isChosen ? [] : usual ? ["--model", usual] : ["--replies", "workflows/quickstart.replies.yaml"];
const { status } = spawnSync(
  process.execPath,
  ["dist/compiler/spexc.cjs", "run", "workflows/quickstart.yaml", ...flags, ...given],
  { stdio: "inherit" },
);
process.exitCode = status ?? 1;
