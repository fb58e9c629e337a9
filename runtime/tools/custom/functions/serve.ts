import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { lookUp, toolErrorOf } from "../../../core/index.js";
import { callFunction, type UserFunction } from "./call.js";
import { THREAD_MARK, type Answer, type Request } from "./messages.js";

type Functions = Readonly<Record<string, UserFunction>>;

export const isFunctionThread: boolean = workerData === THREAD_MARK;

/** Answers the run's calls. The user's files are loaded here and nowhere else. */
export async function serveFunctions(load: () => Promise<{ default: Functions }>): Promise<void> {
  const port: MessagePort | null = parentPort;
  if (!port) return;
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A thread's port has no origin.
  const answer = (message: Answer): void => port.postMessage(message);
  const running = new Map<number, AbortController>();
  const { default: functions } = await load();

  const call = async ({ id, name, passing, given }: Request & { kind: "call" }): Promise<void> => {
    const controller = new AbortController();
    running.set(id, controller);
    try {
      const json = await callFunction(lookUp(functions, name), passing, given, controller.signal);
      answer({ id, kind: "result", json });
    } catch (error) {
      answer({ id, kind: "error", ...toolErrorOf(error) });
    }
    running.delete(id);
  };
  port.on("message", (request: Request) => {
    if (request.kind === "call") return void call(request);
    if (request.kind === "exit") process.exit();
    running.get(request.id)?.abort();
    answer({ id: request.id, kind: "aborted" });
  });
  answer({ id: 0, kind: "result", json: "null" });
}
