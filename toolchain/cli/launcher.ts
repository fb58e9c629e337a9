#!/usr/bin/env node
// The `spexc` bin.

import { load, requireFast } from "./scripts.js";

// The commands that are built separately get ts-morph from here too.
Object.assign(globalThis, { spexcRequire: requireFast });
load("cli", process.argv[2] === "check" ? "check" : "build");
