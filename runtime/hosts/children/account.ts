import type { BilledCall } from "../run/budget.js";
import type { RunState } from "../run/effects/handler.js";
import type { RunOptions } from "../run/options.js";
import type { PaidCalls } from "../run/paid-calls.js";

/** Makes a child's paid calls count as the parent's own, in its budget and in its limit on concurrency. */
export function accountForChildren(
  { account, clock, options }: RunState,
  { limit }: PaidCalls,
): RunOptions["sharedAccount"] {
  const { sharedAccount: outer } = options;
  const working =
    <T>(make: BilledCall<T>): BilledCall<T> =>
    (signal) =>
      clock.during("working", () => make(signal));
  return {
    pay: (call, signal, ask) =>
      limit(() =>
        account.pay(
          call,
          signal,
          working((stop) => outer?.pay(call, stop, ask) ?? ask(stop)),
        ),
      ),
    payForTool: (call, target, signal, make) =>
      limit(() =>
        account.payForTool(
          call,
          target,
          signal,
          working((stop) => outer?.payForTool(call, target, stop, make) ?? make(stop)),
        ),
      ),
  };
}
