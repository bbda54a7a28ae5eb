import { useState } from "preact/hooks";
import type { Code, Note, Place } from "../../api/types";
import { useHighlight } from "../../highlight/useHighlight";
import { entryHref, kindName } from "../../lib/entries";
import { fileHref } from "../../lib/router";
import { classes, count, firstLine } from "../../lib/text";
import { CommitLink, Prose, Some, Time } from "../../parts/Bits";
import { Diff } from "../../parts/Diff";
import { Byline, EntryBadges, PlaceLink, StateBadge } from "../../parts/EntryBits";
import { Actions } from "./Actions";

export function NoteCard({ note, isTicked, onTick }: { note: Note; isTicked: boolean; onTick: (is: boolean) => void }) {
  const unquoted = note.files.slice(note.code.length);
  return (
    <article class={classes("card note", isTicked && "ticked", note.files.length === 0 && "alone")} data-row>
      <div class="note-text">
        <input
          type="checkbox"
          aria-label={`Select: ${firstLine(note.message).slice(0, 80)}`}
          checked={isTicked}
          onChange={(event) => onTick(event.currentTarget.checked)}
          data-focus
          data-key="x"
        />
        <div class="stack tight">
          <Prose text={note.message} />
          <div class="meta">
            <a class="kind" href={entryHref(note)}>
              {kindName(note)}
            </a>
            <Byline entry={note} />
            <Time at={note.created_at} />
            <EntryBadges entry={note} />
          </div>
          <Actions entry={note} />
        </div>
      </div>
      {note.files.length > 0 && (
        <div class="note-code">
          {note.code.map((code, at) => (
            <Cited key={at} place={note.files[at]!} code={code} />
          ))}
          {unquoted.length > 0 && (
            <p class="code-head">
              <span>
                <Some
                  most={6}
                  items={unquoted.map((place) => (
                    <PlaceLink place={place} />
                  ))}
                />
              </span>
            </p>
          )}
        </div>
      )}
    </article>
  );
}

function Cited({ place, code }: { place: Place; code: Code }) {
  const { path, lines, symbol, state, changed_by: commits = [] } = place;
  const [showsPatch, setShowsPatch] = useState(false);
  const render = useHighlight(path, code.lines);
  const isCited = (line: number) => lines && lines[0] <= line && line <= lines[1];
  return (
    <div class={`cited is-${state}`}>
      <div class="code-head">
        <span class="inline">
          <PlaceLink place={place} />
          {symbol && <span class="mono quiet">{symbol}</span>}
          <StateBadge state={state} />
          {state !== "current" && (
            <span class="quiet">
              {commits.length > 0 ? "by " : "not committed"}
              <Some
                most={2}
                items={commits.map((hash) => (
                  <CommitLink hash={hash} />
                ))}
              />
            </span>
          )}
        </span>
        {code.patch && (
          <button type="button" class="link" aria-pressed={showsPatch} onClick={() => setShowsPatch(!showsPatch)}>
            {showsPatch ? "Show it as it is" : "Show what changed"}
          </button>
        )}
      </div>
      {showsPatch && code.patch ? (
        <Diff patch={code.patch} path={path} />
      ) : code.lines.length > 0 ? (
        <div class="code">
          {code.lines.map((_, at) => (
            <div class={classes("code-line", isCited(code.first + at) && "marked")}>
              <span class="number">{code.first + at}</span>
              <code>{render(at)}</code>
            </div>
          ))}
          {code.left_out > 0 && (
            <a class="hunk" href={fileHref(path, code.first + code.lines.length)}>
              {count(code.left_out, "more line")}
            </a>
          )}
        </div>
      ) : (
        <p class="remark">
          {state === "gone"
            ? "This file has been deleted."
            : state === "changed"
              ? "The code that it cited has been deleted."
              : "No lines to show: it is a folder, not text, or not there yet."}
        </p>
      )}
    </div>
  );
}
