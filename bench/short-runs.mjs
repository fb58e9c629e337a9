// An application that makes many runs of one call through the library. It is started as the peers' scripts are.

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { run } from "spexc/runtime/library";
import { FAN_OUT_WIDTH, finish, inParallel, job, prompts } from "./peers/job.mjs";

const { ask } = await import(pathToFileURL(process.env.WORKFLOW).href);
const askInRun = (index) =>
  run(ask, { question: prompts.item(index) }, { runDir: join(job.folder, String(index)) });

finish(await inParallel(job.size, FAN_OUT_WIDTH, askInRun));
