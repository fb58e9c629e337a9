import { showType, type FieldType, type Type } from "../../compiler/3-ir/types.js";

const WIDTH = 80;

/** As in `fs_write(path: string, append?: boolean): {size: integer}`. */
export function showSignature(
  name: string,
  parameters: ReadonlyMap<string, FieldType>,
  returns: Type,
): string {
  const each = [...parameters].map(
    ([key, { type, isOptional }]) => `${key}${isOptional ? "?" : ""}: ${showType(type)}`,
  );
  const line = `${name}(${each.join(", ")})`;
  const call = line.length <= WIDTH ? line : `${name}(\n  ${each.join(",\n  ")}\n)`;
  return `${call}: ${showType(returns)}`;
}
