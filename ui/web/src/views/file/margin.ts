// Lays the daemon's answers about a file out by line.

import type { Commit, Entry, Failure, Lines, Place, Recall, Writing } from "../../api/types";

/** One run of lines, and what wrote it. */
export interface Origin {
  first: number;
  /** Missing for lines that aren't committed. */
  commit?: Commit;
  requests: Writing["requests"];
  /** From 0 for the file's oldest commit to 1 for its newest. */
  recency: number;
}

export type Annotation = { lines: Lines } & ({ note: Entry; state: Place["state"] } | { failure: Failure });

/** By line number. */
export function originsByLine(blame?: Recall): (Origin | undefined)[] {
  const origins: Origin[] = [];
  const add = ({ lines = [], requests = [] }: Partial<Writing>, recency: number, commit?: Commit) => {
    for (const [first, last] of lines) {
      origins.length = Math.max(origins.length, last + 1);
      origins.fill({ first, commit, requests, recency }, first, last + 1);
    }
  };
  blame?.commits.forEach((commit, at, all) => add(commit, 1 - at / all.length, commit));
  add(blame?.uncommitted_lines ?? {}, 1);
  return origins;
}

/** The failures and notes that are on certain lines of the file. */
export function annotationsOn(path: string, memory?: Recall): Annotation[] {
  const failures = (memory?.failures ?? []).flatMap((failure): Annotation[] => {
    const { file, line, state, elsewhere } = failure;
    return file === path && line && state !== "fixed" && !elsewhere ? [{ lines: [line, line], failure }] : [];
  });
  const notes = (memory?.entries ?? []).flatMap((note) =>
    note.files.flatMap(({ path: cited, lines, state }) => (cited === path && lines ? [{ lines, note, state }] : [])),
  );
  return [...failures, ...notes];
}

export const covers = ({ lines }: Annotation, line: number) => lines[0] <= line && line <= lines[1];

export const toneOf = (it: Annotation) => ("failure" in it ? "bad" : it.state === "current" ? "accent" : "warn");
