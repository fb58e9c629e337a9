/// <reference lib="dom" />
// The functions here run inside the page, so each stands alone.

export interface ControlFacts {
  readonly type: string;
  readonly label: string;
  /** What a field holds, or whether a box is checked. */
  readonly value?: string;
  readonly options?: readonly string[];
  readonly isInView: boolean;
}

/** The visible things that can be clicked or filled in. */
export function findControls(): Element[] {
  const selector = `a[href], button, input, select, textarea, summary, [onclick], [contenteditable=""],
    [contenteditable=true], [role=button], [role=link], [role=checkbox], [role=radio], [role=tab],
    [role=menuitem], [role=option], [role=switch], [role=combobox], [role=textbox]`;
  const within = (root: Document | ShadowRoot): Element[] =>
    Array.from(root.querySelectorAll("*")).flatMap((element) => [
      ...(element.matches(selector) ? [element] : []),
      ...(element.shadowRoot ? within(element.shadowRoot) : []),
    ]);
  return within(document).filter((element) => {
    const { width, height } = element.getBoundingClientRect();
    return (
      width * height > 0 &&
      element.checkVisibility({ visibilityProperty: true }) &&
      !element.matches(":disabled")
    );
  });
}

export function describeControls(elements: Element[]): ControlFacts[] {
  const short = (text: string): string => text.replace(/\s+/g, " ").trim().slice(0, 100);
  const ownText = (label: Node): string =>
    Array.from(label.childNodes)
      .filter((node) => !["SELECT", "TEXTAREA"].includes(node.nodeName))
      .map((node) => node.textContent)
      .join("");
  return elements.map((element) => {
    const input = element instanceof HTMLInputElement ? element : undefined;
    const select = element instanceof HTMLSelectElement ? element : undefined;
    const field = input ?? select ?? (element instanceof HTMLTextAreaElement ? element : undefined);
    const isButton = ["submit", "button", "reset", "image"].includes(input?.type ?? "");
    const isEditable = element instanceof HTMLElement && element.isContentEditable;
    const tag = element.localName === "a" ? "link" : element.localName;
    const type = isButton
      ? "button"
      : (input?.type ?? element.getAttribute("role") ?? (isEditable ? "text" : tag));
    const labels = [
      element.getAttribute("aria-label"),
      field?.labels?.[0] && ownText(field.labels[0]),
      isButton && input?.value,
      !field && element instanceof HTMLElement && element.innerText,
      ...["placeholder", "title", "name"].map((name) => element.getAttribute(name)),
      element.querySelector("img")?.alt,
    ];
    let value = select ? select.selectedOptions[0]?.label : isButton ? undefined : field?.value;
    if (input && ["checkbox", "radio"].includes(type)) value = input.checked ? "checked" : "unchecked";
    if (type === "password") value = value && "(hidden)";
    const { top, bottom, left, right } = element.getBoundingClientRect();
    return {
      type,
      label: labels.map((label) => short(label || "")).find((label) => label !== "") ?? "",
      ...(value && { value: short(value) }),
      ...(select && { options: Array.from(select.options, ({ label }) => short(label)).slice(0, 50) }),
      isInView: bottom > 0 && right > 0 && top < innerHeight && left < innerWidth,
    };
  });
}

/** Frames the controls and writes their numbers. Returns the overlay, for removal. */
export function drawMarks([elements, numbers]: readonly [Element[], (number | null)[]]): Element {
  const overlay = document.documentElement.appendChild(document.createElement("div"));
  // A popover lies above all else, even a modal dialog.
  overlay.popover = "manual";
  overlay.style.cssText = "all:initial;position:fixed;inset:0;pointer-events:none";
  for (const [index, element] of elements.entries()) {
    if (numbers[index] === null) continue;
    const { top, left, width, height } = element.getBoundingClientRect();
    const frame = overlay.appendChild(document.createElement("div"));
    frame.style.cssText = `all:initial;position:fixed;top:${top}px;left:${left}px;width:${width}px;height:${height}px;outline:2px solid #d00`;
    const tag = frame.appendChild(document.createElement("span"));
    tag.style.cssText = `all:initial;position:absolute;${top < 14 ? "top:0" : "bottom:100%"};left:-2px;padding:0 3px;background:#d00;color:#fff;font:bold 12px/14px sans-serif`;
    tag.textContent = String(numbers[index]);
  }
  overlay.showPopover();
  return overlay;
}
