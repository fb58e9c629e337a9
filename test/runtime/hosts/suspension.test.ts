import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { LONGEST_TIMER_MS } from "../../../runtime/core/index.js";
import { message, WaitList } from "../../../runtime/hosts/suspension.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a suspension ends on its message or at its time, whichever is first", async () => {
  const list = new WaitList();
  const until = Date.now() + 1000;
  const waits = [list.wait({ id: "a", until }), list.wait({ id: "b", until })];
  expect(list.wake("a", message("yes"))).toBe(true);
  vi.advanceTimersByTime(1000);
  expect(await Promise.all(waits)).toEqual([{ by: "message", text: "yes" }, { by: "time" }]);
  expect(list.wake("b", message("late"))).toBe(false);
});

test("a time beyond the longest timer is not reached early", async () => {
  const woken = vi.fn<(wakeup) => void>();
  void new WaitList().wait({ id: "a", until: Date.now() + LONGEST_TIMER_MS + 1000 }).then(woken);
  await vi.advanceTimersByTimeAsync(LONGEST_TIMER_MS + 999);
  expect(woken).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(woken).toHaveBeenCalledWith({ by: "time" });
});

test("a wait that is aborted, replaced or closed returns nothing and leaves no timer", async () => {
  const list = new WaitList();
  const stopper = new AbortController();
  const until = Date.now() + 1000;
  const waits = [
    list.wait({ id: "aborted", until }, stopper.signal),
    list.wait({ id: "late", until }, AbortSignal.abort()),
    list.wait({ id: "replaced", until }),
  ];
  const last = list.wait({ id: "replaced", until });
  stopper.abort();
  expect(await Promise.all(waits)).toEqual([undefined, undefined, undefined]);
  expect(vi.getTimerCount()).toBe(1);
  list.close();
  expect(await last).toBeUndefined();
  expect(vi.getTimerCount()).toBe(0);
});
