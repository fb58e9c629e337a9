import { expect, test } from "vitest";
import { Tasks } from "../../../../runtime/hosts/server/replicas/tasks.js";
import { EventRefused } from "../../../../runtime/hosts/waits/inbox.js";
import { localStore } from "../../../../runtime/storage/folder.js";
import { project } from "../../../support/project.js";

test("a worker's refusal of an event reaches the replica with its reason", async (context) => {
  const { signal } = new AbortController();
  const refuse = () => Promise.reject(new EventRefused("it has ended", "conflict"));
  const options = { store: localStore, folder: project(context, {}).path("server"), log() {}, signal };
  const tasks = new Tasks((task) => tasks.answer(task, signal, refuse), options);
  await expect(tasks.ask(["chat", "desk", "ada"], "takeEvent")).rejects.toMatchObject({ reason: "conflict" });
});
