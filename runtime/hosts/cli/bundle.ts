import type { Definition } from "../../core/index.js";
import type { OpenToolbox } from "../../tools/toolbox.js";

/** What the compiler puts into a bundle beside the workflow. */
export interface Bundle {
  readonly bundleUrl: string;
  /** Present only if the program can use a tool. */
  readonly openToolbox?: OpenToolbox;
  /** The entry file's, if it sets up the sandbox. */
  readonly config?: Definition["config"];
}
