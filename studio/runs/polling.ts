import { useEffect, useEffectEvent, useState } from "react";
import { ApiError } from "../api.js";
import { useStudio } from "../state/store.js";

/** The pause for what does not change by itself. */
export const NEVER = 2 ** 30;
/** A slow reply lengthens the pause, so that a large run leaves the page and the server time for other work. */
const PAUSE_PER_WAIT = 2;

/** Polls while the page is visible. `ask` returns null if nothing has changed. */
export function usePolled<Value>(
  key: string,
  pauseMs: number | ((last: Value | undefined) => number),
  ask: (last: Value | undefined) => Promise<Value | null>,
): { value?: Value; error?: string } {
  const [state, setState] = useState<{ key: string; value?: Value; error?: string }>({ key });
  const actions = useStudio((state) => state.runActions);
  const current = state.key === key ? state : { key, value: undefined, error: undefined };
  const askNow = useEffectEvent(async () => {
    const value = await ask(current.value);
    // An equal reply keeps the old object, so that nothing is rendered again.
    return value === null || JSON.stringify(value) === JSON.stringify(current.value) ? current.value : value;
  });
  const pauseAfter = useEffectEvent((last?: Value) =>
    typeof pauseMs === "number" ? pauseMs : pauseMs(last),
  );

  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    const poll = async (): Promise<void> => {
      const started = performance.now();
      const next = document.hidden
        ? undefined
        : await askNow().then(
            (value) => ({ key, value, error: undefined }),
            // The page says so if the server has stopped, and what was visible can still be read.
            (error: Error) =>
              error instanceof ApiError && error.status === 0
                ? undefined
                : { key, value: undefined, error: error.message },
          );
      if (!isWanted) return;
      if (next)
        setState((old) =>
          old.key === key && old.value === next.value && old.error === next.error ? old : next,
        );
      const pause = Math.max(pauseAfter(next?.value), PAUSE_PER_WAIT * (performance.now() - started));
      timer = setTimeout(() => void poll(), pause);
    };
    void poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, actions]);
  return current;
}
