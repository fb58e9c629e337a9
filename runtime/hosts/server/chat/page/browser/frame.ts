/** The page's side of the widget. */

import { useEffect, useState } from "preact/hooks";
import type { ToPage, ToWidget } from "./widget/messages.js";

export const IS_IN_WIDGET = new URLSearchParams(location.hash.slice(1)).has("widget") && parent !== window;

export function tellWidget(message: ToWidget): void {
  if (IS_IN_WIDGET) parent.postMessage(message, "*");
}

/** A whole page is always open. */
export function usePanel(): ToPage {
  const [panel, setPanel] = useState<ToPage>({ isOpen: !IS_IN_WIDGET, takesFocus: !IS_IN_WIDGET });
  useListener("message", ({ source, data }) => IS_IN_WIDGET && source === parent && setPanel(data));
  useListener(
    "keydown",
    ({ key, isComposing }) => key === "Escape" && !isComposing && tellWidget({ kind: "close" }),
  );
  useEffect(() => tellWidget({ kind: "ready" }), []);
  return panel;
}

export function useIsTabVisible(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useListener("visibilitychange", () => setVisible(!document.hidden));
  return isVisible;
}

type Events = WindowEventMap & Pick<DocumentEventMap, "visibilitychange">;

/** The first listener that is given stays for the component's life. */
function useListener<Name extends keyof Events>(
  name: Name,
  listener: (event: Events[Name]) => unknown,
): void {
  useEffect(() => {
    const unmounted = new AbortController();
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The document's events reach the window too.
    addEventListener(name, listener as EventListener, { signal: unmounted.signal });
    return () => unmounted.abort();
  }, []);
}
