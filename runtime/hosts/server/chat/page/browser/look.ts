/** What the page and the widget take from `config.yml`, or from the widget's tag. */
export interface Look {
  readonly title?: string;
  readonly color?: string;
}

/** Sets `--accent`, and `--on-accent` to black or white, one of which has a contrast of 4.5 with any colour. */
export function applyColor({ style }: HTMLElement, given: string | undefined = ""): void {
  const color = /^#([\da-f]{3}){1,2}$/i.test(given) ? given : "#2456d6";
  const luminance = luminanceOf(color.length === 4 ? color.replace(/\w/g, "$&$&") : color);
  const isDark = 1.05 / (luminance + 0.05) >= (luminance + 0.05) / 0.05;
  style.setProperty("--accent", color);
  style.setProperty("--on-accent", isDark ? "#fff" : "#000");
}

/** WCAG's relative luminance of `#rrggbb`. */
function luminanceOf(color: string): number {
  const channel = (at: number): number => {
    const value = parseInt(color.slice(at, at + 2), 16) / 255;
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  };
  return 0.2126 * channel(1) + 0.7152 * channel(3) + 0.0722 * channel(5);
}
