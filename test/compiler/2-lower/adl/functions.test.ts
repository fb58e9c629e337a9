import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { chatbot as built, llm, say } from "../../../runtime/hosts/chat/support.js";
import { workflow } from "../../../support/project.js";
import { checkChatbot, main } from "./support.js";

const using = (uses, rest = {}) => ({ ...rest, main: { type: "llm agent", prompt: "Help.", uses } });
const def = (name, body = "pass") => `def ${name}():\n    ${body}\n`;

function specOf(source) {
  const { chatbot, report } = checkChatbot(using(["f"]), { "tools.py": source });
  expect(report).toBe("");
  const { spec } = chatbot.functions.get("f");
  expect(new Ajv().validateSchema(spec.parameters)).toBe(true);
  return spec;
}

const PRELUDE = `
class Deck(str, Enum):
    UPPER = "upper"
    LOWER = "lower"

class Person(TypedDict):
    name: str
    friend: NotRequired["Person"]

class Guest(Person):
    cabin: int

@dataclass
class Trip:
    port: str
    nights: int = 1

class Card(BaseModel):
    number: str = Field(description="On the front")
    name: str = Field(default="")

class Collection(Enum):
    _ignore_ = "x"
    SPRING = "spring"

Names = list[str]
LIMIT = 5
LOW, HIGH = "a", 2
`;
const TEXT = { type: "string" };

test.for([
  ["x", TEXT],
  ["x=3", { type: "number", default: 3 }],
  ["x=None", TEXT],
  ["x=LIMIT", { type: "number", default: 5 }],
  ["x=LOW", {}],
  ["x=60 * 60", {}],
  ["x: Collection", { ...TEXT, enum: ["spring"] }],
  ["x: models.Set", {}],
  [
    "x: Guest",
    {
      type: "object",
      properties: { name: TEXT, friend: {}, cabin: { type: "integer" } },
      required: ["name", "cabin"],
    },
  ],
  [
    "x: Trip",
    { type: "object", properties: { port: TEXT, nights: { type: "integer" } }, required: ["port"] },
  ],
  ["x: Card", { type: "object", properties: { number: TEXT, name: TEXT }, required: ["number"] }],
  ["x: str = r'a\\b'", { ...TEXT, default: "a\\b" }],
  ["x: int", { type: "integer" }],
  ["x: float = math.pi", { type: "number" }],
  ["x: bool = False", { type: "boolean", default: false }],
  ["x: list", { type: "array", items: {} }],
  ["x: typing.List[str]", { type: "array", items: TEXT }],
  ["x: tuple[str, ...]", { type: "array", items: TEXT }],
  ["x: Names", { type: "array", items: TEXT }],
  ["x: dict[str, str]", { type: "object", additionalProperties: TEXT }],
  ["x: Optional[str]", { anyOf: [TEXT, { type: "null" }] }],
  ["x: 'str | int | None'", { anyOf: [TEXT, { type: "integer" }, { type: "null" }] }],
  ["x: Literal['a', 'b']", { ...TEXT, enum: ["a", "b"] }],
  ["x: Annotated[str, 'The port']", { ...TEXT, description: "The port" }],
  ["x: Deck", { ...TEXT, enum: ["upper", "lower"] }],
  ["x: Person", { type: "object", properties: { name: TEXT, friend: {} }, required: ["name"] }],
  ["x: numpy.ndarray | str", {}],
])("def f(%s)", ([parameter, schema]) => {
  expect(specOf(`${PRELUDE}\ndef f(${parameter as string}):\n    pass\n`).parameters["properties"]).toEqual({
    x: schema,
  });
});

test("a signature is read through decorators, comments and stars, and the last of a name wins", () => {
  const source = `
def f(old): pass
class Other:
    def f(self, inner): pass
@cache
async def f(
    a,  # first, or (second
    b=(1, 2), *rest, c, **others,
) -> None:
    """Finds a boat.

    Args:
        a: where from
    """
    yield
`;
  expect(specOf(source)).toEqual({
    name: "f",
    computedDefaults: ["b"],
    description: "Finds a boat.\n\nArgs:\n    a: where from",
    parameters: {
      type: "object",
      properties: { a: TEXT, b: {}, c: TEXT },
      required: ["a", "c"],
      additionalProperties: true,
    },
  });
});

test("a body that the parser stumbles over hides nothing, however the file was saved", () => {
  const source = `
def g(x):
    match x:
        case {"a": 1, **rest}: pass
    with (open("a") as a, open("b") as b): pass
    print(f"{x!r:>{10}} {x["a"]}")
    return """
def f(wrong): pass
""", (
f)
@cache(
size=1)
def f(größe: int) \\
-> None:
\t"""Größe.

\t大きさ"""
`;
  for (const saved of [source, `\uFEFF${source.replaceAll("\n", "\r\n")}`])
    expect(specOf(saved)).toMatchObject({
      description: "Größe.\n\n大きさ",
      parameters: { required: ["größe"] },
    });
});

test.for([
  "from b import f",
  "from b import *",
  "def f(old): pass\nfrom b import (other, g as f,)",
  "from b import g\nf = g",
  "from b import Deck\ndef f(right: Deck): pass\nf = cached(f)",
])("a function is the one that Python would find after %j", (source) => {
  const files = {
    "tools.py": source,
    "a.py": "def f(wrong): pass",
    "b.py": "from tools import other\nclass Deck(Enum):\n  A = 'a'\ndef g(right: Deck): pass\nf = g\n",
  };
  for (const rest of [{}, { tools: ["tools.py"] }]) {
    const { chatbot, report } = checkChatbot(using(["f"], rest), files);
    expect(report).toBe("");
    expect(chatbot.functions.get("f").spec.parameters["properties"]).toEqual({
      right: { ...TEXT, enum: ["a"] },
    });
  }
});

test("of the Python files beside it, a chatbot takes those that it needs and what they import", () => {
  const { chatbot, report } = checkChatbot(using(["book", "price"]), {
    "agents.py": `import os, rates as r\n${def("price")}`,
    "tools.py": def("book") + def("price"),
    "rates.py": "BASE = 3\n",
    "unrelated.py": "def broken(:\nKEY = 'sk-abcdefghij0123456789abcd' # book\n",
  });
  expect(report).toBe("");
  expect(
    chatbot.pythonFiles.map(({ location, functions }) => [location, functions.map(({ name }) => name)]),
  ).toEqual([
    ["tools.py", ["book"]],
    ["agents.py", ["price"]],
    ["rates.py", []],
  ]);
});

test("functions come from Python, TypeScript, workflows and the built-in tools", () => {
  const { chatbot, report } = checkChatbot(
    using(["book", "price", "plan trip", "web_search"], {
      tools: ["lib/a.py", "b.ts", "plan.yaml"],
      trusted: ["web_search"],
    }),
    {
      "lib/a.py": def("book"),
      "tools.py": def("price"),
      "b.ts": "export function price(days: number): number { return days; }",
      "plan.yaml": workflow([{ task: { instruction: "{{ports}} {{days}}" } }], {
        name: "plan trip",
        inputs: { ports: "string[]" },
        parameters: { days: 2 },
      }),
    },
  );
  expect(report).toBe("");
  expect([...chatbot.functions].map(([name, { kind }]) => `${name}: ${kind}`)).toEqual([
    "book: python",
    "price: typescript",
    "plan trip: workflow",
    "web_search: built-in",
    expect.stringMatching(/^plan_trip_\w+: workflow$/),
  ]);
  expect(chatbot.functions.get("plan trip").spec).toMatchObject({
    name: expect.stringMatching(/^[\w-]+$/),
    parameters: { properties: { ports: { type: "array", items: TEXT }, days: {} }, required: ["ports"] },
  });
});

test.for([
  ["a file that is not there", { tools: ["gone.py"] }, {}, "file-unreadable"],
  ["a name in place of a file", { tools: ["book"] }, {}, "value-invalid"],
  ["YAML that is no workflow", { tools: ["other.yaml"] }, { "other.yaml": "a: 1" }, "value-invalid"],
  ["a server that is not locked", { mcp_servers: { s: { command: "s" } } }, {}, "lock-missing"],
  ["two files with the function", {}, { "a.py": def("book"), "b.py": def("book") }, "tool-conflict"],
  [
    "two languages with the function",
    {},
    { "tools.py": def("book"), "tools.ts": "export function book(): void {}" },
    "tool-conflict",
  ],
  [
    "a key in the code",
    {},
    { "tools.py": def("book", "print('sk-abcdefghij0123456789abcd')") },
    "secret-in-source",
  ],
] as const)("%s is one error", ([, rest, files, code]) => {
  expect(checkChatbot(using(["book"], rest), files).codes).toEqual([code]);
});

test.for([
  ["an input", [{ input: { prompt: "Sure?" } }], {}, ["workflow-waits"]],
  ["an input with a default", [{ input: { prompt: "Sure?", default: "y" } }], {}, []],
  ["an input in a module", [{ call: { module: "ask.yaml" } }], {}, ["workflow-waits"]],
  ["an approval", [{ task: { instruction: "Go" } }], { approve: ["fs_write"] }, []],
  ["a budget", [{ task: { instruction: "Go" } }], { budget: { calls: 2 } }, ["limit-unenforced"]],
] as const)("a called workflow has to fit in a turn: %s", ([, steps, config, codes]) => {
  const files = {
    "plan.yaml": workflow(steps, { name: "plan", config }),
    "ask.yaml": workflow([{ input: { prompt: "Sure?" } }]),
  };
  expect(checkChatbot(using(["plan"], { tools: ["plan.yaml"] }), files).codes).toEqual(codes);
});

test("a function that a mistake in its file hides is reported with the mistake", () => {
  expect(checkChatbot(using(["book"]), { "tools.py": "df book():\n    pass\n" }).codes).toEqual([
    "tool-unknown",
    "python-syntax",
  ]);
});

test("a subflow may have the name of the function that it calls, and wins over a built-in tool", () => {
  const { chatbot, report } = checkChatbot(
    main([{ call: "fs_read" }, { next: "book" }], { book: [{ call: "book" }], fs_read: [{ bot: "Hello." }] }),
    { "tools.py": def("book") },
  );
  const { steps, subflows } = chatbot.agents.get("main");
  expect(report).toBe("");
  expect([steps[0].target.kind, subflows[0].steps[0].target.kind]).toEqual(["subflow", "function"]);
});

test("a model can call a workflow whose name a provider would refuse", async (context) => {
  const plan = workflow([{ return: "port" }], { name: "plan trip", inputs: { port: "string" } });
  const agents = { tools: ["plan.yaml"], planner: llm("Plan.", { uses: ["plan trip"] }) };
  const bot = await built(context, agents, { "plan.yaml": plan });
  const { said } = await bot.talk(["Hello"], ({ tools, messages }, index) =>
    index === 0
      ? { call: [{ name: tools[0].function.name, arguments: { port: "Oban" } }] }
      : say({ bot: messages.at(-1).content }),
  );
  expect(said).toEqual([["Oban"]]);
});
