import { CODE_TOOLS, isMap, messageOf, type ToolRequest } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { withoutDigests } from "../../../journal/references.js";
import { mapTexts } from "../../../journal/search.js";
import type { Secrets } from "../../../journal/secrets.js";
import { modelAskedBy } from "../../../tools/paid.js";
import type { Caller, Toolbox } from "../../../tools/toolbox.js";

/**
 * Masks the secrets in what tools return, before the program or the journal sees it. A mask in the result of a `tool`
 * step is filled in again when the program passes it to another tool.
 */
export function withMaskedSecrets(toolbox: Toolbox, secrets: Secrets, env: Env, runId: string): Toolbox {
  const filled = (request: ToolRequest): ToolRequest => ({
    ...request,
    arguments: modelAskedBy(request, env)
      ? withoutDigests(request.arguments)
      : mapTexts(request.arguments, (text) => secrets.fill(text, runId, CODE_TOOLS.includes(request.name))),
  });
  // A file that is read, edited and written back must not get masks in place of its secrets.
  const withFileSecrets = async (
    request: ToolRequest,
    signal: AbortSignal | undefined,
    { step }: Caller,
  ): Promise<ToolRequest> => {
    const { path = null, content } = request.arguments;
    if (request.name !== "fs_write" || typeof content !== "string" || !content.includes("${")) return request;
    const before = await toolbox.call({ name: "fs_read", arguments: { path } }, signal, { step });
    const original = "value" in before && isMap(before.value) && before.value["text"];
    if (typeof original !== "string") return request;
    return { ...request, arguments: { ...request.arguments, content: secrets.restore(content, original) } };
  };
  return {
    checkReady: (names) => toolbox.checkReady(names),
    list: () => toolbox.list(),
    close: () => toolbox.close(),
    async call(request, signal, caller) {
      let ready: ToolRequest;
      try {
        ready = filled(request);
      } catch (error) {
        return { error: `not run: ${messageOf(error)}` };
      }
      const result = await toolbox.call(await withFileSecrets(ready, signal, caller), signal, caller);
      // An error is often passed on in a report, so its masks can never be filled in.
      if ("error" in result) return { ...result, error: secrets.mask(result.error) };
      const salt = caller.step.kind === "tool" && !caller.masksForGood ? runId : undefined;
      return { ...result, value: mapTexts(result.value, (text) => secrets.mask(text, salt)) };
    },
  };
}
