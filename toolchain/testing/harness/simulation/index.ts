/** Runs a simulation: its repeats, its verdict and its report. */

import { join, relative } from "node:path";
import type { CheckedChatbot } from "../../../../compiler/project.js";
import { messageOf } from "../../../../runtime/core/index.js";
import { describeSpend } from "../../../../runtime/hosts/display.js";
import { UsageError } from "../../../../runtime/hosts/exit.js";
import { loadEnv } from "../../../../runtime/hosts/setup/environment.js";
import type { Simulation } from "../../chat/chat-test.js";
import { Coverage } from "../../coverage.js";
import { chatSubject, type ChatSubject } from "../subjects.js";
import type { Verdict } from "../suites.js";
import { NotJudged, playDialogue, type Dialogue } from "./dialogue.js";
import { RealModels, type ModelOptions } from "./models.js";
import { saveDialogue } from "./save.js";

export interface SimulationOptions extends ModelOptions {
  readonly repeat: number;
  readonly savesFailures: boolean;
}

/** The simulations of one chatbot. They go another way each time, so they add nothing to coverage. */
export class Simulator {
  private subject: Promise<ChatSubject> | undefined;

  constructor(
    private readonly checked: CheckedChatbot,
    private readonly options: SimulationOptions,
  ) {}

  /** Throws for a missing key. Nothing is paid until what it returns is called. */
  async prepare(test: Simulation): Promise<(folder: string) => Promise<Verdict>> {
    const subject = await (this.subject ??= chatSubject(this.checked, new Coverage(), "real"));
    // Not the test's `env`: a real key must not go to a made-up address.
    const env = loadEnv(this.checked.path, "test");
    try {
      const models = new RealModels(subject.chatbot.definition, env, this.options);
      return (folder) => this.run(subject, test, models, folder);
    } catch (error) {
      throw new UsageError(`${relative("", this.checked.path)} cannot be simulated: ${messageOf(error)}`);
    }
  }

  private async run(
    subject: ChatSubject,
    test: Simulation,
    models: RealModels,
    folder: string,
  ): Promise<Verdict> {
    const { repeat } = this.options;
    const mask = (text: string): string => models.secrets.mask(text);
    const dialogues: Dialogue[] = [];
    const reasons = new Set<string>();
    for (let count = 1; count <= repeat; count += 1)
      try {
        dialogues.push(await playDialogue(subject, test, models, join(folder, `dialogue-${count}`)));
      } catch (error) {
        reasons.add(error instanceof NotJudged ? error.message : `It could not be run: ${messageOf(error)}`);
      }

    const failed = dialogues.filter(({ failures, overrun }) => overrun ?? failures.length > 0);
    const shown = failed.find(({ failures }) => failures.length > 0) ?? failed[0];
    const failures = [
      ...(shown ? [shown.overrun ?? [], shown.failures].flat() : []),
      ...[...reasons].map((reason) => ({ span: test.span, message: `Not judged. ${reason}` })),
    ];
    const passed = dialogues.length - failed.length;
    const remarks = [
      repeat > 1 &&
        dialogues.length > 0 &&
        `${passed} of ${dialogues.length} passed, ${Math.floor((passed * 100) / dialogues.length)}%`,
      repeat > 1 && dialogues.length < repeat && `${repeat - dialogues.length} not judged`,
      describeSpend(models.spend),
    ];
    const details = shown ? [...linesOf(shown), await this.save(test, shown, models, folder)] : [];
    return {
      failures: failures.map((each) => ({ ...each, message: mask(each.message) })),
      isUnjudged: !shown && reasons.size > 0,
      remark: remarks.filter(Boolean).join("; "),
      details: details.map(mask),
    };
  }

  private async save(
    test: Simulation,
    dialogue: Dialogue,
    { secrets }: RealModels,
    folder: string,
  ): Promise<string> {
    if (!this.options.savesFailures) return "With --save-failures, a dialogue that fails is saved as a test.";
    try {
      const subject = await chatSubject(this.checked, new Coverage());
      return `Saved as the test "${await saveDialogue(subject, test, dialogue, secrets, join(folder, "saved"))}".`;
    } catch (error) {
      return `Not saved. ${messageOf(error)}`;
    }
  }
}

function linesOf({ turns }: Dialogue): string[] {
  return turns.flatMap(({ user, replies }, index) => [
    ...(index === 0 ? [] : [`customer: ${user}`]),
    ...replies.map((reply) => `chatbot:  ${reply}`),
  ]);
}
