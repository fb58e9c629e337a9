import pLimit from "p-limit";
import { Progress } from "../../cli/progress.js";
import { progressName } from "../order.js";
import type { Parcels } from "../store/parcels.js";

/** The lines that a local run would print, left in the store for whoever follows the run. */
export class Feed {
  readonly progress = new Progress({ write: (text: string) => void (this.unsent += text) });
  private unsent = "";
  private sent = 0;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly parcels: Parcels,
    private readonly stay: string,
  ) {}

  flush(): Promise<void> {
    return this.inTurn(async () => {
      const { unsent } = this;
      if (unsent === "") return;
      await this.parcels.sendAs(progressName(this.stay, this.sent + 1), unsent.trimEnd());
      this.sent += 1;
      this.unsent = this.unsent.slice(unsent.length);
    });
  }
}
