import * as z from "zod/mini";
import { optional, steps, text } from "../../../1-parse/schema.js";
import { CONTRACTS, count } from "../schema.js";

// The keys that several kinds of step share.

export const LABEL = { name: optional(text, "A label for progress and errors.") };

export const SAVE = { save_as: optional(text, "The variable that receives the result.") };

export const RETRIES = {
  retry: optional(count, "How many more times to try after a failure."),
  timeout: optional(count, "How long one try may take: seconds, or such as 90s, 5m or 1h."),
};

export const RECOVERY = {
  ...RETRIES,
  on_error: optional(
    z.union([steps, z.literal("continue")], { error: "a list of steps, or `continue`" }),
    "Steps to run if this one fails, with the message in `error`; or `continue` to run the next step.",
  ),
};

export const BLOCK = { ...LABEL, ...CONTRACTS };
