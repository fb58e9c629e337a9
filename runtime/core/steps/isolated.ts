import { effectContext, type StepContext } from "../frame.js";
import type { ChildBody } from "../host.js";
import { mapOf, type Value } from "../values/value.js";

type Try<T> = (context: StepContext) => Promise<T>;

/** Makes each try at a module call one effect. The module keeps its caller's rules, labels and config, and gets another host. */
export function asChild<T extends Value>(module: string, given: object, action: Try<T>): Try<T> {
  const input = mapOf(Object.entries(given).filter(([, value]) => value !== undefined));
  return async (attempt) => {
    const { frame, step, labels } = attempt;
    const child: ChildBody = {
      hasLabels: labels !== undefined,
      caller: frame.shared.host,
      run: (host, signal) =>
        action({ ...attempt, signal, frame: { ...frame, shared: { host, probes: frame.shared.probes } } }),
    };
    const context = { ...effectContext(attempt), child, isInOrder: child.hasLabels };
    context.throwIfCancelled();
    const effect = { kind: "child", key: `${step.id}#1`, step, request: { module, input } } as const;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It is what `action` has returned.
    return (await frame.shared.host.perform<"child">(effect, context)) as T;
  };
}
