// The browser's storage, which may be switched off or full. Then a value lasts until the page is left.

type Shelf = "localStorage" | "sessionStorage";

const fallback = new Map<string, unknown>();

/** `undefined` removes it. */
export function remember(shelf: Shelf, key: string, value: unknown) {
  try {
    if (value === undefined) window[shelf].removeItem(key);
    else window[shelf].setItem(key, JSON.stringify(value));
    fallback.delete(key);
  } catch {
    fallback.set(key, value);
  }
}

export function recalled<T>(shelf: Shelf, key: string): T | undefined {
  try {
    return (fallback.get(key) ?? JSON.parse(window[shelf].getItem(key) ?? "null") ?? undefined) as T | undefined;
  } catch {
    return undefined;
  }
}
