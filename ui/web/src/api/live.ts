// Asks every second whether anything has changed. The views ask again only when it has.

import { go, route, withQuery } from "../lib/router";
import { store } from "../lib/store";
import { tell } from "../parts/Toasts";
import { ask, Fault } from "./client";
import { ops } from "./ops";
import type { Pulse } from "./types";

const INTERVAL_MS = 1000;

export interface Connection {
  /** The last that came, which stays while there is a fault. */
  pulse?: Pulse;
  fault?: Fault;
  /** Rises when answers may be stale though the stamps don't say so. */
  epoch: number;
}

export const connection = store<Connection>({ epoch: 0 });

let timer: number | undefined;
let latest: AbortController | undefined;

export const root = () => connection.get().pulse?.here?.root;
const wanted = () => route.get().query.get("in") ?? undefined;

export async function check({ start = false } = {}): Promise<Fault | undefined> {
  clearTimeout(timer);
  latest?.abort();
  const { signal } = (latest = new AbortController());
  const outcome = await ask(ops.pulse(), wanted(), { signal, start }).catch((thrown) => Fault.of(thrown));
  if (signal.aborted) return;
  if (!document.hidden) timer = window.setTimeout(() => void check(), INTERVAL_MS);
  const known = connection.get();
  if (outcome instanceof Fault) {
    if (known.fault?.message !== outcome.message) connection.set({ ...known, fault: outcome });
    return outcome;
  }
  const other = outcome.repos.find((repo) => !repo.missing);
  if (!wanted() && !outcome.here && other) {
    if (!known.pulse) tell(`Showing a registered repository, because ${outcome.problem?.message}.`);
    go(withQuery({ in: other.path }), { replace: true });
    return;
  }
  if (known.fault || JSON.stringify(known.pulse) !== JSON.stringify(outcome)) {
    connection.set({ pulse: outcome, epoch: known.epoch + (known.fault ? 1 : 0) });
  }
  // An address means the same repository in whichever folder `hookctl ui` is run next.
  if (!wanted() && outcome.here) go(withQuery({ in: outcome.here.root }), { replace: true });
}

export function askAgain() {
  connection.set({ ...connection.get(), epoch: connection.get().epoch + 1 });
}

export function follow() {
  let followed = wanted();
  route.subscribe(() => {
    if (followed === wanted()) return;
    followed = wanted();
    if (followed === root()) return;
    connection.set({ ...connection.get(), pulse: undefined });
    void check();
  });
  document.addEventListener("visibilitychange", () => void (document.hidden || check()));
  window.addEventListener("focus", () => connection.get().pulse?.here?.watched === false && askAgain());
  void check();
}
