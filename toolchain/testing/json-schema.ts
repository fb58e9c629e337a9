import * as z from "zod/mini";
import { convert, maybe, refined } from "../../compiler/1-parse/json-schema.js";
import {
  CHAT_EXPECT,
  CHAT_SETUP,
  CHAT_TEST,
  SIMULATE,
  SIMULATION,
  TURN,
  TURN_EXPECT,
  UNDERSTANDING,
} from "./chat/schema.js";
import {
  CALL,
  EVENT,
  EXPECT,
  INJECTION,
  REPLY_RULE,
  TEST_FILE,
  TOOL_RULE,
  WORKFLOW_SETUP,
  WORKFLOW_TEST,
} from "./schema.js";

/** The JSON Schema of test files, from the shapes that their reader checks. */
export function testJsonSchema(): object {
  const tools = maybe(z.record(z.string(), z.union([TOOL_RULE, z.array(TOOL_RULE)])));
  const injection = maybe(refined(INJECTION, { call: z.union([CALL, z.array(CALL)]) }));
  const setup = { tools, injection };
  const events = maybe(z.array(EVENT));
  const replies = maybe(z.union([z.record(z.string(), z.unknown()), z.array(REPLY_RULE), z.string()]));
  // A workflow's step may say anything, so this offers an agent's keys and refuses nothing.
  const said = z.union([refined(UNDERSTANDING, { calls: maybe(z.array(CALL)) }), z.unknown()]);
  const turn = refined(TURN, { model: maybe(z.record(z.string(), said)), tools, expect: maybe(TURN_EXPECT) });
  const turns = z.array(z.union([turn, z.array(z.unknown())]));
  const file = refined(TEST_FILE, {
    defaults: maybe(
      z.union([refined(WORKFLOW_SETUP, { replies, events, ...setup }), refined(CHAT_SETUP, setup)]),
    ),
    tests: z.array(
      z.union([
        refined(WORKFLOW_TEST, { replies, events, ...setup, expect: maybe(EXPECT) }),
        refined(CHAT_TEST, { turns, ...setup, expect: maybe(CHAT_EXPECT) }),
        refined(SIMULATION, { simulate: SIMULATE, tools, expect: CHAT_EXPECT }),
      ]),
    ),
  });
  return { ...convert(file), title: "spexc tests" };
}
