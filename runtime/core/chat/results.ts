import type { ToolResult } from "../host.js";
import type { Label } from "../labels/label.js";
import { show } from "../values/print.js";
import { isList, isMap, lookUp, type Value, type ValueMap } from "../values/value.js";
import type { ChatFunction } from "./definition.js";

/** A function's result, read as replies, args, a status and data. */
export interface FunctionResult {
  items: ({ bot: Value } | { arg: string; value: Value })[];
  status?: "success" | "error" | "running" | "quit";
  note: string;
  /** For a calling model only. */
  printed: string;
  /** A result that is not a list of items. */
  data: Value;
  /** If the chatbot follows labels. */
  label?: Label;
}

const STATUSES: Readonly<Record<string, FunctionResult["status"]>> = {
  success: "success",
  succeed: "success",
  complete: "success",
  error: "error",
  running: "running",
  quit: "quit",
};
const ITEM_KEYS: readonly string[] = ["bot", "arg", "slot_name", "value", "status", "msg"];

export function emptyResult(): FunctionResult {
  return { items: [], note: "", printed: "", data: null };
}

/** Only the program's own functions can reply or set args. What an outside tool or a workflow returns stays data. */
export function readResult(returned: ToolResult, kind: ChatFunction["kind"] | "agent"): FunctionResult {
  const empty = emptyResult();
  if ("error" in returned) return { ...empty, status: "error", note: returned.error };
  const { value } = returned;
  if (kind === "tool" || kind === "workflow") return { ...empty, data: value };
  if (kind === "agent" && isItem(value)) return withItems(empty, [value]);
  if (kind !== "python") return withItems(empty, value);
  const { returned: data = null, printed = "", isData } = isMap(value) ? value : {};
  return withItems(
    { ...empty, printed: show(printed) },
    typeof data === "string" && !isData ? [{ bot: data }] : data,
    true,
  );
}

/** In Python, as in MICA, a list is read as items if any map in it has an item key. Elsewhere every key must be one. */
function withItems(result: FunctionResult, value: Value, isLenient?: boolean): FunctionResult {
  const isItems =
    isList(value) && value.length > 0 && (isLenient ? value.some(hasItemKey) : value.every(isItem));
  if (!isItems) return { ...result, data: value };
  for (const item of value.filter(isMap)) {
    const { bot = null, slot_name, arg = slot_name, value: argValue = null, status, msg } = item;
    if (typeof arg === "string") result.items.push({ arg, value: argValue });
    if (bot !== null) result.items.push({ bot });
    if (typeof status !== "string" || result.status === "error") continue;
    result.status = lookUp(STATUSES, status.toLowerCase()) ?? "error";
    result.note = show(msg ?? "");
  }
  return result;
}

function hasItemKey(value: Value): value is ValueMap {
  if (!isMap(value)) return false;
  const { bot, arg, slot_name, status } = value;
  return (
    (bot ?? arg ?? slot_name) !== undefined ||
    lookUp(STATUSES, show(status ?? "").toLowerCase()) !== undefined
  );
}

function isItem(value: Value): value is ValueMap {
  return hasItemKey(value) && Object.keys(value).every((key) => ITEM_KEYS.includes(key));
}
