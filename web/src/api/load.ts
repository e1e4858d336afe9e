// What a panel shows. Each loads by itself, so one that is refused leaves the others.
import { useEffect, useRef, useState } from "preact/hooks";
import { Store, useStore } from "../lib/store";
import { records, type Cell } from "./client";
import { asFailure, type Failure } from "./failure";

/** It is loading while it has neither a value nor a failure. */
export interface Load<T> {
  value?: T;
  failure?: Failure;
  retry: () => void;
}

type Loader<T> = (stop: AbortSignal) => Promise<T>;

const BUSY_WAITS_MS = [200, 500, 1500];

/** Rises when the editor may have changed the lake. What is shown is then loaded again. */
export const edition = new Store(0);

async function patiently<T>(load: Loader<T>, stop: AbortSignal): Promise<T> {
  for (const waitMs of BUSY_WAITS_MS) {
    try {
      return await load(stop);
    } catch (thrown) {
      if (asFailure(thrown).fault.kind !== "busy") throw thrown;
    }
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    stop.throwIfAborted();
  }
  return load(stop);
}

/** `key` must change whenever `load` would ask for something else. */
export function useLoad<T>(key: string, load: Loader<T>): Load<T> {
  const [done, setDone] = useState<{ key: string; value?: T; failure?: Failure } | null>(null);
  const [attempt, setAttempt] = useState(0);
  const seenEdition = useStore(edition);
  useEffect(() => {
    const left = new AbortController();
    void patiently(load, left.signal)
      .then((value) => ({ key, value }))
      .catch((thrown: unknown) => ({ key, failure: asFailure(thrown) }))
      .then((outcome) => {
        if (!left.signal.aborted) setDone(outcome);
      });
    return () => left.abort();
  }, [key, attempt, seenEdition]);
  const retry = () => {
    setDone(null);
    setAttempt(attempt + 1);
  };
  return done?.key === key ? { value: done.value, failure: done.failure, retry } : { retry };
}

/** The last value stays until the next has come, so that turning a page neither flickers nor loses the focus. */
export function useSteady<T>(load: Load<T>): Load<T> {
  const last = useRef(load.value);
  last.current = load.failure ? undefined : (load.value ?? last.current);
  return { ...load, value: last.current };
}

export function useRecords<Row extends Record<keyof Row, Cell>>(query: string): Load<Row[]> {
  return useLoad(query, (stop) => records<Row>(query, stop));
}
