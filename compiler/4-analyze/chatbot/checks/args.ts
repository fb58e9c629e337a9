import type { Agent } from "../../../3-ir/chatbot/index.js";
import type { Arg } from "../../../3-ir/chatbot/references.js";
import {
  agentsNamed,
  agentsRunBy,
  calleesOf,
  readsOf,
  readsOfRules,
  stepsOf,
  testsIn,
} from "../../../3-ir/chatbot/walk.js";
import { didYouMean, nearest } from "../../../diagnostics/suggest.js";
import { reached } from "../../../support/graphs.js";
import type { Subject } from "./subject.js";

type Names = ReadonlySet<string>;

/** Every arg that is read can be set. A step that an error hides might be the one that sets it. */
export function checkArgs(subject: Subject): void {
  const { agents, chatbot, report } = subject;
  if (!subject.hasNoErrors) return;
  const after = agents.flatMap((agent) => (agent.kind === "ensemble" ? agent.guardrails.after : []));
  const replyGuardrails = reached(agentsNamed(chatbot, after), (each) =>
    agentsNamed(chatbot, calleesOf(each)),
  );
  const called = new Set(agents.flatMap(namesCalledBy));
  const seen = new Set<string>();
  for (const agent of [...agents, undefined]) {
    for (const read of agent ? readsOf(agent) : readsOfRules(chatbot)) {
      if (read.kind === "bot-reply" && !(agent && replyGuardrails.has(agent))) {
        report(
          "arg-never-set",
          read.span,
          "`_bot_reply` is set only for a guardrail that runs after the members.",
        );
      } else if (read.kind === "arg" && !seen.has(`${read.owner}.${read.name}`)) {
        seen.add(`${read.owner}.${read.name}`);
        checkRead(subject, read, called);
      }
    }
  }
  checkOutcomes(subject, called);
}

function checkRead(subject: Subject, read: Arg, called: Names): void {
  const { chatbot, cells, report } = subject;
  const { owner, name, span } = read;
  const own = cells.of(owner, name);
  const sources = [...reached([own], (cell) => [cells.defaultOf(cell) ?? []].flat())];
  if (sources.some((cell) => cells.settersOf(cell).length + cells.extractorsOf(cell).length > 0)) return;
  const agent = chatbot.agents.get(owner);
  if (!agent) return checkResult(subject, read, called);
  if (sources.some((cell) => cells.functionsMaySet(cell))) return;
  const members = agent.kind === "ensemble" ? agent.members : [];
  const namesake = members.find((member) =>
    chatbot.agents.get(member.name)?.args.some((arg) => arg.name === name),
  );
  report("arg-never-set", span, `Nothing sets \`${owner}.${name}\`, so it is always None.`, {
    help: namesake
      ? `\`${namesake.name}\` has an arg of that name, but equal names share nothing. Bind it with \`${name}: ref ${name}\`.`
      : `No model fills it in. Give it a value with \`set\` or a function${agent.kind === "ensemble" ? ", or bind a member's arg to it with `ref`" : ""}.`,
  });
}

/** A function may set any name, so only one that is never called, or a near miss, is reported. */
function checkResult({ chatbot, cells, report }: Subject, { owner, name, span }: Arg, called: Names): void {
  const found = chatbot.functions.get(owner);
  const meant = found?.kind === "python" ? nearest(name, found.sets) : undefined;
  if (!called.has(owner)) {
    report("arg-never-set", span, `No step calls \`${owner}\`, so \`${owner}.${name}\` is always None.`, {
      help: "When a model calls a function, what the function sets goes to that agent's args.",
    });
  } else if (meant !== undefined && !cells.functionsMaySet(`${owner}.${name}`)) {
    const replacement = `${owner}.${meant}`;
    report("arg-never-set", span, `\`${owner}\` does not set \`${name}\`.`, didYouMean(replacement));
  }
}

function checkOutcomes({ agents, report }: Subject, called: Names): void {
  const run = new Set(["main", ...called, ...agents.flatMap(agentsRunBy).map(({ name }) => name)]);
  for (const agent of agents) {
    const steps = stepsOf(agent);
    for (const [index, step] of steps.entries()) {
      // A test straight after a jump is reported as a step that cannot run.
      const before = steps[index - 1];
      for (const test of before?.kind === "next" && before.tries === undefined ? [] : testsIn(step)) {
        if (test.kind !== "outcome") continue;
        const { kind, name } = test.callee;
        if (kind === "subflow" ? !namesCalledBy(agent).includes(name) : !run.has(name))
          report(
            "comparison-impossible",
            test.span,
            `No step calls \`${name}\`, so it never has an outcome.`,
          );
      }
    }
  }
}

function namesCalledBy(agent: Agent): string[] {
  return stepsOf(agent).flatMap((step) => (step.kind === "call" ? [step.target.name] : []));
}
