import { defineConfig } from "vitest/config";
import { NO_ENGINE, PATIENCE_MS } from "./test/support/processes.js";

/** `npm run test:quick` leaves out the long property tests, and skips each test that bundles or starts a process. */
const QUICK = {
  include: ["test/{compiler,runtime/{core,model,storage},toolchain/ide}/**/*.test.ts"],
  exclude: [
    "test/compiler/input/**",
    "**/{fuzz,generated,generated-programs,markers,mutation,properties,reparse}.test.ts",
  ],
};

/** Vite does not know `import … with { type: "bytes" }`. */
const WASM_AS_BYTES = {
  name: "wasm-as-bytes",
  enforce: "pre" as const,
  load: (id: string) =>
    id.endsWith(".wasm")
      ? `import { readFileSync } from "node:fs"; export default readFileSync(${JSON.stringify(id)});`
      : undefined,
};

export default defineConfig(({ mode }) => ({
  plugins: [WASM_AS_BYTES],
  test: {
    ...(mode === "quick" ? QUICK : { include: ["test/**/*.test.ts"] }),
    // No test may find the developer's own Docker engine by default.
    env: { ...NO_ENGINE, ...(mode === "quick" && { SPEXC_QUICK: "1" }) },
    // Loading the compiler takes longer than most files' tests, so a worker keeps its modules between files.
    isolate: false,
    unstubEnvs: true,
    server: { deps: { inline: [/\.wasm$/] } },
    expect: { poll: { timeout: PATIENCE_MS } },
    testTimeout: 600_000,
    hookTimeout: 600_000,
    maxWorkers: 2,
    maxConcurrency: 2,
    slowTestThreshold: 10_000,
  },
}));
