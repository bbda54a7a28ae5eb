import type { Entry } from "../../api/types";
import { entryHref, isCommit, isWritten, kindName } from "../../lib/entries";
import { count, firstLine, short } from "../../lib/text";
import { timeOfDay } from "../../lib/time";
import { Some, Time } from "../../parts/Bits";
import { Byline, EntryBadges, EntryIcon, PlaceLink, StateBadge } from "../../parts/EntryBits";

const FILES = 2;

export function EntryRow({ entry, isInDay }: { entry: Entry; isInDay?: boolean }) {
  const { message, files, requests, commits, todos, repeats } = entry;
  const title = isCommit(entry) ? firstLine(message) : message.slice(0, 500);
  const passage = entry.passage?.replace(title, "").trim();
  const isPassageNews = passage && !title.replace(/\s+/g, " ").includes(passage.replaceAll("…", "").trim());
  const open = todos?.filter((todo) => !todo.done).length;
  return (
    <li class="row item" data-row>
      <EntryIcon entry={entry} />
      <div class="stack tight">
        <a class="title clamped" href={entryHref(entry)} data-focus>
          {title || kindName(entry)}
        </a>
        {isPassageNews && <p class="quote clamped">{passage}</p>}
        <div class="meta">
          <span class="kind">{kindName(entry)}</span>
          {isCommit(entry) && <span class="mono">{short(entry.id)}</span>}
          <Byline entry={entry} />
          {requests && <span>{count(requests.length, "request")}</span>}
          {!!commits?.length && <span>{count(commits.length, "commit")}</span>}
          {!!open && <span class="warn">{open} to do</span>}
          {repeats > 0 && <span>{count(repeats + 1, "time")}</span>}
          {files.length > 0 && (
            <span>
              <Some
                most={FILES}
                items={files.map((place) => (
                  <PlaceLink place={place} />
                ))}
              />
            </span>
          )}
          {isWritten(entry) && [...new Set(files.map((it) => it.state))].map((state) => <StateBadge state={state} />)}
          <EntryBadges entry={entry} />
        </div>
      </div>
      <Time at={entry.created_at} as={isInDay ? timeOfDay : undefined} />
    </li>
  );
}
