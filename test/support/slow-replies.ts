import { delta, sse, SSE_HEADERS, used } from "./models.js";

/** A reply that stops after `start` until `finish` is called, so that whatever is seen before then was streamed. */
export function inTwo(start, rest) {
  let finish;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const respond = (response) => {
    response.writeHead(200, SSE_HEADERS).write(sse([delta({ content: start })]));
    void finished.then(() =>
      rest === undefined
        ? response.destroy()
        : response.end(sse([delta({ content: rest }, "stop"), used(10, 5)])),
    );
  };
  return { respond, finish };
}

/** A reply that comes one character at a time, and may then call a tool. */
export function spelled(text, tool?: string, given = {}) {
  const call = {
    index: 0,
    id: "call_1",
    type: "function",
    function: { name: tool, arguments: JSON.stringify(given) },
  };
  const last = tool ? delta({ tool_calls: [call] }, "tool_calls") : delta({}, "stop");
  return {
    respond: (response) =>
      response
        .writeHead(200, SSE_HEADERS)
        .end(sse([...Array.from(text, (content) => delta({ content })), last, used(10, 5)])),
  };
}
