/** All that passes through Temporal. Inputs, results and files go through the store. Histories hold these names. */

import type { Question } from "../../journal/entries.js";
import type { Child } from "../children/child.js";
import type { Outcome } from "../run/index.js";

/** The workflows are the same for every program, so any worker serves this queue. The number is the protocol's version. */
export const WORKFLOW_QUEUE = "spexc-2";
/** Temporal advises no more at once. */
export const MAX_CHILDREN = 500;

/** The input of a run's workflow. The workflow's id is the run's key in the store. */
export interface Job {
  /** The task queue of its activities. */
  readonly queue: string;
}

export interface Asked extends Pick<Question, "about" | "prompt" | "until"> {
  readonly id: string;
  /** Tells this question from the same one asked again. */
  readonly key: string;
}

/** Why an activity stopped advancing the run. The journal has the rest of the `Outcome`. */
export interface Stop extends Partial<
  Pick<Outcome, "message" | "failure" | "spentLimit" | "isResumable" | "needsRetry" | "reused" | "children">
> {
  readonly status: Outcome["status"];
  /** The workflow stays open, until a signal, the end of a child, or `wakeAt`. */
  readonly isWaiting?: boolean;
  readonly wakeAt?: number;
  readonly questions?: readonly Asked[];
}

/** A signal that the workflow has accepted. An answer of null means that there is none, so an `input` takes its default. */
export type Message =
  | { readonly kind: "answer"; readonly key: string; readonly text: string | null }
  | { readonly kind: "event"; readonly key: string; readonly name: string; payload: unknown; at: number };

export interface Activities {
  /** Runs the program from its journal, until the run ends or suspends. */
  advance(): Promise<Stop>;
  advanceChild(child: Child): Promise<Outcome["status"]>;
  /** Puts the message where the run finds it. Returns the reason if it is refused. */
  deliver(message: Message): Promise<string | undefined>;
}
