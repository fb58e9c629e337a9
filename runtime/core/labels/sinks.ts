import { CODE_TOOLS } from "../abilities.js";
import type { Approval, ToolRequest } from "../host.js";
import type { ToolLabels } from "../tool-labels.js";
import { isList, isMap, type Value } from "../values/value.js";
import { keysIn, stoodWhole, textsIn } from "./addresses.js";
import { joinLabels, NO_LABEL, type Label } from "./label.js";

const FIELD_NAME = /^[a-z_]+$/i;

/** What decides whether one call has one of the two flows. */
export interface Sink {
  readonly flow: "acts" | "sends";
  /** What the model had read, or the address. */
  readonly choice: Label;
  /** What the call sends. */
  readonly data?: Label;
  /** What each written guard rests on. */
  readonly guards: readonly Label[];
  /** The addresses that the call's guards leave open, if this sink is for those alone. */
  readonly untested?: readonly string[];
}

/** Why a person must approve the call, if they must. An address may also stand in `known`, such as the run's inputs. */
export function reasonToAsk(
  request: ToolRequest,
  tool: ToolLabels,
  sinks: readonly Sink[],
  known: Label = NO_LABEL,
): string | undefined {
  const open = sinks.filter(
    ({ flow, choice, guards }) => tool[flow] && [choice, ...guards].every(({ untrusted }) => untrusted),
  );
  const acting = open.find(({ flow }) => flow === "acts")?.choice.untrusted;
  const sending = open.find(
    ({ choice, data, untested: addresses = tool.addresses }) =>
      data?.private && !hasKnownAddress(request, { ...tool, addresses }, joinLabels(choice, data, known)),
  );
  const chosen = acting && `A model chose this call after it read untrusted text from ${acting}.`;
  if (!sending) return chosen;
  const { choice, data } = sending;
  const decider =
    choice.untrusted === acting ? `${chosen} That text` : `Untrusted text from ${choice.untrusted}`;
  const owner = data?.private === choice.untrusted ? "" : ` from ${data?.private}`;
  return `${decider} may have decided where the call sends private data${owner}.`;
}

/** One question serves both the written rules and a flow. */
export function withFlow(approval: Approval | undefined, flow: string | undefined): Approval | undefined {
  return flow ? { reason: [approval?.reason ?? [], flow].flat().join(" ") } : approval;
}

function hasKnownAddress(
  { name, arguments: given }: ToolRequest,
  { addresses, writes }: ToolLabels,
  read: Label,
): boolean {
  if (addresses.length === 0 || CODE_TOOLS.includes(name)) return false;
  const valuesOf = (isWanted: (parameter: string) => boolean): Value[] =>
    Object.entries(given).flatMap(([parameter, value]) => (isWanted(parameter) ? [value] : []));
  const isAddress = (parameter: string): boolean => addresses.includes(parameter);
  const staysHere = (name: string): boolean => writes.some(({ parameter }) => parameter === name);
  const where = valuesOf(isAddress);
  const others = valuesOf((parameter) => !isAddress(parameter) && !staysHere(parameter));
  return stoodWhole(
    [...textsIn(where), ...keysIn(where).filter((key) => !FIELD_NAME.test(key))],
    read,
    textsIn(others).length + keysIn(others).length > 0 || where.some(holdsMore),
  );
}

/** A map such as `{to, body}` counts as an address, but takes its other fields with it. */
function holdsMore(address: Value): boolean {
  return isList(address) ? address.some(holdsMore) : isMap(address) && textsIn(address).length > 1;
}
