import { useState } from "react";

/** The busy and error state of a request that the user starts. */
export function useAction(): {
  isBusy: boolean;
  error?: string;
  attempt: (work: () => Promise<unknown>) => void;
} {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  const attempt = (work: () => Promise<unknown>): void => {
    if (state.isBusy) return;
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      ({ message }: Error) => setState({ isBusy: false, error: message }),
    );
  };
  return { ...state, attempt };
}
