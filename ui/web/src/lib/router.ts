// Addresses: `/VIEW/ID?in=WORKTREE&…`. Every link is built here, so no stored text can become one.

import { store } from "./store";

export type ViewName = "" | "timeline" | "failures" | "notes" | "files" | "conversations" | "status";
export type Query = Record<string, string | number | undefined>;

export interface Route {
  view: string;
  id?: string;
  query: URLSearchParams;
  /** It was reached from another address of this page. */
  isFollowed: boolean;
}

function read(isFollowed: boolean): Route {
  const [, view = "", id] = location.pathname.split("/");
  return { view, id: id || undefined, query: new URLSearchParams(location.search), isFollowed };
}

export const route = store(read(false));

function address(path: string, query: Query): string {
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(pairs.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${path}?${search.replaceAll("%2F", "/")}` : path;
}

/** Stays in the same worktree, unless `query` names another. */
export function href(view: ViewName, id?: string, query: Query = {}): string {
  const path = id ? `/${view}/${encodeURIComponent(id)}` : `/${view}`;
  return address(path, { in: route.get().query.get("in") ?? undefined, ...query });
}

export const fileHref = (path: string, line?: number | null) => href("files", "", { path, line: line ?? undefined });

/** The present address, with these parameters changed. */
export function withQuery(changes: Query, path = location.pathname): string {
  return address(path, { ...Object.fromEntries(route.get().query), ...changes });
}

export function go(to: string, { replace = false, keepsScroll = false } = {}) {
  const isSame = to === location.pathname + location.search;
  history[replace || isSame ? "replaceState" : "pushState"](null, "", to);
  route.set(read(!replace));
  if (!replace && !keepsScroll) scrollTo(0, 0);
}

export function listenForLinks() {
  if (route.get().query.has("token")) go(withQuery({ token: undefined }), { replace: true });
  window.addEventListener("popstate", () => route.set(read(true)));
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const to = link?.getAttribute("href");
    const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || event.defaultPrevented);
    if (!link || !to || link.target || !isPlain) return;
    event.preventDefault();
    go(to, { keepsScroll: "keepsScroll" in link.dataset });
  });
}
