// Values that several components share.
import { useLayoutEffect, useState } from "preact/hooks";

export class Store<T> {
  readonly #listeners = new Set<(value: T) => void>();
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Returns what ends it. */
  listen(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.get());
  useLayoutEffect(() => store.listen(setSeen), [store]);
  return store.get();
}

/** A text that outlasts a reload, unless the browser refuses to keep it. */
export function keptText(place: "localStorage" | "sessionStorage", key: string): Store<string> {
  const store = new Store(unlessRefused(() => window[place].getItem(key)) ?? "");
  store.listen((text) => {
    unlessRefused(() => {
      window[place].removeItem(key);
      if (text) window[place].setItem(key, text);
    });
  });
  return store;
}

function unlessRefused<T>(useStorage: () => T): T | undefined {
  try {
    return useStorage();
  } catch {
    return undefined;
  }
}
