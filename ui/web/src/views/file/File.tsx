// One file: its source with the margin, and beside it what is known of the chosen line and of the whole.

import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { ops } from "../../api/ops";
import type { Lines, Source as Content } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { placeText } from "../../lib/entries";
import { go, route, withQuery } from "../../lib/router";
import { useStore } from "../../lib/store";
import { count, lastName, sentence } from "../../lib/text";
import { Icon } from "../../parts/Icon";
import { Empty } from "../../parts/States";
import { View } from "../../parts/View";
import { AddNote } from "../notes/Editor";
import { LineCard } from "./LineCard";
import { annotationsOn, originsByLine } from "./margin";
import { RelatedFiles } from "./RelatedFiles";
import { Source } from "./Source";
import { useMemory, WhatIsKnown } from "./WhatIsKnown";

/** Browsers refuse an address that changes as fast as a key repeats. */
const ADDRESS_PAUSE_MS = 200;

interface Props {
  path: string;
  content: Content;
  heading: ComponentChildren;
}

export function File({ path, content, heading }: Props) {
  const text = content.kind === "text" ? content.text : "";
  const lines = useMemo(() => (text ? text.replace(/^\ufeff|\r?\n$/g, "").split(/\r?\n/) : []), [text]);
  const memory = useMemory(path, 50);
  const blame = useAnswer(lines.length > 0 ? ops.origins(path) : null);
  const origins = useMemo(() => originsByLine(blame.data), [blame.data]);
  const annotations = useMemo(() => annotationsOn(path, memory.asked.data), [path, memory.asked.data]);
  const [chosen, choose] = useChosen(lines.length);
  const blaming = blame.error ? sentence(blame.error.message) : blame.isPending && "Finding who wrote each line…";
  return (
    <View
      class="file"
      title={lastName(path)}
      heading={heading}
      actions={<AddNote place={placeText({ path, lines: chosen ? ordered(chosen) : null })} />}
    >
      <div class="columns sidebar">
        {lines.length > 0 ? (
          <div class="card source">
            <div class="code-head">
              <span class="quiet clipped" aria-busy={blame.isPending}>
                {count(lines.length, "line")}
                {blaming ? ` · ${blaming}` : blame.data && ` · ${count(blame.data.commits.length, "commit")}`}
              </span>
              <Find lines={lines} from={chosen?.[1] ?? 0} onFound={(line) => choose([line, line])} />
            </div>
            <Source {...{ path, lines, origins, annotations, chosen, choose }} />
          </div>
        ) : (
          <NoLines content={content} />
        )}
        <aside class="stack" aria-label="What is known of this file" tabIndex={0}>
          {chosen && (
            <LineCard
              line={chosen[1]}
              origin={origins[chosen[1]]}
              annotations={annotations}
              fixed={blame.data?.failures ?? []}
              onClose={() => choose(null)}
            />
          )}
          <RelatedFiles path={path} />
          <WhatIsKnown memory={memory} about="file" />
        </aside>
      </div>
    </View>
  );
}

export const ordered = ([a, b]: Lines): Lines => (a <= b ? [a, b] : [b, a]);

/** The lines from where a selection began to where it is now. The address has them as `line=A` or `line=A-B`. */
function useChosen(length: number): [Lines | null, (lines: Lines | null) => void] {
  const named = useStore(route).query.get("line") ?? "";
  const [pending, setPending] = useState<string>();
  useEffect(() => {
    if (pending === undefined) return;
    const timer = setTimeout(() => {
      go(withQuery({ line: pending }), { replace: true });
      // An effect is cleaned up only after a paint, so there may be a newer choice by now.
      setPending((latest) => (latest === pending ? undefined : latest));
    }, ADDRESS_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [pending]);
  const [from = 0, to = from] = (pending ?? named).split("-").map((part) => Math.min(parseInt(part), length));
  return [from > 0 && to > 0 ? [from, to] : null, (lines) => setPending([...new Set(lines)].join("-"))];
}

/** The browser's own search sees only the lines that are on the screen. */
function Find({ lines, from, onFound }: { lines: string[]; from: number; onFound: (line: number) => void }) {
  const [isMissing, setMissing] = useState(false);
  const find = (typed: string, isBackwards: boolean) => {
    const has = (line: string) => line.toLowerCase().includes(typed.toLowerCase());
    const numbers = /^:\d+$/.test(typed)
      ? [Number(typed.slice(1))]
      : lines.flatMap((it, at) => (has(it) ? at + 1 : []));
    const next = isBackwards
      ? (numbers.findLast((it) => it < from) ?? numbers.at(-1))
      : (numbers.find((it) => it > from) ?? numbers[0]);
    setMissing(!next);
    if (next) onFound(next);
  };
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label="Find in this file"
        placeholder="Find, or :line"
        aria-invalid={isMissing}
        data-key="/"
        onInput={() => setMissing(false)}
        onKeyDown={({ key, shiftKey, currentTarget: { value } }) => key === "Enter" && value && find(value, shiftKey)}
      />
      <span class="bad" aria-live="polite">
        {isMissing && "None"}
      </span>
    </label>
  );
}

function NoLines({ content }: { content: Content }) {
  const [title, advice] =
    content.kind === "missing"
      ? [
          "This file isn't in the worktree",
          "It has been deleted, or is on another branch. What is remembered is beside.",
        ]
      : content.kind === "unread"
        ? [
            "This file can't be shown",
            `It is over ${content.limit / 2 ** 20} MB, or not readable. What is remembered is beside.`,
          ]
        : content.kind === "binary"
          ? ["This is a binary file", "It has no lines, but a note can be about all of it."]
          : ["This file is empty", "It has no lines, but a note can be about all of it."];
  return (
    <Empty icon="file" title={title}>
      {advice}
    </Empty>
  );
}
