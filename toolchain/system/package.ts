import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The folder in which this spexc is installed. */
export const PACKAGE: string = dirname(createRequire(import.meta.url).resolve("spexc/package.json"));
