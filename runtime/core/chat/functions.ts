import { Interruption, messageOf } from "../errors.js";
import { perform, toolboxOf } from "../frame.js";
import type { ToolPurpose, ToolRequest, ToolResult, ToolSpec } from "../host.js";
import type { Admission } from "../rules.js";
import type { Label } from "../labels/label.js";
import { Run, type Environment, type ToolOptions } from "../run.js";
import { DECLINED, failureIn } from "../tool-failures.js";
import { numberIn } from "../values/coerce.js";
import { asText, show } from "../values/print.js";
import { isList, isMap, lookUp, valuesOf, type Value, type ValueMap } from "../values/value.js";
import { resolve, type Workflow } from "../workflow.js";
import { json } from "./ask.js";
import { HAND_OVER_SPEC, type ChatFunction, type ExternalAgent, type LlmAgent } from "./definition.js";
import type { FollowedCall, Origin } from "./followed-call.js";
import { handOver } from "./hand-over.js";
import { emptyResult, readResult, type FunctionResult } from "./results.js";
import type { Turn } from "./turn.js";
import { inWords } from "./words.js";

export async function specOf({ registry, shared }: Turn, name: string): Promise<ToolSpec> {
  const known = registry.findFunction(name);
  if (known?.kind === "workflow") return known.spec;
  if (known?.kind === "hand-over") return HAND_OVER_SPEC;
  const spec = (await toolboxOf(shared.run.frame)).find((each) => each.name === realName(known, name));
  if (!spec) throw new Error(`the function ${name} is not available`);
  return { ...spec, name };
}

/** The function as a model sees it. */
export async function offeredSpecOf(turn: Turn, name: string): Promise<ToolSpec> {
  const spec = await specOf(turn, name);
  return turn.rules?.shown(spec, realName(turn.registry.findFunction(name), name)) ?? spec;
}

/** Those of the values that the function has parameters for. */
export async function declaredBy(turn: Turn, name: string, values: ValueMap): Promise<ValueMap> {
  const { properties } = (await specOf(turn, name)).parameters;
  return Object.fromEntries(
    Object.entries(values).filter(([key]) => isMap(properties) && Object.hasOwn(properties, key)),
  );
}

export function realName(known: ChatFunction | undefined, name: string): string {
  return known?.kind === "workflow" ? known.spec.name : (known?.kind === "tool" && known.tool) || name;
}

export interface StepCallOptions extends Pick<ToolOptions, "readsFailure"> {
  /** For each argument that may have a label, the cells that it is made of. */
  from?: Readonly<Record<string, readonly string[]>>;
}

/** A `call` step. The function's results become its own args. */
export async function callFromStep(
  turn: Turn,
  name: string,
  values: ValueMap,
  { readsFailure, from }: StepCallOptions,
): Promise<boolean> {
  const request = { name, arguments: await convertTextArguments(turn, name, values) };
  const result = await invoke(turn, request, { caller: "program", from });
  const definition = turn.registry.findFunction(name) ?? { kind: "tool" };
  const failure =
    definition.kind === "tool" && !readsFailure
      ? failureIn(realName(definition, name), result.data)
      : undefined;
  if (failure !== undefined) {
    turn.warn(`${name} failed: ${failure}`);
    Object.assign(result, { status: "error", note: failure });
  }
  const outcome = result.status === "error" ? "error" : "success";
  if (outcome === "success" && !result.isSkipped) storeResult(turn, name, result);
  apply(turn, name, name, result, values);
  turn.memory.outcomes.set(name, outcome);
  return outcome === "success";
}

/** An arg may have no type, so one that is passed to a string parameter becomes text. Python does that itself, but reads no numbers. */
async function convertTextArguments(turn: Turn, name: string, values: ValueMap): Promise<ValueMap> {
  const isPython = turn.registry.findFunction(name)?.kind === "python";
  const { properties } = (await specOf(turn, name)).parameters;
  const entries = Object.entries(values).map(([key, value]): [string, Value] => {
    const schema = isMap(properties) ? lookUp(properties, key) : undefined;
    const type = value !== null && isMap(schema) ? schema["type"] : undefined;
    if (!isPython) return [key, type === "string" ? asText(value) : value];
    const isNumber = typeof value === "string" && (type === "number" || type === "integer");
    return [key, isNumber ? (numberIn(value) ?? value) : value];
  });
  return Object.fromEntries(entries);
}

/** Clears the fields of the previous result first, so that none is mistaken for this call's. */
function storeResult({ scope, labels }: Turn, name: string, { data, label }: FunctionResult): void {
  // `result` may be a field too, so the whole is kept in a cell that no reference names.
  const whole = `${name}.`;
  const cellsOf = (value: Value): [string, Value][] =>
    value === null ? [] : [["result", value], ...Object.entries(isMap(value) ? value : {})];
  for (const [field] of cellsOf(scope.get(whole))) scope.set(`${name}.${field}`, null);
  for (const [field, value] of cellsOf(data))
    scope.set(`${name}.${field}`, value, label && labels?.ofField(name, field, label));
  scope.set(whole, data, label);
}

/** A tool call. Whatever happens, the model is told, and the user is shown no error. */
export async function callFromModel(
  turn: Turn,
  agent: LlmAgent,
  request: ToolRequest,
  read: Label | undefined,
): Promise<string> {
  if (!agent.uses?.includes(request.name)) return `error: there is no function ${request.name}`;
  if (turn.shared.unknownOutcomes.has(request.name))
    return `error: not run, since the last call of ${request.name} may have taken effect`;
  const result = await invoke(turn, request, { caller: "model", read });
  const effects = apply(turn, request.name, agent.name, result, request.arguments);
  const { printed, data, status, note } = result;
  const lines = [
    printed.trim(),
    data === null ? "" : typeof data === "string" ? data : json(data),
    ...effects,
    note || status === "error" ? `${status ?? "note"}: ${note}` : "",
  ];
  const text = lines.filter(Boolean).join("\n") || "done";
  const outcome = status === "error" && note ? { error: note } : { value: data };
  return turn.registry.definition.quote?.(request.name, outcome, text) ?? text;
}

/** Text that the function returns is the agent's reply, whatever kind of function it is. */
export async function callAsAgent(
  turn: Turn,
  agent: ExternalAgent,
  values: ValueMap,
): Promise<NonNullable<FunctionResult["status"]>> {
  const result = await invoke(turn, { name: agent.function, arguments: values }, { caller: "agent" });
  if (result.label) turn.labels?.show(result.label);
  if (typeof result.data === "string") turn.say(result.data);
  apply(turn, agent.function, agent.name, result, values);
  return result.status ?? "running";
}

async function invoke(
  turn: Turn,
  request: ToolRequest,
  origin: Origin,
): Promise<FunctionResult & { isSkipped?: true }> {
  const [{ name }, { caller }] = [request, origin];
  const definition = turn.registry.findFunction(name) ?? { kind: "tool" };
  turn.count("function calls");
  const admitted = await admit(turn, definition, request);
  if ("error" in admitted) return readResult(admitted, definition.kind);
  const { request: toolRequest } = admitted;
  const followed = turn.labels?.beginCall(name, origin);
  const approval = followed ? await followed.approvalOf(admitted) : admitted.approval;
  const values = toolRequest.arguments;
  const { readOnly, idempotent } = await specOf(turn, name);
  const recorded =
    readOnly || idempotent || caller === "agent" ? undefined : { name, arguments: json(values) };
  const earlier = recorded && turn.memory.takeEarlierCall(recorded);
  if (earlier) {
    const note = `${name} was called before the program changed, and is not called again`;
    const isSame = earlier.arguments === recorded.arguments && earlier.outcome === "success";
    turn.warn(note);
    turn.memory.recordCall(earlier);
    return { ...emptyResult(), note, status: isSame ? "success" : "error", isSkipped: true };
  }
  if (!readOnly) {
    await turn.beforeSideEffect(`${name} ${json(request.arguments)}`);
    turn.shared.hadSideEffect = true;
    const index = turn.shared.unreached.indexOf(realName(definition, name));
    if (index >= 0) turn.shared.unreached.splice(index, 1);
  }
  const send = (purpose: ToolPurpose): Promise<ToolResult> =>
    turn.step("tool", name, (context) => perform(context, "tool", "1", toolRequest, purpose, approval));
  // What the engine runs itself is sent to the host only for its approval.
  const runApproved = async (action: () => Promise<ToolResult>): Promise<ToolResult> => {
    const answer = approval && (await send("module"));
    return answer && "error" in answer ? answer : await action();
  };
  const returned = await (definition.kind === "workflow"
    ? runApproved(() => runWorkflow(turn, definition.workflow, values, followed))
    : definition.kind === "hand-over"
      ? runApproved(() => runHandOver(turn, values))
      : send(caller === "program" ? caller : "model"));
  if (recorded && "error" in returned && returned.outcome === "unknown")
    turn.shared.unknownOutcomes.add(name);
  if ("error" in returned && returned.error === DECLINED) turn.shared.declinedAt = turn.replies.length;
  if ("error" in returned) turn.warn(`${name} failed: ${returned.error}`);
  const result = readResult(
    returned,
    caller === "agent" && definition.kind !== "python" ? "agent" : definition.kind,
  );
  if (recorded)
    turn.memory.recordCall({ ...recorded, outcome: result.status === "error" ? "error" : "success" });
  return { ...result, label: followed?.end(toolRequest, returned) };
}

/** The call under the tool's real name, as the chatbot's rules leave it. */
async function admit(
  turn: Turn,
  definition: ChatFunction,
  { name, arguments: given }: ToolRequest,
): Promise<Admission> {
  const request = { name: realName(definition, name), arguments: given };
  const module = definition.kind === "workflow" ? definition.spec : undefined;
  const admitted = await turn.rules?.admit(turn.context, request, module);
  if (!admitted || "error" in admitted) return admitted ?? { request };
  const { arguments: all, bound = [] } = admitted.request;
  const own = Object.fromEntries(Object.entries(all).filter(([key]) => bound.includes(key)));
  const converted = { ...all, ...(await convertTextArguments(turn, name, own)) };
  return { ...admitted, request: { ...admitted.request, arguments: converted } };
}

async function runHandOver(turn: Turn, { reason }: ValueMap): Promise<ToolResult> {
  turn.isTaskHandedOver = await handOver(turn, asText(reason ?? ""));
  return turn.isTaskHandedOver
    ? { value: null }
    : { error: "nobody is available, and the user has been told so" };
}

/** A workflow uses the chatbot's model unless it names its own, and then it gets none of the chatbot's keys. */
async function runWorkflow(
  turn: Turn,
  workflow: Workflow,
  values: ValueMap,
  followed: FollowedCall | undefined,
): Promise<ToolResult> {
  const { run } = turn.shared;
  const config = hasOwnModel(workflow, run) ? {} : run.frame.config;
  try {
    return {
      value: await workflow.checked(
        new Run(
          { ...(followed?.watching(run.frame) ?? run.frame), config, rules: turn.rules },
          turn.nextId(),
        ),
        values,
      ),
    };
  } catch (error) {
    if (error instanceof Interruption) throw error;
    return { error: messageOf(error) };
  }
}

export function hasOwnModel({ definition }: Workflow, environment: Environment): boolean {
  const { model, apiBase } = resolve(definition.config ?? {}, environment);
  return (model ?? apiBase) !== undefined;
}

/** Carries out a function's items, and returns a line about each for the model. A bare arg is `owner`'s. */
function apply(
  turn: Turn,
  name: string,
  owner: string,
  { items, label }: FunctionResult,
  values: ValueMap,
): string[] {
  return items.map((item) => {
    if ("bot" in item) {
      const text = expand(turn, name, item.bot, values);
      turn.say(text);
      if (label) turn.labels?.show(label);
      return `The user has been told: ${json(text)}`;
    }
    const reference = item.arg.includes(".") ? item.arg : `${owner}.${item.arg}`;
    if (turn.registry.has(reference)) turn.scope.set(reference, item.value, label);
    else if (owner === name || item.arg.includes(".")) turn.warn(`${name} set ${reference}, which is no arg`);
    return item.arg.includes(".") || item.arg.startsWith("_") ? "" : `${item.arg} = ${json(item.value)}`;
  });
}

/** Expands only references written in the source, never those in user input or in arguments. */
function expand(
  { registry, scope, text: message }: Turn,
  name: string,
  reply: Value,
  values: ValueMap,
): string {
  const definition = registry.findFunction(name);
  const written = definition?.kind === "python" ? (definition.placeholders ?? []) : [];
  const userText = `${message} ${json(values)}`;
  // Python writes a list that is put into a text as code.
  const text = valuesOf(values)
    .filter((value) => isList(value) && value.length > 0 && value.every((item) => typeof item === "string"))
    .reduce((said: string, list) => said.replaceAll(show(list), () => inWords(list)), asText(reply));
  return text.replace(/\$\{([^{}]+)\}/g, (whole, reference: string) => {
    if (!written.includes(reference) || userText.includes(whole)) return whole;
    return reference === "_user_input"
      ? message
      : inWords(scope.shown.get(reference.includes(".") ? reference : `${name}.${reference}`));
  });
}
