import { basename, dirname, join } from "node:path";
import { entriesOf, isList, labelOf, type Value } from "../../../runtime/core/index.js";
import { oneLine } from "../../../runtime/hosts/display.js";
import { RECORD } from "../../../runtime/hosts/run-folders.js";
import { summaryOf } from "../../../runtime/hosts/run-summary.js";
import { SharedRecords } from "../../../runtime/hosts/server/replicas/records.js";
import { RecordStore } from "../../../runtime/hosts/server/runs/record.js";
import { describeWait } from "../../../runtime/hosts/suspension.js";
import type { History } from "../../../runtime/journal/index.js";
import type { Journals, Reading } from "./journals.js";
import type { LiveRun } from "./live.js";
import type { RunSummary } from "./protocol.js";
import { shownQuestion } from "./questions.js";

const MAX_LABEL_LENGTH = 200;

const ELSEWHERE = {
  process: "Answer it in the process that runs it.",
  server: "A server has this run. To answer here, start the studio with --server and its address.",
  chatbot: "Answer it where the chatbot runs.",
};

/** Tells how a run stands, from its journal and from whatever is running it. */
export class Summaries {
  constructor(
    private readonly journals: Journals,
    private readonly own: ReadonlyMap<string, LiveRun>,
    private readonly reachesServer: boolean,
  ) {}

  /** With the reading that it was computed from. */
  async of(run: string): Promise<{ summary: RunSummary; reading: Reading }> {
    const { journals } = this;
    const { store } = journals.place;
    let reading = await journals.read(run);
    let recorded = await summaryOf(store, reading.runDir, reading.history);
    // A run that has just ended looks the same, until its last line is read.
    if (recorded.status === "crashed") {
      reading = await journals.read(run, "current");
      recorded = await summaryOf(store, reading.runDir, reading.history);
    }
    const { workflow, started, usage, milliseconds, message } = recorded;
    const { waiting, setup, end } = reading.history;
    const owner = end?.status === "done" ? undefined : await this.ownerOf(run, reading, recorded.status);
    const isCancelled = owner === "server" && (await this.isCancelled(reading));
    const elsewhere = owner && !(owner === "server" && this.reachesServer) ? ELSEWHERE[owner] : undefined;
    const questions = isCancelled ? [] : waiting.map((each) => ({ ...shownQuestion(each), elsewhere }));
    const waits = (isCancelled ? [] : recorded.waits).map((each) => ({
      step: each.id.replace(/#.*/, ""),
      text: describeWait(each),
      until: each.until,
    }));
    const isWaiting = recorded.status === "running" && questions.length + waits.length > 0;
    const status = isCancelled ? "cancelled" : isWaiting ? "waiting" : recorded.status;
    const summary = {
      run,
      workflow,
      status,
      started,
      label: entriesOf(setup.inputs)
        .map(([name, value]) => `${String(name)}: ${shortly(value)}`)
        .join(" · ")
        .slice(0, MAX_LABEL_LENGTH),
      usage,
      milliseconds,
      isReplay: setup.replay !== undefined,
      message: isCancelled ? undefined : message,
      questions,
      waits,
      isOverBudget: status === "paused" && isOverBudget(reading.history),
      owner,
    };
    return { summary, reading };
  }

  private async ownerOf(run: string, { runDir }: Reading, status: string): Promise<RunSummary["owner"]> {
    if (await this.journals.place.store.stat(join(runDir, RECORD))) return "server";
    if (/(^|\/)chats\/[^/]+\/[^/]+\//.test(run)) return "chatbot";
    return status === "running" && !this.own.get(run)?.isRunning ? "process" : undefined;
  }

  /** Only the server's record says so. */
  private async isCancelled({ runDir }: Reading): Promise<boolean> {
    const records = new SharedRecords(new RecordStore(this.journals.place.store, dirname(runDir)));
    return (await records.read(basename(runDir)))?.status === "cancelled";
  }
}

export function isOverBudget({ end }: History): boolean {
  return end?.status === "paused" && end.message?.startsWith("the budget of") === true;
}

/** With files by their names. */
function shortly(value: Value): string {
  const text = isList(value) ? value.slice(0, 20).map(labelOf).join(", ") : labelOf(value);
  return oneLine(text.slice(0, MAX_LABEL_LENGTH));
}
