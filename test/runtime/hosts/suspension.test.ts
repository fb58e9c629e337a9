import { expect, test } from "vitest";
import { WaitList } from "../../../runtime/hosts/suspension.js";

test("a wait ends on its message, and returns nothing if it is aborted or replaced", async () => {
  const list = new WaitList();
  const stopper = new AbortController();
  const waits = [
    list.wait({ id: "aborted" }, stopper.signal),
    list.wait({ id: "late" }, AbortSignal.abort()),
    list.wait({ id: "replaced" }),
    list.wait({ id: "replaced" }),
  ];
  stopper.abort();
  expect(list.wake("replaced", "yes")).toBe(true);
  expect(await Promise.all(waits)).toEqual([undefined, undefined, undefined, "yes"]);
  expect(list.wake("replaced", "late")).toBe(false);
});
