import type { VNode } from "preact";
import { IS_IN_WIDGET, tellWidget } from "../frame.js";
import type { Denial } from "../state.js";
import { WORDS } from "../words.js";

/** Only the shop's site can make a pass, so the way on leads there. */
export function Denied({ denial, url }: { denial: Denial; url: string | undefined }): VNode {
  const canReload = IS_IN_WIDGET && denial !== "unknown";
  return (
    <main class="denied">
      <div role="alert">
        <h2>{WORDS.denials[denial]}</h2>
        {(canReload || !IS_IN_WIDGET) && <p>{canReload ? WORDS.reloadHelp : WORDS.goBack}</p>}
      </div>
      {canReload && (
        <button class="primary" onClick={() => tellWidget({ kind: "reload" })}>
          {WORDS.reload}
        </button>
      )}
      {!IS_IN_WIDGET && url && (
        <a class="primary" href={url}>
          {WORDS.toSite}
        </a>
      )}
    </main>
  );
}
