import { compareSpans } from "../../compiler/1-parse/source.js";
import type { Site } from "./sites.js";

/** What the tests reached, over all programs. A module's step is reached if any of its callers' tests reached it. */
export class Coverage {
  private readonly sites = new Map<string, Site>();
  private readonly reached = new Set<string>();

  /** Adds a program's sites. The result marks one as reached, by its probe's number, and returns it. */
  track<S extends Site>(sites: readonly S[]): (probe: number) => S | undefined {
    for (const site of sites) if (!this.sites.has(keyOf(site))) this.sites.set(keyOf(site), site);
    return (probe) => {
      if (sites[probe]) this.reached.add(keyOf(sites[probe]));
      return sites[probe];
    };
  }

  /** In source order. */
  get missed(): Site[] {
    return [...this.sites.values()]
      .filter((site) => !this.reached.has(keyOf(site)))
      .toSorted((a, b) => compareSpans(a.span, b.span));
  }

  count(kind?: Site["kind"]): { reached: number; total: number } {
    const sites = [...this.sites.values()].filter((site) => site.kind === (kind ?? site.kind));
    return { reached: sites.filter((site) => this.reached.has(keyOf(site))).length, total: sites.length };
  }
}

/** One written step may be lowered to several, with labels of their own. */
function keyOf({ kind, span, label }: Site): string {
  return `${span.file.path}:${span.start}:${kind === "step" ? "" : label}`;
}
