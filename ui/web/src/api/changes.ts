// Changes that a person makes, and what they are told about them.

import { count, short } from "../lib/text";
import { complain, tell } from "../parts/Toasts";
import { ask, Fault } from "./client";
import { check, root } from "./live";
import { type Amendment, type Op, ops } from "./ops";
import type { Amended } from "./types";

/** Throws a `Fault`. Either way the views catch up at once. */
export async function change<Answer>(op: Op<Answer>, repo = root()): Promise<Answer> {
  try {
    return await ask(op, repo);
  } finally {
    void check();
  }
}

/** For a button: tells how it went, and whether it worked. */
export async function attempt<Answer>(failure: string, op: Op<Answer>, success: (answer: Answer) => string) {
  try {
    tell(success(await change(op)));
    return true;
  } catch (thrown) {
    complain(failure, Fault.of(thrown));
    return false;
  }
}

const DONE = { erase: "Erased", restore: "Restored", pin: "Pinned", unpin: "Unpinned" };

export function outcome(action: Amendment, entries: Amended[]): string {
  const remarks = entries.flatMap((entry) => [
    entry.for_team && `The next sync ${entry.for_team === "erased" ? "erases" : "hides"} it for the team.`,
    entry.quoted_in && `Its run, ${short(entry.quoted_in)}, still holds the output.`,
    entry.superseded_by && `${short(entry.id)} stays out of answers, since a newer note replaces it.`,
  ]);
  return [`${DONE[action]} ${count(entries.length, "entry", "entries")}.`, ...new Set(remarks.filter(Boolean))].join(
    " ",
  );
}

export const amend = (action: Exclude<Amendment, "erase">, ids: string[]) =>
  attempt(`Couldn't ${action}`, ops.amend(action, ids), ({ entries }) => outcome(action, entries));
