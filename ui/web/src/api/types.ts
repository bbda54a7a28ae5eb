// The daemon's answers, as far as the page reads them: `daemon/src/answer.rs` and `daemon/src/answer/view.rs`.

export interface Problem {
  kind: string;
  message: string;
  hint: string | null;
}

export type Lines = [first: number, last: number];
export type RunStatus = "pass" | "fail" | "unknown";
export type Kind = "decision" | "message" | "test" | "terminal" | "git-diff" | "git-commit" | "conversation";

export interface Place {
  path: string;
  lines: Lines | null;
  symbol: string | null;
  state: "current" | "changed" | "gone";
  changed_by?: string[];
}

export interface Digest {
  session: string;
  requests: string[];
  reply: string | null;
  todos: { text: string; done: boolean }[];
  commits: string[];
  updated_at: string;
}

export interface Entry extends Partial<Digest> {
  id: string;
  type: Kind;
  message: string;
  agent: string;
  author: string | null;
  tags: string[];
  created_at: string;
  commit: string | null;
  branch: string | null;
  elsewhere: boolean;
  pinned: boolean;
  private: boolean;
  hidden: boolean;
  superseded_by: string[];
  repeats: number;
  files: Place[];
  passage?: string;
  patch?: string;
  command?: string | null;
  status?: RunStatus;
  passed?: number;
  failed?: number;
  excerpt?: string;
  commented?: boolean;
  failures?: { name: string | null; file: string | null; line: number | null; message: string }[];
}

export interface Failure {
  id: string;
  name: string | null;
  file: string | null;
  line: number | null;
  message: string;
  state: "open" | "flaky" | "fixed";
  command: string | null;
  branch: string | null;
  elsewhere: boolean;
  count: number;
  first_seen: string;
  last_seen: string;
  origin: "new" | "inherited" | "unknown";
  exact: boolean;
  rerun: string | null;
  last_pass: { commit: string | null; files_since: string[] } | null;
  fix: { commits: string[]; files: string[]; patch: string } | null;
  fix_elsewhere: { branch: string; commits: string[] } | null;
  base: { trunk: string; commit: string | null; older: { commit: string | null; status: RunStatus } | null } | null;
  resolution: string | null;
  run: string;
  back?: boolean;
  alike?: number;
}

export interface TestResult {
  mark: "failed" | "passed" | "retried";
  at: string;
  branch: string | null;
  commit: string | null;
  uncommitted: boolean;
  flipped: boolean;
  on_base: boolean;
}

type Group = "open" | "flaky" | "elsewhere" | "fixed";

export interface Strips {
  failures: (Failure & { group: Group; results: TestResult[] })[];
  counts: Partial<Record<Group, number>>;
  more: boolean;
}

export interface Work {
  branch: string | null;
  commit: string | null;
  upstream: string | null;
  in_progress: string[];
  conversation: (Digest & { id: string; agent: string; branch: string | null }) | null;
  uncommitted: { status: string; path: string }[];
  uncommitted_count: number;
  testing: "passed" | "failed" | "unknown" | "untested";
  tested: { command: string; cwd: string; status: RunStatus; exact: boolean; at: string; files_since: string[] }[];
  failing: Failure[];
  more_failing: number;
  failing_elsewhere: number;
}

export interface Worktree {
  path: string;
  work: Work | null;
  problem: Problem | null;
}

export interface Code {
  first: number;
  lines: string[];
  left_out: number;
  patch: string | null;
}

export interface Note extends Entry {
  code: Code[];
}

export type Source =
  | { kind: "text"; text: string }
  | { kind: "folder"; names: string[]; more: number }
  | { kind: "unread"; limit: number }
  | { kind: "binary" | "missing" };

export interface Writing {
  lines: Lines[];
  requests: { conversation: string; agent: string; request: string }[];
}

export interface Commit extends Partial<Writing> {
  hash: string;
  author: string;
  agent: string;
  date: string;
  subject: string;
  message?: string;
}

export interface Recall {
  entries: Entry[];
  failures: Failure[];
  commits: Commit[];
  uncommitted_lines?: Writing;
  more: boolean;
}

export interface Related {
  path: string;
  score: number;
  why: string;
}

export interface Pulse {
  pid: number;
  version: string;
  repos: { path: string; missing: boolean }[];
  health: string;
  here: { root: string; repo: string; worktrees: string[]; stamp: string; watched: boolean } | null;
  problem: Problem | null;
}

export interface RepoHealth {
  path: string;
  commits: number;
  indexing: boolean;
  watcher: string;
  missing: boolean;
  problems: Problem[];
  sync: {
    remote: string;
    ref: string;
    auto: boolean;
    last_success: string | null;
    last_attempt: string | null;
    error: Problem | null;
  } | null;
}

export interface Amended {
  id: string;
  quoted_in?: string;
  for_team?: "erased" | "hidden";
  superseded_by?: string[];
}
