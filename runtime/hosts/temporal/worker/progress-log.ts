import pLimit from "p-limit";
import { Progress } from "../../cli/progress.js";
import { progressName } from "../run-request.js";
import type { Payloads } from "../store/payloads.js";

/** Stores the progress lines that a local run would print, for the client that follows the run. */
export class ProgressLog {
  readonly progress = new Progress({ write: (text: string) => void (this.unsent += text) });
  private unsent = "";
  private sent = 0;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly payloads: Payloads,
    private readonly lease: string,
  ) {}

  flush(): Promise<void> {
    return this.inTurn(async () => {
      this.progress.flush();
      const { unsent } = this;
      if (unsent === "") return;
      await this.payloads.sendAs(progressName(this.lease, this.sent + 1), unsent.trimEnd());
      this.sent += 1;
      this.unsent = this.unsent.slice(unsent.length);
    });
  }
}
