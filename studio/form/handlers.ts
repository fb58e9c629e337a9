type Options = readonly (readonly [value: "none" | "continue" | "steps", words: string])[];

/** The keys whose steps are drawn only once they are written. */
export const HANDLERS: Readonly<Record<string, Options>> = {
  on_error: [
    ["none", "Stop the run"],
    ["continue", "Continue with an empty output"],
    ["steps", "Run other steps"],
  ],
  on_timeout: [
    ["none", "Fail, or take the default"],
    ["steps", "Run other steps"],
  ],
  steps: [
    ["none", "None"],
    ["steps", "Run steps first"],
  ],
};
