import type { Model } from "../../model/model.js";
import { scriptedModel } from "../../model/scripted.js";
import { servedModel } from "../../model/served.js";
import type { Bundle } from "./bundle.js";
import { readMapFile } from "./data-file.js";
import type { Env } from "./environment.js";
import type { Flags } from "./flags.js";
import type { Progress } from "./progress.js";

/** The model that the command line asks for. */
export async function openModel(_bundle: Bundle, flags: Flags, env: Env, progress: Progress): Promise<Model> {
  if (flags.replies === undefined) return servedModel(env);
  progress.say(`Using the scripted replies in ${flags.replies}. No model is called.`);
  return scriptedModel(await readMapFile(flags.replies));
}
