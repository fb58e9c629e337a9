import * as z from "zod/mini";
import { anyValue, optional, prompt } from "../../../1-parse/schema.js";
import { literal } from "../../../3-ir/expression.js";
import { targetOf } from "../../../3-ir/step.js";
import { STRING } from "../../../3-ir/types.js";
import { withWrittenText } from "../../written-text.js";
import { assignName } from "../context.js";
import { lowerPrompt } from "../prompt.js";
import { plainTarget } from "../target.js";
import { envText, lowerData } from "../text.js";
import { BLOCK, SAVE } from "./keys.js";
import { keyed } from "./keyword.js";
import { effectFields } from "./shared.js";
import { MESSAGE, messageFields } from "./wait.js";

const SCHEMA = z.strictObject({
  prompt: optional(prompt, "What to ask the person."),
  default: optional(anyValue, "The answer for an empty line, at the end of input, or after the `timeout`."),
  ...MESSAGE,
  ...BLOCK,
  ...SAVE,
});

export const INPUT = keyed("Asks a person.", SCHEMA, (context, fields, place) => {
  const message = messageFields(context, fields, place);
  if (fields.default && fields.on_timeout)
    context.report(
      "value-invalid",
      fields.default.span,
      "The `default` would be taken in place of running `on_timeout`.",
      { help: "Keep one of the two." },
    );
  return [
    {
      kind: "input",
      ...place,
      ...effectFields(context, { name: fields.name }),
      ...message,
      prompt: lowerPrompt(context, fields.prompt) ?? literal("", place.span),
      default:
        fields.default && lowerData(withWrittenText(fields.default, message.output?.type ?? STRING), envText),
      target: fields.save_as
        ? plainTarget(context, fields.save_as)
        : targetOf(assignName(context, "user_input"), place.span),
    },
  ];
});
