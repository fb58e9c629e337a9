import type { JunitCase, JunitSuite } from "../../system/junit.js";
import { feedbackOn } from "../feedback.js";
import { culpritsOf } from "./gates.js";
import type { Report } from "./report.js";
import { armName, percent, shortened } from "./summary.js";

const MAX_MESSAGE_LENGTH = 2000;

/** A suite for each arm, with its gates and its items. As with the exit code, a wrong item fails only with a gate. */
export function junitSuites(report: Report): JunitSuite[] {
  return report.arms.map((_, arm) => {
    const gates = report.gates.filter((gate) => gate.arm === arm);
    const culprits = new Set(gates.flatMap((gate) => culpritsOf(report, gate)));
    const ofGates = gates.map(({ kind, isPassed, reason }): JunitCase => ({
      name: `gate: ${kind}`,
      seconds: 0,
      ...(isPassed ? { output: reason } : { problem: { kind: "failure", message: reason } }),
    }));
    const ofItems = report.items.flatMap(({ id, expected, trials }): JunitCase[] => {
      const trial = trials[arm];
      if (!trial) return [];
      const message = shortened(
        `${percent(trial.score)}: ${feedbackOn(trial, expected)}`,
        MAX_MESSAGE_LENGTH,
      );
      const kind = trial.status === "scored" ? culprits.has(id) && "failure" : "error";
      const outcome: Partial<JunitCase> = kind ? { problem: { kind, message } } : { output: message };
      return [{ name: id, seconds: trial.milliseconds / 1000, ...outcome }];
    });
    return { name: `${report.workflow} (${armName(report, arm)})`, cases: [...ofGates, ...ofItems] };
  });
}
