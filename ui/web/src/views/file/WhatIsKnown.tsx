// What `hookctl recall` gives for a file or a folder.

import { useState } from "preact/hooks";
import { ops } from "../../api/ops";
import type { Entry } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { entryHref, isWritten } from "../../lib/entries";
import { Prose, Some, Time } from "../../parts/Bits";
import { EntryBadges, EntryIcon, PlaceLink, StateBadge, who } from "../../parts/EntryBits";
import { FailureLine } from "../../parts/FailureBits";
import { Await, More } from "../../parts/States";
import { Card } from "../../parts/View";

const FIRST_LISTED = 10;

export function useMemory(path: string, first: number) {
  const [depth, setDepth] = useState(first);
  return { asked: useAnswer(ops.recall(path, depth)), deepen: () => setDepth(depth * 4) };
}

export function WhatIsKnown({ memory, about }: { memory: ReturnType<typeof useMemory>; about: "file" | "folder" }) {
  const [listed, setListed] = useState(FIRST_LISTED);
  return (
    <Card title={`On this ${about}`}>
      <Await asked={memory.asked}>
        {({ failures, entries, more }) => {
          const all = [
            ...failures.map((failure) => <FailureLine key={failure.id} failure={failure} />),
            ...entries.map((entry) => <EntryLine key={entry.id} entry={entry} />),
          ];
          const showMore = () => {
            setListed(listed * 4);
            if (more) memory.deepen();
          };
          if (all.length === 0) {
            return <p class="remark">No notes or failures. Add a note, and agents get it when they edit here.</p>;
          }
          return (
            <div class="stack padded">
              <ul class="items roomy">{all.slice(0, listed)}</ul>
              {(more || all.length > listed) && <More onClick={showMore} />}
            </div>
          );
        }}
      </Await>
    </Card>
  );
}

export function EntryLine({ entry, isWhole }: { entry: Entry; isWhole?: boolean }) {
  const places = isWritten(entry) ? entry.files : [];
  return (
    <li class="item">
      <EntryIcon entry={entry} />
      <div class="stack tight">
        {isWhole ? (
          <Prose lines={6} text={entry.message} />
        ) : (
          <a class="title clamped" href={entryHref(entry)}>
            {entry.message.slice(0, 300)}
          </a>
        )}
        <div class="meta">
          {isWhole ? <a href={entryHref(entry)}>Note by {who(entry)}</a> : <span>{who(entry)}</span>}
          <Time at={entry.created_at} />
          {!isWhole && places.length > 0 && (
            <span>
              <Some
                most={1}
                items={places.map((place) => (
                  <PlaceLink place={place} />
                ))}
              />
            </span>
          )}
          {[...new Set(places.map((it) => it.state))].map((state) => (
            <StateBadge state={state} />
          ))}
          <EntryBadges entry={{ ...entry, tags: [] }} />
        </div>
      </div>
    </li>
  );
}
