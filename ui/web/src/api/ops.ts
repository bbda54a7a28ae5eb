// Each operation that the page uses, with the type of its answer. `ui/src/forward.rs` lets no other through.

import type * as T from "./types";

export interface Op<Answer> {
  wire: unknown;
  /** Never set; it only carries the type. */
  answer?: Answer;
}

export interface Search {
  query?: string;
  type?: string;
  agent?: string;
  author?: string;
  tags?: string[];
  file?: string;
  since?: string;
  state?: string;
  limit: number;
}

export interface NewNote {
  message: string;
  type?: string;
  files: string[];
  tags: string[];
  supersedes?: string;
  pinned: boolean;
  private: boolean;
}

export type Amendment = "erase" | "restore" | "pin" | "unpin";
export type Queue = Record<"changed" | "gone" | "hidden" | "pinned" | "limit", number>;

interface Listed {
  more: boolean;
  remarks: string[];
}

const op = <Answer>(wire: unknown): Op<Answer> => ({ wire });
const view = <Answer>(wire: unknown) => op<Answer>({ view: wire });
const tool = (name: string, args: object) => op<{ text: string }>({ tool: { name, arguments: args, agent: "user" } });

export const ops = {
  pulse: () => view<T.Pulse>("pulse"),
  status: () => op<{ repos: T.RepoHealth[] }>("status"),
  worktrees: () => view<{ worktrees: T.Worktree[] }>("worktrees"),
  briefing: () => tool("recall_context", {}),
  search: (search: Search) => op<Listed & { results: T.Entry[] }>({ search }),
  entry: (id: string) => op<T.Entry>({ show: { id } }),
  commit: (ref: string) => tool("git_show", { ref }),
  failure: (id: string) => op<T.Failure>({ show: { id } }),
  strips: (test: string | undefined, limit: number, apart: boolean) =>
    view<T.Strips>({ strips: { test, limit, apart } }),
  notes: (notes: Search) => view<Listed & { notes: T.Note[] }>({ notes }),
  queue: () => view<Queue>("queue"),
  source: (path: string) => view<{ path: string; content: T.Source }>({ source: { path } }),
  origins: (path: string) => view<T.Recall>({ origins: { path } }),
  paths: (words: string) => view<{ paths: string[]; more: boolean }>({ paths: { words } }),
  recall: (file: string, depth: number) => op<T.Recall>({ recall: { file, depth } }),
  related: (file: string, limit: number) => op<{ files: T.Related[] }>({ related: { file, limit } }),
  conversations: (limit: number) =>
    op<{ conversations: T.Entry[]; more: boolean; recording: boolean }>({ conversations: { limit } }),

  note: (note: NewNote) => view<{ id: string; known: boolean; warnings: string[] }>({ note }),
  amend: (action: Amendment, ids: string[]) => op<{ entries: T.Amended[] }>({ amend: { action, ids } }),
  resolve: (id: string) => op<unknown>({ resolve: { id } }),
};
