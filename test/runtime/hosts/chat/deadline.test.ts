import { expect, onTestFinished, test, vi } from "vitest";
import { withDeadline } from "../../../../runtime/hosts/chat/deadline.js";

test("a turn's deadline counts the time in which it waits for any model call, and no other", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const ask = (seconds, signal) =>
    new Promise((resolve, reject) => {
      setTimeout(resolve, seconds * 1000, "a reply");
      signal.addEventListener("abort", () => reject(signal.reason));
    });
  const model = withDeadline({ ask } as never, 45);
  const calls = async (...durations) => {
    const endings = durations.map((seconds) => model.ask(seconds).catch(({ message }) => message));
    await vi.advanceTimersByTimeAsync(100_000);
    return await Promise.all(endings);
  };
  const late = expect.stringContaining("has waited 45 s");
  expect(await calls(30, 30, 10)).toEqual(["a reply", "a reply", "a reply"]);
  expect(await calls(14, 16)).toEqual(["a reply", late]);
  expect(await calls(1)).toEqual([late]);
});
