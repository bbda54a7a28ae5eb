import { go, route, withQuery } from "./router";
import { useStore } from "./store";

const MOST = 2000;

/** How many items a list shows. It is in the address, so that Back returns to the same place. */
export function useLimit(first: number): [limit: number, showMore: (() => void) | undefined] {
  const limit = Math.min(Math.max(parseInt(useStore(route).query.get("limit") ?? "") || 0, first), MOST);
  return [limit, limit < MOST ? () => go(withQuery({ limit: limit * 2 }), { replace: true }) : undefined];
}
