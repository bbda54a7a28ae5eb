// Sends one operation to the server, with the token.

import { recalled, remember } from "../lib/storage";
import type { Op } from "./ops";
import type { Problem } from "./types";

export class Fault extends Error implements Problem {
  constructor(
    readonly kind: string,
    message: string,
    readonly hint: string | null,
  ) {
    super(message);
  }

  static of(thrown: unknown): Fault {
    return thrown instanceof Fault ? thrown : new Fault("failed", String(thrown), "Reload the page.");
  }

  /** Nothing was asked, so what the page shows may still be right. */
  get isOffline(): boolean {
    return ["unreachable", "closed", "refused"].includes(this.kind);
  }
}

// Storage is for one port, unlike a cookie, and lets a link be opened in another tab.
const given = new URLSearchParams(location.search).get("token");
if (given) remember("localStorage", "token", given);

export interface Options {
  signal?: AbortSignal;
  /** Start the daemon if it is stopped. A change always does. */
  start?: boolean;
}

/** The answer as JSON text. Without `repo`, it is about the folder in which `hookctl ui` was run. */
export async function send(op: Op<unknown>, repo: string | undefined, { signal, start }: Options = {}) {
  const token = recalled<string>("localStorage", "token") ?? given ?? "";
  let response: Response, text: string;
  try {
    response = await fetch("/api", {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Hookctl-Token": token },
      body: JSON.stringify({ repo, op: op.wire, start }),
      signal,
    });
    text = await response.text();
  } catch {
    throw new Fault(
      "closed",
      "`hookctl ui` is no longer running",
      "Run it again, and open the address that it prints.",
    );
  }
  if (response.ok) return text;
  if (response.status === 403) {
    throw new Fault("refused", "this tab has no valid token", "Open the address that `hookctl ui` printed.");
  }
  const { kind, message, hint } = JSON.parse(text) as Problem;
  throw new Fault(kind, message, hint);
}

export async function ask<Answer>(op: Op<Answer>, repo: string | undefined, options?: Options): Promise<Answer> {
  return JSON.parse(await send(op, repo, options)) as Answer;
}
