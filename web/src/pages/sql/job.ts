// Work that the user starts and may cancel, one piece at a time.
import { useEffect, useRef, useState } from "preact/hooks";
import { asFailure, type Failure } from "../../api/failure";

export interface Job<T> {
  isRunning: boolean;
  value?: T;
  failure?: Failure;
  /** Does nothing while the last is running. */
  start: (work: (stop: AbortSignal) => Promise<T>) => void;
  /** Returns whether one was running. */
  cancel: () => boolean;
}

export function useJob<T>(): Job<T> {
  const [state, setState] = useState<Omit<Job<T>, "start" | "cancel">>({ isRunning: false });
  const running = useRef<AbortController | null>(null);
  useEffect(() => () => running.current?.abort(), []);
  return {
    ...state,
    start(work) {
      if (running.current) return;
      running.current = new AbortController();
      setState({ isRunning: true });
      void work(running.current.signal)
        .then((value) => ({ value }))
        .catch((thrown: unknown) => ({ failure: asFailure(thrown) }))
        .then((outcome) => {
          running.current = null;
          setState({ isRunning: false, ...outcome });
        });
    },
    cancel() {
      running.current?.abort();
      return running.current !== null;
    },
  };
}
