import type { Named } from "../../../1-parse/source.js";
import type { Agent, EnsembleAgent, Member } from "../../../3-ir/chatbot/index.js";
import { agentsNamed, calleesOf, guardrailsOf, stepsOf } from "../../../3-ir/chatbot/walk.js";
import { reached } from "../../../support/graphs.js";
import type { Subject } from "./subject.js";

export function checkEnsembles(subject: Subject): void {
  const ensembles = subject.agents.filter((agent) => agent.kind === "ensemble");
  for (const ensemble of ensembles) {
    for (const member of ensemble.members) checkMember(subject, ensemble, member);
    for (const guardrail of guardrailsOf(ensemble)) checkGuardrail(subject, guardrail);
  }
  checkBindings(subject, ensembles);
}

function checkMember(
  { chatbot, withErrors, report }: Subject,
  ensemble: EnsembleAgent,
  member: Member,
): void {
  const agent = chatbot.agents.get(member.name);
  if (!agent || withErrors.has(agent) || withErrors.has(ensemble)) return;
  if (!agent.description && agent.kind !== "kb" && agent.kind !== "ensemble") {
    report(
      "description-missing",
      agent.span,
      `\`${ensemble.name}\` has only the name to choose \`${agent.name}\` by.`,
      {
        help: "Give it a `description` that says what it does.",
      },
    );
  }
  const has = ({ args }: Agent, name: string): boolean => args.some((arg) => arg.name === name);
  const unbound = agent.args.find(
    ({ name }) => has(ensemble, name) && !member.bindings.some(({ arg }) => arg.name === name),
  );
  if (unbound) {
    const { name } = unbound;
    report(
      "arg-not-shared",
      member.span,
      `\`${agent.name}\` and \`${ensemble.name}\` each have their own \`${name}\`.`,
      {
        help: `Equal names share nothing. To share it, put \`args: { ${name}: ref ${name} }\` under this member.`,
      },
    );
  }
}

/** A guardrail runs in the middle of a turn, so it cannot hold the conversation. */
function checkGuardrail({ chatbot, report }: Subject, { name, span }: Named): void {
  const agent = chatbot.agents.get(name);
  if (!agent) return;
  if (agent.kind === "llm") {
    if (agent.steps[0])
      report("guardrail-invalid", span, "An LLM agent with `steps` cannot be a guardrail.", {
        help: "Put the steps in a flow, and list that first.",
      });
  } else if (agent.kind === "flow") {
    const callees = (each: Agent): Agent[] =>
      each.kind === "flow" ? agentsNamed(chatbot, calleesOf(each)) : [];
    const [wait] = [...reached<Agent>([agent], callees)].flatMap((each) => {
      if (each.kind !== "flow")
        return each.kind === "kb" ? [] : [{ span: each.span, message: "this agent may wait" }];
      const waits = stepsOf(each).filter((step) => step.kind === "user" && step !== each.steps[0]);
      return waits.map((step) => ({ span: step.span, message: "it waits here" }));
    });
    if (wait) {
      report("guardrail-invalid", span, `\`${name}\` may wait for the user, which a guardrail cannot.`, {
        related: [wait],
        help: "It has the message as `_user_input`, and the reply as `_bot_reply`.",
      });
    }
  } else
    report("guardrail-invalid", span, `A guardrail is an LLM agent or a flow, and \`${name}\` is neither.`);
}

/** A binding holds for the whole program, so an arg can have only one. */
function checkBindings({ report }: Subject, ensembles: readonly EnsembleAgent[]): void {
  const first = new Map<string, Named>();
  for (const { name, bindings } of ensembles.flatMap(({ members }) => members)) {
    for (const { arg } of bindings) {
      const other = first.get(`${name}.${arg.name}`);
      if (!other) first.set(`${name}.${arg.name}`, arg);
      else {
        report("binding-conflict", arg.span, `Two ensembles bind \`${name}.${arg.name}\`.`, {
          related: [{ span: other.span, message: "the other binding" }],
          help: "A binding holds wherever the agent runs, so keep one of them.",
        });
      }
    }
  }
}
