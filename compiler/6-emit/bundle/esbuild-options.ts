import type { BuildOptions } from "esbuild";

/** The user's functions are bundled first and end up inside the workflow's bundle, so both builds share these. */
export const NODE_BUNDLE = {
  bundle: true,
  write: false,
  format: "esm",
  platform: "node",
  target: "node20",
  minify: true,
  logLevel: "silent",
} satisfies BuildOptions;
