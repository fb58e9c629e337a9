import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Conversation } from "../../../runtime/core/conversation.js";
import {
  assistantMessage,
  estimateTokens,
  loadMessage,
  storeMessage,
  textOf,
} from "../../../runtime/core/index.js";
import { compact } from "../../../runtime/core/steps/compaction.js";
import { project, workflow } from "../../support/project.js";

/** The ids of the calls that have no result, and of the results that have no call. */
function unpaired(messages) {
  const orphans = [];
  let waiting = [];
  for (const { role, tool_calls: calls = [], tool_call_id: id } of [...messages, { role: "user" }]) {
    if (role !== "tool") {
      orphans.push(...waiting);
      waiting = calls.map((call) => call.id);
    } else if (waiting.shift() !== id) orphans.push(id);
  }
  return orphans;
}

test("compaction keeps calls with their results and the instruction whole, and fits the room", () => {
  const results = fc.array(fc.nat(20_000), { minLength: 1, maxLength: 3 });
  const steps = fc.array(fc.array(results, { maxLength: 6 }), { minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(steps, fc.integer({ min: 1500, max: 20_000 }), (exchanges, room) => {
      const conversation = Conversation.startingWith("System");
      for (const [step, turns] of exchanges.entries()) {
        if (step > 0) conversation.add(assistantMessage("answer ".repeat(100)));
        conversation.begin(`Instruction ${step} ${"more ".repeat(100)}`);
        for (const [turn, sizes] of turns.entries()) {
          const ids = sizes.map((_, index) => `${step}.${turn}.${index}`);
          const calls = ids.map((id) => ({ id, name: "look", arguments: "{}" }));
          conversation.add(assistantMessage("", calls));
          for (const [index, id] of ids.entries())
            conversation.add({ role: "tool", callId: id, text: "🌊".repeat(sizes[index] / 2) });
        }
      }
      const before = conversation.messages;
      compact(conversation, room);
      const { messages } = conversation;
      expect(unpaired(messages.map(storeMessage))).toEqual([]);
      expect(estimateTokens(messages)).toBeLessThan(room);
      expect(messages.slice(0, 2).map(({ role }) => role)).toEqual(["system", "user"]);
      expect(messages).toContain(before.findLast(({ role }) => role === "user"));
      expect(messages.at(-1).callId).toBe(before.at(-1).callId);
      expect(messages.every((message) => textOf(message).isWellFormed())).toBe(true);
    }),
    { seed: 1 },
  );
});

describe.concurrent("a long conversation", () => {
  const TURNS = 12;
  const window = (contextWindow) => ({ SPEXC_MODELS: JSON.stringify({ "gpt-5.4-mini": { contextWindow } }) });
  const files = (steps, config) => ({
    "workflow.yaml": workflow(steps, {
      config: { max_tool_calls_per_step: 20, ...config },
      submodules: ["page.yaml"],
    }),
    "page.yaml": workflow(
      [{ set_variable: { name: "text", value: `Page {{number}}: ${"word ".repeat(600)}` } }],
      {
        function: { name: "page", parameters: ["number"], return: "text" },
      },
    ),
  });
  /** Reads the next page until it has read them all. */
  const reader = ({ messages }) => {
    if (unpaired(messages).length > 0) return { status: 400, say: "A call and its result are apart" };
    const read = Number(/Page (\d+)/.exec(messages.at(-1).content)?.[1] ?? 0);
    return read < TURNS ? { call: { name: "page", arguments: { number: `${read + 1}` } } } : "Read";
  };
  const reading = [{ task: { instruction: "Read the book" } }];

  test("is compacted inside a tool loop with no extra call, and resumes to the same requests under another window", async (context) => {
    const folder = project(context, files(reading, { context_threshold: 1 }));
    const options = { args: ["--run-dir", "run"], env: window(3000) };
    const stopped = await folder.run(
      (body, index) => (index === 9 ? { status: 402 } : reader(body)),
      options,
    );
    expect(stopped.stderr).toContain("the conversation was compacted");
    const resumed = await folder.run(reader, { args: [...options.args, "--resume"], env: window(9000) });
    expect(resumed.result, resumed.stderr).toBe("Read");
    expect(resumed.requests[0]).toEqual(stopped.requests[9]);
    expect(9 + resumed.requests.length).toBe(TURNS + 1);
    for (const { messages } of resumed.requests)
      expect(estimateTokens(messages.map(loadMessage))).toBeLessThan(3000);
    const replayed = await folder.run(reader, { args: ["--replay", "run", "--offline"] });
    expect(replayed.result, replayed.stderr).toBe("Read");
  });

  test("is compacted when the server refuses it, and a resumed run repeats no refusal", async (context) => {
    const folder = project(context, files(reading));
    const strict = (body) =>
      JSON.stringify(body).length > 12_000 ? { status: 400, say: "The prompt is too long" } : reader(body);
    const stopped = await folder.run((body, index) => (index === 7 ? { status: 402 } : strict(body)), {
      args: ["--run-dir", "run"],
    });
    expect(stopped.stderr).toContain("the conversation was compacted");
    const resumed = await folder.run(strict, { args: ["--run-dir", "run", "--resume"] });
    expect(resumed.result, resumed.stderr).toBe("Read");
    expect(resumed.requests[0]).toEqual(stopped.requests[7]);
    // An unbroken run is the one that is also resumed from each of its lines.
    expect((await folder.run(strict)).result).toBe("Read");
  });

  test("makes a step finish at context_threshold, and leaves the next step its tools", async (context) => {
    const steps = [{ step: { instruction: "Read the book" } }, { step: { instruction: "Read it again" } }];
    const { requests, stderr } = await project(context, files(steps, { context_threshold: 0.6 })).run(
      (body) => (body.tool_choice === "auto" ? reader(body) : "Enough"),
      { env: window(4000) },
    );
    expect(stderr).toContain("reached context_threshold");
    const last = requests.findIndex(({ tool_choice }) => tool_choice === "none");
    expect(last).toBe(3);
    expect(requests[last + 1].tool_choice).toBe("auto");
    expect(JSON.stringify(requests[last + 1])).not.toContain("No more tools");
  });

  test("never cuts an instruction, however long", async (context) => {
    const instruction = "word ".repeat(2000).trim();
    const folder = project(context, { "workflow.yaml": workflow([{ task: { instruction } }]) });
    const { requests } = await folder.run(() => "ok", { env: window(1000) });
    expect(requests[0].messages[1].content).toBe(instruction);
  });
});
