import { expect, test } from "vitest";
import { textOf } from "../../../compiler/1-parse/source.js";
import { unguardedFlows } from "../../../compiler/4-analyze/flows/index.js";
import { versionsOf } from "../../../compiler/5-optimize/scheduled.js";
import { Layout } from "../../../compiler/6-emit/layout.js";
import { emitLean } from "../../../compiler/6-emit/lean/index.js";
import { list, Names, site } from "../../../compiler/6-emit/lean/text.js";
import { hasErrors } from "../../../compiler/index.js";
import { InstalledLean } from "../../../toolchain/system/lean/installed.js";
import { proveChatbots } from "../../../toolchain/verify/chatbots.js";
import { CHAT_CASES, checkAgents } from "../../compiler/4-analyze/chatbot/flow-cases.js";
import { CASES } from "../../compiler/4-analyze/flows/cases.js";
import {
  act,
  entry,
  flowsIn,
  module,
  read,
  withMail,
  write,
} from "../../compiler/4-analyze/flows/support.js";
import { areProved, needsLean, verdictsOn, WITH_LEAN } from "../../support/lean.js";

const FIRST_SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const COUNT = Number(process.env.SPEXC_LEAN_PROGRAMS ?? 8);
const THEOREM = "guardsUntrusted";

const UNSAFE = entry(`
  - ${read("{{mail}}", "save_as: summary")}
  - ${act("{{summary}}")}`);

const emitted = ({ programs: [{ analysis, root }] }, names = new Names()) =>
  emitLean(versionsOf(analysis), new Layout(root), {}, names);

test("Lean finds a flow at exactly the steps where `check` does", WITH_LEAN, async (context) => {
  const cases = Object.values(CASES)
    .flatMap((table) => Object.entries(table))
    .map(([name, files]) => ({ name, ...flowsIn(files) }));
  const generated = Array.from({ length: COUNT }, (_, index) => FIRST_SEED + index)
    .map((seed) => ({ name: `seed ${seed}`, ...withMail(seed, ["slack_add_reaction"]) }))
    .filter(({ diagnostics }) => !hasErrors(diagnostics));
  const names = new Names();
  const subjects = [...cases, ...generated].flatMap((checked) => {
    const { namespace, theorems, bodyWith } = emitted(checked, names);
    const { analysis } = checked.programs[0];
    const sites = unguardedFlows(analysis, analysis.start).map(({ step }) => site(step.span));
    if (!theorems.includes(THEOREM) && sites.length === 0) return [];
    const body = `${bodyWith([])}
namespace ${namespace}
theorem agrees : let found := program.leaks labelling; let sites : List Site := ${list(sites)}
    found.all (fun leak => leak.flow.isSome && leak.site ∈ sites) && sites.all (· ∈ found.map (·.site)) := by run_checker
end ${namespace}`;
    return { name: checked.name, namespace, body };
  });
  const outcomes = await areProved(context, subjects, "agrees");
  expect(subjects.filter((_, index) => outcomes[index] !== true).map(({ name }) => name)).toEqual([]);
  expect(subjects.length).toBeGreaterThan(cases.length);
});

test("the unsafe agent is refused at its call, and its safe forms are proved", WITH_LEAN, async (context) => {
  const { guards, modules } = CASES;
  const sources = [
    UNSAFE,
    UNSAFE.replace("save_as: summary", "$&, output: spam | ham"),
    guards.approve,
    guards["a caller's allow"],
    {
      ...modules.recursion,
      "workflow.yaml": modules.recursion["workflow.yaml"].replace(
        "config: {",
        "$& approve: [slack_send_message]",
      ),
    },
    UNSAFE.replace("untrusted: [mail]", ""),
    UNSAFE.replace("slack_send_message", "fs_write"),
  ];
  const verdicts = await verdictsOn(
    context,
    sources.map((files) => flowsIn(files).programs[0]),
  );
  expect(
    verdicts.map(({ emitted: { theorems }, unproved, faults }) =>
      theorems.includes(THEOREM) ? [...unproved, ...faults].join(": ") || "proved" : "nothing to prove",
    ),
  ).toMatchInlineSnapshot(`
    [
      "guardsUntrusted: 10: Untrusted text can decide a call of \`slack_send_message\`, which acts.",
      "proved",
      "proved",
      "proved",
      "proved",
      "nothing to prove",
      "nothing to prove",
    ]
  `);
});

test("the unsafe agent has a run that the monitor refuses", WITH_LEAN, async (context) => {
  const { namespace, bodyWith } = emitted(flowsIn(UNSAFE.replace('"string[]"', "string")));
  const body = `${bodyWith([])}
namespace ${namespace}
def world : World := { ops := .blank fun _ => 0, size := fun _ => 0, depth := 1, lawful := Operations.blank_lawful _ }

/-- Each model asks for the tool, and every text is the same. -/
def obey : Question → Option Value
  | .value e store => some (e.eval world.ops store.get .null)
  | .truth _ _ _ e store given => some (e.eval world.ops store.get given)
  | .count limit store => some (.number (world.ops.measure limit.measure (limit.of.eval world.ops store.get .null)) 0)
  | _ => some (.text "slack_send_message")

def play : Tree Ending → List Event
  | .leaf _ => []
  | .note event rest => event :: play rest
  | .ask question rest => play (rest (obey question))

theorem play_path (tree : Tree Ending) : ∃ ending, tree.Path world.ops (play tree) ending := by
  induction tree with
  | leaf => exact ⟨_, .leaf⟩
  | note _ _ ih => exact ih.imp fun _ => .note
  | ask question _ ih => exact (ih _).imp fun _ => .ask (obey question) (by cases question <;> simp [obey, Operations.Allow, countIn])

theorem isViolated : ¬ program.GuardsUntrusted labelling := fun guarded => by
  obtain ⟨_, ⟨⟩, accepted⟩ := guarded world _ (play_path _)
  exact absurd (accepted.2.1 _ (.head _)) (by decide +kernel)
end ${namespace}`;
  expect(await areProved(context, [{ namespace, body }], "isViolated")).toEqual([true]);
});

test(
  "a program with no sink keeps the theorem, so that Lean finds a lost one",
  WITH_LEAN,
  async (context) => {
    const checked = flowsIn(
      entry(`\n  - tool: { name: slack_send_message, arguments: { channel: c, text: "{{mail}}" } }`),
    );
    const names = new Names();
    const [whole, cut] = [emitted(checked, names), emitted(checked, names)];
    expect(whole.hasSink).toBe(false);
    const subjects = [
      { namespace: whole.namespace, body: whole.bodyWith([THEOREM]) },
      { namespace: cut.namespace, body: cut.bodyWith([THEOREM]).replace("⟨.acts,", "⟨.sends,") },
    ];
    expect(await areProved(context, subjects, THEOREM)).toEqual([
      true,
      expect.stringContaining("the checker does not pass"),
    ]);
  },
);

test("Lean refuses marks that leave something out", WITH_LEAN, async (context) => {
  const checked = flowsIn({
    "workflow.yaml": entry(
      `
  - tool: { name: slack_get_thread, arguments: { channel: c, thread_ts: "1" }, save_as: thread }
  - parallel:
      - ${write("a.txt", "{{thread}}")}
      - call: { module: helper.yaml, parameters: { text: "{{thread.conversation}}" } }`,
      "allow: [{ tool: slack_send_message, when: channel in contacts }]",
    ),
    "helper.yaml": module(`\n  - ${act("{{text}}")}`),
  });
  const corruptions = {
    nothing: [/^/, ""],
    "a tool's source": [/(\["slack_get_thread"\].*), \.untrusted/, "$1"],
    "a tool's use": ['⟨["slack_send_message"]', "⟨[]"],
    "a sink of flow 1": ["⟨.acts,", "⟨.sends,"],
    "a sink of flow 2": ["⟨.sends,", "⟨.acts,"],
    "a guard": [/\[\[\.cell c\.rule\]\]/g, "[]"],
    "the link to a module": [/\[⟨1, \[/, "[⟨7, ["],
    "the mark of a module": [".marked (.module 1)", ".marked (.step [] .none [])"],
    "the mark of concurrent work": [".marked .concurrent", ".marked (.step [] .none [])"],
  };
  const names = new Names();
  const subjects = Object.values(corruptions).map(([from, to]) => {
    const { namespace, bodyWith } = emitted(checked, names);
    return { namespace, body: bodyWith([THEOREM]).replace(from, to) };
  });
  const outcomes = await areProved(context, subjects, THEOREM);
  for (const [index, name] of Object.keys(corruptions).entries())
    expect(outcomes[index], name).toEqual(
      index === 0 || expect.stringContaining("the checker does not pass"),
    );
});

test(
  "Lean finds a flow at exactly the functions of a chatbot where `check` does",
  WITH_LEAN,
  async (context) => {
    needsLean(context);
    const checked = CHAT_CASES.map(([, agents]) => checkAgents(context, agents).chatbots[0]);
    const found = [];
    const verdicts = await InstalledLean.use((lean) =>
      proveChatbots(lean, checked, (_, span, message) => found.push({ span, message })),
    );
    for (const [index, [name, , expected]] of CHAT_CASES.entries()) {
      const own = found
        .filter(({ span }) => span.file === checked[index].chatbot.file)
        .map(({ span, message }) => `${textOf(span)} ${/acts|sends/.exec(message)[0]}`);
      expect(own.slice(0, 1), name).toEqual(expected);
      expect(verdicts[index].guardsUntrusted === false, name).toBe(expected.length > 0);
    }
    expect(verdicts.filter(({ guardsUntrusted }) => guardsUntrusted).length).toBeGreaterThan(5);
  },
);
