import { readFileSync } from "node:fs";
import type { CallSite } from "../../core/index.js";
import type { SourcePlace } from "../run/index.js";

const MAP_COMMENT = ["//# sourceMappingURL", "data:application/json;base64,"].join("=");

/** Finds the YAML step that a stack passes through, by the source map at the end of the bundle. */
export function locate({ stack = "" }: CallSite, bundleUrl: string): SourcePlace | undefined {
  const bundle = readFileSync(new URL(bundleUrl), "utf8");
  // Loaded here, since only a failed run needs it.
  const { SourceMap } = process.getBuiltinModule("node:module");
  const map = new SourceMap(
    JSON.parse(
      Buffer.from(bundle.slice(bundle.lastIndexOf(MAP_COMMENT) + MAP_COMMENT.length), "base64").toString(),
    ),
  );
  for (const frame of stack.split("\n").filter((line) => line.includes(bundleUrl))) {
    const [, line, column] = /:(\d+):(\d+)\)?$/.exec(frame) ?? [];
    const entry: { originalSource?: string; originalLine?: number; name?: string } = map.findEntry(
      Number(line) - 1,
      Number(column) - 1,
    );
    const [, file] = entry.originalSource?.split("yaml:") ?? [];
    if (file !== undefined)
      return {
        file: decodeURIComponent(file),
        line: (entry.originalLine ?? 0) + 1,
        label: entry.name ?? "step",
      };
  }
  return undefined;
}
