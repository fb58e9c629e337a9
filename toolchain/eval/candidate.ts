import type { CheckedProgram } from "../../compiler/project.js";
import { loadProgram } from "../system/load.js";
import { armsOf } from "./arms.js";
import type { DataItem } from "./data/index.js";
import { evaluate, type Trial } from "./evaluation.js";
import type { Setting } from "./setting.js";

/**
 * Returns a function that scores another version of the setting's workflow, with a trial for each item. It shares the
 * setting's budget and folder, so an item that this version has run is not paid for again.
 */
export async function scorerOf(
  setting: Setting,
  program: CheckedProgram,
): Promise<(items: readonly DataItem[], onTrial?: (trial: Trial) => void) => Promise<Trial[]>> {
  const flags = { ...setting.flags, mode: undefined, model: undefined };
  const version = { ...setting, ...(await loadProgram(program)), analysis: program.analysis, flags };
  const arms = armsOf(version, setting.arms[0]?.overrides ?? {});
  return async (items, onTrial = () => {}) => {
    const data = { ...setting.data, items };
    return (await evaluate({ ...version, formerHash: undefined, arms, data }, onTrial)).flat();
  };
}
