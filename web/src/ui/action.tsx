import type { VNode } from "preact";
import { useState } from "preact/hooks";

export interface Action {
  busy: boolean;
  /** Why the last run failed, ready to be placed on the page. */
  failure: VNode | null;
  run: (work: () => Promise<unknown>) => void;
}

/** The state of something that the user asks for and that can fail. */
export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [message, setMessage] = useState<string | null>(null);
  const run = (work: () => Promise<unknown>): void => {
    setBusy(true);
    setMessage(null);
    work()
      .catch((error: unknown) => setMessage(error instanceof Error ? error.message : String(error)))
      .finally(() => setBusy(false));
  };
  return { busy, run, failure: message === null ? null : <Failure message={message} /> };
}

export function Failure({ message }: { message: string }): VNode {
  return (
    <p class="notice failure" role="alert">
      {message}
    </p>
  );
}
