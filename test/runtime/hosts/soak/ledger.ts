import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { obtain } from "../../../../runtime/core/index.js";
import { handling, listen } from "../../../support/listen.js";
import { lastText, startModelServer } from "../../../support/model-server.js";

export interface Call {
  /** The first word of its text. */
  readonly kind: string;
  readonly text: string;
  /** The number of the process that made it. */
  readonly by: number;
  readonly key?: string;
  /** No two are the same, so a result shows which call it came from. */
  readonly reply: string;
}

/** The model and the service that runs call. It lists each call under its order, and stands outside all processes of spexc. */
export async function openLedger(context) {
  const calls = new Map<number, Call[]>();
  let lastCallAt = 0;
  let count = 0;
  async function receive(text, by, key?) {
    const [kind, n] = text.split(" ");
    const call = { kind, text, by, key, reply: `reply-${(count += 1)}` };
    obtain(calls, Number(n), () => []).push(call);
    lastCallAt = Date.now();
    await self.onCall(call);
    return call.reply;
  }
  const service = createServer(
    handling(async (request, response) => {
      const { authorization, "idempotency-key": key } = request.headers;
      await receive((await json(request))["text"], Number(/\d+$/.exec(authorization)), key);
      response.end();
    }),
  );
  const self = {
    url: `http://${await listen(context, service)}/`,
    /** The response waits for this. */
    onCall: async (_call: Call) => {},
    callsOf: (n) => calls.get(n) ?? [],
    lastCallAt: () => lastCallAt,
    /** For the process with this number. */
    envFor: async (number) => {
      const model = await startModelServer((body) => receive(lastText(body), number));
      context.onTestFinished(model.close);
      return { ...model.env, LEDGER_TOKEN: `${"t".repeat(32)}${number}` };
    },
  };
  return self;
}
