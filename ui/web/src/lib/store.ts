// A value that lives outside any component.

import { useLayoutEffect, useState } from "preact/hooks";

export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

export function store<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of [...listeners]) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useStore<T>(source: Store<T>): T {
  const [, show] = useState(source.get);
  useLayoutEffect(() => {
    show(source.get);
    return source.subscribe(() => show(source.get));
  }, [source]);
  return source.get();
}

/** Whether a media query holds. */
export function media(query: string): Store<boolean> {
  const list = matchMedia(query);
  const holds = store(list.matches);
  list.addEventListener("change", () => holds.set(list.matches));
  return holds;
}
