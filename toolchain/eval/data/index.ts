import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Type } from "../../../compiler/3-ir/types.js";
import type { Parameter } from "../../../compiler/3-ir/workflow.js";
import {
  asText,
  messageOf,
  readInputs,
  type Definition,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { inputsIn } from "../../../runtime/hosts/cli/inputs.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import {
  merged,
  readDefaultFiles,
  readFileInputs,
  readFlagInputs,
  type FileInputs,
} from "../../../runtime/hosts/files/index.js";
import { environmentOf } from "../../../runtime/hosts/run/variables.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { kebabCase } from "../../system/run-flags.js";
import { isScorerFile, type EvalFlags } from "../flags.js";
import type { Item, Reader } from "../reader.js";
import { checkScorer } from "../scorers/index.js";
import { COLUMN_FLAGS, columnReader, likelyColumns, pairsIn } from "./columns.js";
import { tableIn } from "./files.js";
import { loadReader, loadScorer } from "./load-reader.js";
import type { DataRow } from "../../../runtime/tables/row.js";

export interface DataItem extends Item {
  readonly id: string;
  readonly place: string;
  /** The data file. */
  readonly path: string;
  readonly row: DataRow;
  readonly sources?: FileInputs["sources"];
}

export interface DataSet {
  readonly items: readonly DataItem[];
  /** How many rows the files have, with those that `--where`, `--limit` or the reader left out. */
  readonly rows: number;
  readonly prediction?: Reader["prediction"];
  /** The files that could reveal the expected answers. */
  readonly answerPaths: readonly string[];
}

interface Subject {
  readonly file: string;
  readonly definition: Definition;
  readonly parameters: readonly Parameter[];
  /** Of the part of the result that is scored. */
  readonly scoredType?: Type;
}

/** Every item is checked here, so that a bad row is found before any call is paid for. */
export async function readDataSet(
  paths: readonly string[],
  { file, definition, parameters, scoredType }: Subject,
  flags: EvalFlags,
  notify: (message: string) => void,
): Promise<DataSet> {
  const readerPath = readerFor(file, flags);
  const reader = readerPath === undefined ? undefined : await loadReader(readerPath);
  const given = await inputsIn({ param: flags.param }, definition);
  const { inputs: written = {}, folder } = flags.fixed ?? {};
  const shared = merged([
    await readFileInputs(definition, written, { folder, notify }),
    await readFlagInputs(definition, given, flags, notify),
  ]);
  const fixed = shared.inputs;
  let all: DataRow[] = [];
  const files = new Map<DataRow, string>();
  for (const path of paths) {
    const { rows: found } = await tableIn(path, { columns: likelyColumns(parameters, flags), notify });
    if (found.length === 0) throw new UsageError(`${path} has no rows of data`);
    all = all.concat(found);
    for (const row of found) files.set(row, path);
  }
  const rows = selected(all, flags);
  const scorerPath = [flags.scorer ?? ""].find(isScorerFile);
  const scoring = {
    type: scoredType,
    score: scorerPath === undefined ? undefined : await loadScorer(scorerPath),
  };
  const read = reader?.read ?? columnReader(rows, parameters, fixed, flags, scoring);

  const environment = environmentOf(loadEnv(file, ""));
  const items = new Map<string, DataItem>();
  for (const row of rows) {
    if (items.size === flags.limit) break;
    try {
      const item = read(row);
      if (!item) continue;
      const path = files.get(row) ?? "";
      const own = merged([await readFileInputs(definition, item.inputs, { folder: dirname(path) }), shared]);
      // A default file is an input too, so that a change to it gives a new run.
      const defaults = await readDefaultFiles(definition, own.inputs, environment, { folder: dirname(file) });
      const { inputs, sources } = merged([own, defaults]);
      checkInputs(definition, inputs);
      checkScorer(item.scorer);
      const id = item.id ?? String(items.size + 1);
      const advice = reader ? "" : '. With --id "" the items go by their numbers';
      if (items.has(id)) throw new Error(`the id ${id} is also that of ${items.get(id)?.place}${advice}`);
      items.set(id, { ...item, id, inputs, sources, place: row.place, path, row });
    } catch (error) {
      throw new UsageError(`${row.place}: ${messageOf(error)}`);
    }
  }
  if (items.size === 0) throw new UsageError(`${readerPath} left out every row`);
  return {
    items: [...items.values()],
    rows: all.length,
    prediction: reader?.prediction?.bind(reader),
    answerPaths: [...paths, readerPath, scorerPath, flags.rubric, flags.baseline].filter(
      (path) => path !== undefined,
    ),
  };
}

/** Flags that describe the columns take the place of the reader beside the workflow. */
function readerFor(file: string, flags: EvalFlags): string | undefined {
  const flag = COLUMN_FLAGS.find((name) => flags[name] !== undefined);
  const beside = file.replace(/(\.\w+)?$/, ".eval.ts");
  const path = flags.reader ?? (existsSync(beside) && !flags.scorer && !flags.fields ? beside : undefined);
  if (path !== undefined && flag)
    throw new UsageError(
      `--${kebabCase(flag)} cannot go with the reader ${path}${flags.reader ? "" : ". Give --scorer to do without it"}`,
    );
  return path;
}

function selected(all: readonly DataRow[], flags: EvalFlags): DataRow[] {
  const conditions = pairsIn("--where", flags.where);
  const rows = all.filter((row) =>
    conditions.every(([column]) =>
      conditions.some(
        ([other, value]) => other === column && asText(row.optional(column) ?? "").trim() === value,
      ),
    ),
  );
  if (rows.length === 0) throw new UsageError(`no row has ${flags.where?.join(" and ")}`);
  return rows;
}

function checkInputs(definition: Definition, inputs: ValueMap): void {
  const unknown = Object.keys(inputs).find((name) => !Object.hasOwn(definition.inputs ?? {}, name));
  if (unknown !== undefined) throw new Error(`${definition.name} has no input \`${unknown}\``);
  readInputs(definition, inputs);
}
