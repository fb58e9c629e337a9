import { Interruption, messageOf } from "../errors.js";
import { perform, toolboxOf } from "../frame.js";
import type { ToolRequest, ToolResult, ToolSpec } from "../host.js";
import { Run, type Environment } from "../run.js";
import { failureIn } from "../tool-failures.js";
import { asText } from "../values/print.js";
import { isMap, lookUp, type Value, type ValueMap } from "../values/value.js";
import { resolve, type Workflow } from "../workflow.js";
import { json } from "./ask.js";
import type { ChatFunction, ExternalAgent, LlmAgent } from "./definition.js";
import { readResult, type Report } from "./results.js";
import type { Turn } from "./turn.js";

export async function specOf({ cast, setting }: Turn, name: string): Promise<ToolSpec> {
  const known = cast.findFunction(name);
  if (known?.kind === "workflow") return known.spec;
  const spec = (await toolboxOf(setting.run.frame)).find((each) => each.name === realName(known, name));
  if (!spec) throw new Error(`the function ${name} is not available`);
  return { ...spec, name };
}

function realName(known: ChatFunction | undefined, name: string): string {
  return (known?.kind === "tool" && known.tool) || name;
}

/** A `call` step. The function's results become its own args. */
export async function callFromStep(
  turn: Turn,
  name: string,
  given: ValueMap,
  readsFailure?: boolean,
): Promise<boolean> {
  const report = await invoke(turn, { name, arguments: await withTexts(turn, name, given) }, "program");
  const definition = turn.cast.findFunction(name) ?? { kind: "tool" };
  const failure =
    definition.kind === "tool" && !readsFailure
      ? failureIn(realName(definition, name), report.data)
      : undefined;
  if (failure !== undefined) {
    turn.warn(`${name} failed: ${failure}`);
    Object.assign(report, { status: "error", note: failure });
  }
  const outcome = report.status === "error" ? "error" : "success";
  if (outcome === "success" && !report.isSkipped) keepData(turn, name, report.data);
  apply(turn, name, name, report, given);
  turn.memory.outcomes.set(name, outcome);
  return outcome === "success";
}

/** An arg has no type, so one that is given to a string parameter becomes text. Python reads its own annotations. */
async function withTexts(turn: Turn, name: string, given: ValueMap): Promise<ValueMap> {
  if (turn.cast.findFunction(name)?.kind === "python") return given;
  const { properties } = (await specOf(turn, name)).parameters;
  const entries = Object.entries(given).map(([key, value]): [string, Value] => {
    const schema = isMap(properties) ? lookUp(properties, key) : undefined;
    return [key, value !== null && isMap(schema) && schema["type"] === "string" ? asText(value) : value];
  });
  return Object.fromEntries(entries);
}

/** What an earlier call returned must not pass for this one's. */
function keepData({ scope }: Turn, name: string, data: Value): void {
  // `result` may be a field too, so the whole is kept in a cell that no reference names.
  const whole = `${name}.`;
  const cellsOf = (value: Value): [string, Value][] =>
    value === null ? [] : [["result", value], ...Object.entries(isMap(value) ? value : {})];
  for (const [field] of cellsOf(scope.get(whole))) scope.set(`${name}.${field}`, null);
  for (const [field, value] of cellsOf(data)) scope.set(`${name}.${field}`, value);
  scope.set(whole, data);
}

/** A tool call. Whatever happens, the model is told, and the user is shown no error. */
export async function callFromModel(turn: Turn, agent: LlmAgent, request: ToolRequest): Promise<string> {
  if (!agent.uses?.includes(request.name)) return `error: there is no function ${request.name}`;
  if (turn.setting.unanswered.has(request.name))
    return `error: not run, since the last call of ${request.name} may have taken effect`;
  const report = await invoke(turn, request, "model");
  const news = apply(turn, request.name, agent.name, report, request.arguments);
  const { printed, data, status, note } = report;
  const told = [
    printed.trim(),
    data === null ? "" : typeof data === "string" ? data : json(data),
    ...news,
    note || status === "error" ? `${status ?? "note"}: ${note}` : "",
  ];
  return told.filter(Boolean).join("\n") || "done";
}

/** Text that the function returns is the agent's reply, whatever kind of function it is. */
export async function callAsAgent(
  turn: Turn,
  agent: ExternalAgent,
  given: ValueMap,
): Promise<NonNullable<Report["status"]>> {
  const report = await invoke(turn, { name: agent.function, arguments: given }, "agent");
  if (typeof report.data === "string") turn.say(report.data);
  apply(turn, agent.function, agent.name, report, given);
  return report.status ?? "running";
}

async function invoke(
  turn: Turn,
  request: ToolRequest,
  caller: "program" | "model" | "agent",
): Promise<Report & { isSkipped?: true }> {
  const { name, arguments: given } = request;
  const definition = turn.cast.findFunction(name) ?? { kind: "tool" };
  turn.spend("function calls");
  const { readOnly, idempotent } = await specOf(turn, name);
  const made = readOnly || idempotent || caller === "agent" ? undefined : { name, arguments: json(given) };
  const earlier = made && turn.memory.takeSkip(made);
  if (earlier) {
    const note = `${name} was called before the program changed, and is not called again`;
    const isSame = earlier.arguments === made.arguments && earlier.outcome === "success";
    turn.warn(note);
    turn.memory.noteCall(earlier);
    return {
      items: [],
      printed: "",
      data: null,
      note,
      status: isSame ? "success" : "error",
      isSkipped: true,
    };
  }
  if (!readOnly) {
    await turn.beforeActing(`${name} ${json(given)}`);
    turn.setting.hasActed = true;
  }
  const result: ToolResult = await (definition.kind === "workflow"
    ? runWorkflow(turn, definition.workflow, given)
    : turn.step("tool", name, (context) =>
        perform(
          context,
          "tool",
          "1",
          { ...request, name: realName(definition, name) },
          caller === "program" ? caller : "model",
        ),
      ));
  if (made && "error" in result && result.outcome === "unknown") turn.setting.unanswered.add(name);
  if ("error" in result) turn.warn(`${name} failed: ${result.error}`);
  const report = readResult(
    result,
    caller === "agent" && definition.kind !== "python" ? "agent" : definition.kind,
  );
  if (made) turn.memory.noteCall({ ...made, outcome: report.status === "error" ? "error" : "success" });
  return report;
}

/** A workflow uses the chatbot's model unless it names its own, and then it gets none of the chatbot's keys. */
async function runWorkflow(turn: Turn, workflow: Workflow, given: ValueMap): Promise<ToolResult> {
  const { run } = turn.setting;
  const config = hasOwnModel(workflow, run) ? {} : run.frame.config;
  try {
    return { value: await workflow.checked(new Run({ ...run.frame, config }, turn.nextId()), given) };
  } catch (error) {
    if (error instanceof Interruption) throw error;
    return { error: messageOf(error) };
  }
}

export function hasOwnModel({ definition }: Workflow, environment: Environment): boolean {
  const { model, apiBase } = resolve(definition.config ?? {}, environment);
  return (model ?? apiBase) !== undefined;
}

/** Carries out a function's items, and gives what a model should know of them. A bare arg is `owner`'s. */
function apply(turn: Turn, name: string, owner: string, { items }: Report, given: ValueMap): string[] {
  return items.map((item) => {
    if ("bot" in item) {
      const text = expand(turn, name, item.bot, given);
      turn.say(text);
      return `The user has been told: ${json(text)}`;
    }
    const reference = item.arg.includes(".") ? item.arg : `${owner}.${item.arg}`;
    if (turn.cast.has(reference)) turn.scope.set(reference, item.value);
    else if (owner === name || item.arg.includes(".")) turn.warn(`${name} set ${reference}, which is no arg`);
    return item.arg.includes(".") || item.arg.startsWith("_") ? "" : `${item.arg} = ${json(item.value)}`;
  });
}

/** A reply may hold a user's words, so only a reference that stands in the source and in no argument is one. */
function expand({ cast, scope, text: message }: Turn, name: string, reply: Value, given: ValueMap): string {
  const definition = cast.findFunction(name);
  const written = definition?.kind === "python" ? (definition.placeholders ?? []) : [];
  const foreign = `${message} ${json(given)}`;
  return asText(reply).replace(/\$\{([^{}]+)\}/g, (whole, reference: string) => {
    if (!written.includes(reference) || foreign.includes(whole)) return whole;
    return reference === "_user_input"
      ? message
      : asText(scope.get(reference.includes(".") ? reference : `${name}.${reference}`) ?? "");
  });
}
