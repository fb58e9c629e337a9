import { expect, test } from "vitest";
import {
  completionsAt,
  definitionsAt,
  hoverAt,
  referencesAt,
  renameAt,
} from "../../../toolchain/ide/index.js";
import { CURSOR, editing, shown } from "./support.js";

const BOT = `tools: [tools.py]
order:
  type: flow agent
  description: Takes an order
  args: [dish]
  steps:
    - label: ask
    - bot: What would you like?
    - user
    - set: { dish: _user_input }
    - if: dish == "nothing"
      then:
        - next: ask
          tries: 2
    - call: price
      args: { dish: dish }
    - call: thank
  thank:
    - bot: Thanks
desk:
  type: ensemble agent
  contains: [order]
main:
  type: flow agent
  steps:
    - label: ask
    - call: order
    - if: order.status == "success"
      then:
        - bot: "One \${order.dish}"
    - call: desk
    - user
    - next: ask
`;
const TOOLS = 'import json\n\ndef price(dish):\n    """Looks up a price."""\n    return []\n';

/** With the cursor just after the first `before`. */
const at = (before, text = BOT) =>
  editing({ "agents.yaml": text.replace(before, (found) => found + CURSOR), "tools.py": TOOLS });

test.for([
  ["next: a", "agents.yaml:7 declares ask"],
  ["- user\n    - next: a", "agents.yaml:26 declares ask"],
  ["call: tha", "agents.yaml:18 declares thank"],
  ["call: ord", "agents.yaml:2 declares order"],
  ["contains: [ord", "agents.yaml:2 declares order"],
  ["if: ord", "agents.yaml:2 declares order"],
  ["One ${ord", "agents.yaml:2 declares order"],
  ["set: { di", "agents.yaml:5 declares dish"],
  ["call: pri", "tools.py:3 declares price"],
])("the definition at %j", ([before, expected]) => {
  const { workspace, place } = at(before);
  expect(shown(definitionsAt(workspace, place))).toEqual([expected]);
});

test("an arg's references reach other agents, past a half-typed step", () => {
  const { workspace, place } = at("args: [di", BOT.replace("bot: Thanks", 'bot: "Thanks'));
  expect(workspace.diagnostics(place.path).map(({ code }) => code)).toEqual(["yaml-syntax"]);
  expect(referencesAt(workspace, place).map(({ span }) => span.file.positionAt(span.start).line)).toEqual([
    5, 10, 11, 16, 30,
  ]);
});

test("an agent has a hover", () => {
  const { workspace, place } = at("call: ord");
  expect(hoverAt(workspace, place)).toMatchObject({
    code: "order(dish): flow agent",
    description: "Takes an order",
  });
});

test.for([
  ["next: ", ["ask", "thank"]],
  ["call: pr", ["desk", "main", "thank", "price", "hand_over"]],
  ["One ${order.", ["dish"]],
  ["if: order.", ["dish"]],
])("completion after %j", ([before, expected]) => {
  const { workspace, place } = at(before);
  expect(completionsAt(workspace, place).items.map(({ label }) => label)).toEqual(expected);
});

test("a label is renamed within its agent, unless the name is taken", () => {
  const { workspace, place, after } = at("next: a");
  expect(after(renameAt(workspace, place, "again"))).toEqual({
    "agents.yaml": BOT.replace("label: ask", "label: again").replace("next: ask", "next: again"),
  });
  expect(renameAt(workspace, place, "thank")).toEqual({
    refusal: expect.stringContaining("would cause a mistake"),
  });
});
