import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import type { Question } from "../../toolchain/studio/runs/protocol.js";

/** An answer that is being typed, or that was refused. */
export interface Draft {
  readonly run: string;
  readonly prompt: string;
  readonly text: string;
  readonly refusal?: string;
  readonly isSending?: boolean;
}

type Drafts = Readonly<Record<string, Draft>>;

/** By `draftKey`. They outlast their forms, and a reload of the tab. */
export const useDrafts = create<Drafts>()(
  persist(() => ({}), {
    name: "answers",
    storage: createJSONStorage(() => sessionStorage),
    partialize: (drafts: Drafts): Drafts =>
      Object.fromEntries(Object.entries(drafts).map(([key, draft]) => [key, { ...draft, isSending: false }])),
  }),
);

export function draftKey(run: string, { version }: Question): string {
  return `${run} ${version}`;
}

export function setDraft(key: string, draft: Draft | undefined): void {
  const { [key]: _, ...others } = useDrafts.getState();
  useDrafts.setState(draft ? { ...others, [key]: draft } : others, true);
}
