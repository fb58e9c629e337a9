/** The cells of the workspace's files. */

import { obtain, pathsOf, type FilePlace, type Value } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import type { Argument } from "../../3-ir/step.js";
import { writersByVariable } from "../../3-ir/walk.js";
import type { Program } from "../../3-ir/workflow.js";
import type { Cell } from "./cells.js";

const ANYWHERE = "";
/** A pattern, which may be any path. */
const UNKNOWN = "*";

/** The arguments of a `tool` step. A model's are not known. */
export type KnownArguments = readonly Argument[] | undefined;

export type Write = readonly [readonly FilePlace[], KnownArguments];

/** Has a cell for each path that the program writes to. What goes to an unknown path may be in any file. */
export class WorkspaceCells {
  private readonly cells = new Map<string, Cell>();
  private constants?: ReadonlyMap<Variable, Value>;

  /** A program that runs code `mayLink` one path to another. */
  constructor(
    private readonly program: Program,
    writes: readonly Write[],
    private readonly mayLink: boolean,
  ) {
    for (const [places, given] of writes) this.written(places, given);
  }

  get all(): Cell[] {
    return [...this.cells.values()];
  }

  written(places: readonly FilePlace[], given: KnownArguments): Cell[] {
    return this.pathsOf(places, given).map((name) =>
      obtain(this.cells, name, () => ({ kind: "file", name })),
    );
  }

  read(places: readonly FilePlace[], given: KnownArguments): Cell[] {
    const paths = this.pathsOf(places, given);
    return this.all.filter(({ name }) =>
      paths.some((path) => this.mayLink || isWithin(path, name) || isWithin(name, path)),
    );
  }

  private pathsOf(places: readonly FilePlace[], given: KnownArguments): string[] {
    const values = places.flatMap(({ parameter }): [string, Value][] => {
      const argument = given?.find(({ name }) => name === parameter);
      if (parameter === undefined || (given && !argument)) return [];
      return [[parameter, (argument && this.constantOf(argument.value)) ?? UNKNOWN]];
    });
    return [...new Set(pathsOf(places, Object.fromEntries(values)).map((path) => path.slice(1, -1)))];
  }

  private constantOf(value: Expression): Value | undefined {
    return constantOf(value, (variable) => (this.constants ??= constantsIn(this.program)).get(variable));
  }
}

/** The variables that are only ever set to one constant. */
function constantsIn({ workflows }: Program): Map<Variable, Value> {
  const constants = new Map<Variable, Value>();
  for (const { body, parameters } of workflows) {
    for (const [variable, [step, other]] of writersByVariable(body)) {
      if (step?.kind !== "assign" || other || parameters.some((each) => each.variable === variable)) continue;
      const value = constantOf(step.value, (each) => constants.get(each));
      if (value !== undefined) constants.set(variable, value);
    }
  }
  return constants;
}

function isWithin(path: string, folder: string): boolean {
  return folder === ANYWHERE || `${path}/`.startsWith(`${folder}/`);
}
