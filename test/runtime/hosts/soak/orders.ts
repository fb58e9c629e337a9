/** The program of the soak test in its versions, and what a run of each must do. */

import { workflow } from "../../../support/project.js";
import { task, tool } from "../../../support/runs.js";

export const FIRST_VERSION = { number: 0, draft: "a", thanks: "a", notes: 0, checks: false, napsFirst: true };
export type Version = typeof FIRST_VERSION;

/** A paused run can be upgraded across some of these, depending on how far it has come. */
export const EDITS: Record<string, (version: Version) => Partial<Version>> = {
  "reword the first prompt": ({ draft }) => ({ draft: `${draft}a` }),
  "reword the last prompt": ({ thanks }) => ({ thanks: `${thanks}a` }),
  "insert a step above all": ({ notes }) => ({ notes: notes + 1 }),
  "insert a call": () => ({ checks: true }),
  "move the timer": ({ napsFirst }) => ({ napsFirst: !napsFirst }),
};

export interface Order {
  readonly n: number;
  /** In seconds. A server pauses a run for more than one. */
  readonly nap: number;
  /** A late payment is sent once the wait for it has timed out. */
  readonly payment: "early" | "awaited" | "late";
}

export function programOf({ number, draft, thanks, notes, checks, napsFirst }: Version, ledger: string) {
  const post = (what, json, more = {}, rest = {}) =>
    tool(
      "http_request",
      {
        method: "POST",
        url: ledger,
        headers: { Authorization: "Bearer ${LEDGER_TOKEN}" },
        json: { text: `${what} {{n}} ${json}` },
        ...more,
      },
      rest,
    );
  const payment = (name, timeout) => ({
    wait: {
      event: "paid",
      name,
      output: "string",
      timeout,
      save_as: name,
      on_timeout: [{ let: { [name]: "'none'" } }],
    },
  });
  const waits = [{ wait: "{{nap}}" }, payment("first", "{{patience}}")];
  const steps = [
    ...Array.from({ length: notes }, (_, index) => ({ let: { note: index } })),
    task(`draft {{n}} ${draft}`, { save_as: "draft" }),
    post("reserve", "{{draft}}", { idempotent: true }),
    ...(napsFirst ? waits : waits.toReversed()),
    ...(checks ? [task("check {{n}}")] : []),
    { input: { prompt: "Ship {{draft}}?", save_as: "said" } },
    // It takes a late payment, and would take a repeated one.
    payment("second", 0),
    // After a crash a person is asked about this one, and fails the step if it has acted.
    post("ship", "{{draft}} {{first}} {{second}} {{said}}", {}, { on_error: [{ let: { note: 0 } }] }),
    task(`thanks {{n}} ${thanks}`, { save_as: "thanks" }),
    { return: `${number} {{draft}} {{thanks}}` },
  ];
  return workflow(steps, { name: "order", inputs: { n: "integer", nap: "number", patience: "number" } });
}

export const inputsOf = ({ n, nap, payment }: Order) => ({
  n,
  nap,
  patience: payment === "late" ? 1.2 : 86_400,
});

/** The texts of the run's calls in their order, and its result, given the replies that it got. */
export function expectedOf({ n, payment }: Order, version: Version, replyTo: (kind: string) => string) {
  const draft = replyTo("draft");
  const paid = payment === "late" ? `none paid-${n}` : `paid-${n} none`;
  return {
    calls: [
      `draft ${n} ${version.draft}`,
      `reserve ${n} ${draft}`,
      ...(version.checks ? [`check ${n}`] : []),
      `ship ${n} ${draft} ${paid} yes-${n}`,
      `thanks ${n} ${version.thanks}`,
    ],
    result: `${version.number} ${draft} ${replyTo("thanks")}`,
  };
}
