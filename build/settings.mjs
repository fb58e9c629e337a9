import { dirname } from "node:path";

/** The build runs here, so its other paths are relative. */
export const ROOT = dirname(import.meta.dirname);
export const BIN = "dist/compiler/spexc.cjs";
/** Every bundle holds this file. */
export const CORE = "dist/runtime/core.js";

/** What every call of esbuild starts from. */
export const COMMON = {
  bundle: true,
  format: "esm",
  target: "node20",
  minify: true,
  legalComments: "none",
  logLevel: "warning",
};
