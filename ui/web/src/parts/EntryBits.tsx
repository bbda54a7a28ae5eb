// What is said of an entry wherever it is listed.

import type { Entry, Place } from "../api/types";
import { isCommit, KINDS, placeText } from "../lib/entries";
import { Badge, Branch, FileLink } from "./Bits";
import { Icon } from "./Icon";

export function EntryIcon({ entry: { type, status } }: { entry: Entry }) {
  if (status === "pass") return <Icon name="passed" tone="good" />;
  if (status === "fail") return <Icon name="failed" tone="bad" />;
  const tone = type === "conversation" ? "talk" : type === "decision" || type === "message" ? "accent" : "quiet";
  return <Icon name={KINDS[type].icon} tone={tone} />;
}

/** The agent, and the person at whose machine it was. */
export function who({ agent, author }: { agent: string; author: string | null }): string {
  return agent === "user" ? (author ?? "a person") : author ? `${agent} for ${author}` : agent;
}

export function Byline({ entry }: { entry: Entry }) {
  return (
    <>
      <span>{who(entry)}</span>
      {entry.branch && <Branch name={entry.branch} />}
    </>
  );
}

export function EntryBadges({ entry }: { entry: Entry }) {
  return (
    <>
      {entry.pinned && (
        <Badge tone="accent" icon="pin" title="A standing rule: it leads every briefing">
          Pinned
        </Badge>
      )}
      {entry.hidden && (
        <Badge icon="hidden" title="Agents are no longer told this">
          Hidden
        </Badge>
      )}
      {entry.private && (
        <Badge icon="lock" title="It is never synced">
          Private
        </Badge>
      )}
      {entry.superseded_by.length > 0 && <Badge title="A newer note replaces it">Replaced</Badge>}
      {entry.elsewhere && (
        <Badge title={`This worktree lacks ${isCommit(entry) ? "it" : "the work that it is about"}`}>Elsewhere</Badge>
      )}
      {entry.tags.map((tag) => (
        <span class="tag">#{tag}</span>
      ))}
    </>
  );
}

export function StateBadge({ state }: Pick<Place, "state">) {
  if (state === "current") return null;
  return state === "gone" ? <Badge tone="bad">Gone</Badge> : <Badge tone="warn">Changed</Badge>;
}

export function PlaceLink({ place }: { place: Place }) {
  return <FileLink path={place.path} line={place.lines?.[0]} text={placeText(place)} />;
}
