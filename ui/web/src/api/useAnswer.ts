// An operation's answer, kept up to date.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useStore } from "../lib/store";
import { Fault, send } from "./client";
import { connection } from "./live";
import type { Op } from "./ops";

/** Enough for Back to show the last few views at once, where they were scrolled to. */
const KEPT = 24;

export interface Asked<Answer> {
  /** While another question is on its way, that of the last one. */
  data?: Answer;
  error?: Fault;
  isPending: boolean;
}

interface Known {
  key: string;
  stamp: string;
  text?: string;
  data?: unknown;
  error?: Fault;
}

const kept = new Map<string, Known>();

function keep(known: Known) {
  kept.delete(known.key);
  kept.set(known.key, known);
  for (const key of [...kept.keys()].slice(0, -KEPT)) kept.delete(key);
}

/** With a null `op`, nothing is asked. `subject` is whose changes it follows. */
export function useAnswer<Answer>(op: Op<Answer> | null, subject: "repo" | "daemon" = "repo"): Asked<Answer> {
  const { pulse, epoch } = useStore(connection);
  const repo = subject === "repo" ? pulse?.here?.root : undefined;
  const state = subject === "repo" ? pulse?.here?.stamp : pulse?.health;
  const [key, stamp] = [op && state ? JSON.stringify([repo, op.wire]) : "", `${epoch} ${state}`];
  const [own, setOwn] = useState<Known>();
  const known = kept.get(key)?.stamp === stamp ? kept.get(key) : own;
  const flight = useRef<{ key: string; controller: AbortController } | null>(null);

  // A slow answer isn't cancelled by a change, or a busy repository would never get one. It is asked again afterwards.
  useLayoutEffect(() => {
    if (flight.current?.key === key) return;
    flight.current?.controller.abort();
    flight.current = null;
    if (!op || !key) return;
    if (known?.key === key && known.stamp === stamp) return setOwn(known);
    const controller = new AbortController();
    const before = known?.key === key ? known : undefined;
    flight.current = { key, controller };
    void send(op, repo, { signal: controller.signal })
      .then((text): Known => ({ key, stamp, text, data: text === before?.text ? before.data : JSON.parse(text) }))
      .catch((thrown): Known => {
        const error = Fault.of(thrown);
        return { ...(error.isOffline && before), key, stamp, error };
      })
      .then((next) => {
        if (controller.signal.aborted) return;
        flight.current = null;
        if (!next.error) keep(next);
        setOwn(next);
      });
  }, [key, op, known, stamp, repo]);
  useEffect(() => () => flight.current?.controller.abort(), []);

  if (!key) return { isPending: false };
  const isPending = known?.key !== key;
  return { data: known?.data as Answer | undefined, error: isPending ? undefined : known.error, isPending };
}
