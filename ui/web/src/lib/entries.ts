// How each kind of entry is named, drawn and reached.

import type { Entry, Failure, Kind, Place } from "../api/types";
import type { IconName } from "../parts/Icon";
import { href } from "./router";
import { firstLine } from "./text";

export const KINDS: Record<Kind, { name: string; icon: IconName }> = {
  conversation: { name: "Conversation", icon: "conversation" },
  "git-commit": { name: "Commit", icon: "commit" },
  decision: { name: "Decision", icon: "bulb" },
  message: { name: "Message", icon: "note" },
  test: { name: "Test run", icon: "beaker" },
  terminal: { name: "Command", icon: "terminal" },
  "git-diff": { name: "Diff", icon: "diff" },
};

/** Search gives a commit its hash as its id. Any other entry of that type is someone's note on a commit. */
export const isCommit = (entry: Entry) => entry.id === entry.commit;

export const isWritten = (entry: Entry) => entry.type === "decision" || entry.type === "message";

export const kindName = (entry: Entry) =>
  entry.type === "git-commit" && !isCommit(entry) ? "Note on a commit" : KINDS[entry.type].name;

export const entryHref = (entry: Entry) => href(entry.type === "conversation" ? "conversations" : "timeline", entry.id);

export const failureTitle = (failure: Pick<Failure, "name" | "message">) =>
  failure.name ?? (firstLine(failure.message) || "Failure");

/** As `--files` takes it. */
export function placeText({ path, lines }: Pick<Place, "path" | "lines">): string {
  return !lines ? path : lines[0] === lines[1] ? `${path}:${lines[0]}` : `${path}:${lines[0]}-${lines[1]}`;
}
