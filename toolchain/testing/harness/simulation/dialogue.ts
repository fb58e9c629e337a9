/** One conversation between a played customer and the chatbot on its real model. */

import { ContextOverflow, Interruption, messageOf, type Effect } from "../../../../runtime/core/index.js";
import type { Chat } from "../../../../runtime/hosts/chat/index.js";
import { MAX_MESSAGE_LENGTH } from "../../../../runtime/hosts/chat/lines.js";
import { counted } from "../../../../runtime/hosts/display.js";
import { BudgetSpent } from "../../../../runtime/hosts/run/budget.js";
import type { Model } from "../../../../runtime/model/model.js";
import type { Simulation } from "../../chat/chat-test.js";
import { CUSTOMER_FORMAT, customerPrompt, GREETING, type SpokenTurn } from "../../chat/customer.js";
import { unlessFailed } from "../../chat/expectations.js";
import { objectIn, type Exchange, type RecordedTurn } from "../../chat/recorded-model.js";
import type { Failure } from "../../checks.js";
import { quote } from "../../matcher.js";
import { ChatRun, inTurn } from "../chat-run.js";
import type { ChatSubject } from "../subjects.js";
import type { RealModels } from "./models.js";

export interface PlayedTurn extends SpokenTurn, RecordedTurn {
  readonly operator: readonly string[];
}

export interface Dialogue {
  readonly turns: readonly PlayedTurn[];
  /** Those that an ordinary test can have too. */
  readonly failures: readonly Failure[];
  /** The customer had more to say at the last turn. */
  readonly overrun?: Failure;
}

/** Something other than the chatbot has ended the dialogue, so there is no verdict on it. */
export class NotJudged extends Interruption {}

export async function playDialogue(
  subject: ChatSubject,
  test: Simulation,
  models: RealModels,
  folder: string,
): Promise<Dialogue> {
  const { span, customer } = test;
  const turns: PlayedTurn[] = [];
  let exchanges: Exchange[] = [];
  let outage: NotJudged | undefined;
  const ask: Model["ask"] = async (effect, signal, options) => {
    const reply = await models.ask(effect, signal, options).catch((error: unknown) => {
      const isOwn = error instanceof ContextOverflow || signal?.aborted;
      throw isOwn ? error : (outage ??= notJudged("The chatbot's model did not answer", error));
    });
    exchanges.push({
      visit: run.trace.visitAt(effect.step.id),
      request: effect.request,
      reply: reply.message,
    });
    return reply;
  };
  const run = new ChatRun(subject, { ...test, injection: undefined }, folder, new Set(), {
    real: {
      model: { ...models.served, ask },
      variables: models.variables,
      overrides: { ...(models.options.model !== undefined && { model: models.options.model }) },
      operator: customer.operator,
    },
  });

  const talk = async (chat: Chat): Promise<Dialogue> => {
    let overrun: Failure | undefined;
    let holder: string | null = null;
    for (let user = GREETING; user !== ""; user = await nextMessage(test, turns, models)) {
      if (turns.length > customer.maxTurns) {
        overrun = {
          span: customer.limitSpan,
          message: `The customer was not done after ${counted(customer.maxTurns, "turn")}, and went on with ${quote(user, 200)}.`,
          help: "If the goal needs more turns, raise `max_turns`.",
        };
        break;
      }
      exchanges = [];
      const script = { agents: new Map(), steps: [] };
      const failures = await run.take(chat, {
        span,
        event: user,
        isNewConversation: false,
        script,
        tools: [],
        operator: [],
        expectation: unlessFailed(span, () => []),
      });
      if (outage) throw outage;
      const { replies, approvals, agent, isClosed, isHandedOver } = await run.observe(chat, "turn");
      turns.push({
        user,
        replies,
        exchanges,
        holder,
        operator: approvals.flatMap(() => customer.operator ?? []),
      });
      if (failures.length > 0) return { turns, failures: inTurn(turns.length, failures) };
      // With no operator, a call waits for good, and the chatbot takes no other message.
      if (isClosed || isHandedOver || (approvals.length > 0 && !customer.operator)) break;
      holder = agent;
    }
    return { turns, failures: await run.judge(chat), overrun };
  };
  return await run.during(talk);
}

/** Empty if the customer leaves. */
async function nextMessage(
  { customer }: Simulation,
  turns: readonly SpokenTurn[],
  models: RealModels,
): Promise<string> {
  const effect: Effect<"model"> = {
    kind: "model",
    key: `${turns.length}#1`,
    step: { id: `${turns.length}`, name: "customer", kind: "task" },
    request: {
      ...models.customer,
      messages: customerPrompt(customer, turns),
      tools: [],
      format: CUSTOMER_FORMAT,
    },
  };
  const { message: reply, flaw } = await models.ask(effect).catch((error: unknown) => {
    throw notJudged("The customer's model did not answer", error);
  });
  const { message } = objectIn(reply.text, CUSTOMER_FORMAT) ?? {};
  if (flaw !== undefined || typeof message !== "string" || message.length > MAX_MESSAGE_LENGTH)
    throw new NotJudged(`The customer's model gave no message: ${flaw ?? quote(reply.text, 200)}`);
  // With no message, every expectation of "never called" would hold.
  if (message.trim() === "" && turns.length === 1)
    throw new NotJudged("The customer's model left before it wrote anything.");
  return message.trim();
}

function notJudged(what: string, error: unknown): NotJudged {
  return new NotJudged(
    error instanceof BudgetSpent
      ? `The budget of \`--budget-${error.limit}\` is spent.`
      : `${what}: ${messageOf(error)}`,
  );
}
