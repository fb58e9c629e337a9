/** What the widget posts to the chat page in its frame. */
export interface ToPage {
  readonly isOpen: boolean;
  /** The visitor has just opened it. */
  readonly takesFocus: boolean;
}

/** What the page posts to the widget. The page does not know the site's origin, so these hold nothing private. */
export type ToWidget =
  { readonly kind: "ready" | "close" | "reload" } | { readonly kind: "unread"; readonly count: number };
