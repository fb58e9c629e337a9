import { defineConfig } from "vitest/config";
import { NO_ENGINE, PATIENCE_MS } from "./test/support/processes.js";

/** The folders of `npm run test:quick`. It skips those of their tests that bundle or start a process. */
const QUICK = "{compiler,runtime/core,runtime/model,runtime/storage,toolchain/ide}";

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "quick" ? `test/${QUICK}/**/*.test.ts` : "test/**/*.test.ts"],
    // No test may find the developer's own Docker engine by default.
    env: { ...NO_ENGINE, ...(mode === "quick" && { SPEXC_QUICK: "1" }) },
    // Loading the compiler takes longer than most files' tests, so a worker keeps its modules between files.
    isolate: false,
    unstubEnvs: true,
    expect: { poll: { timeout: PATIENCE_MS } },
    testTimeout: 600_000,
    hookTimeout: 600_000,
    maxWorkers: 2,
    maxConcurrency: 2,
    slowTestThreshold: 10_000,
  },
}));
