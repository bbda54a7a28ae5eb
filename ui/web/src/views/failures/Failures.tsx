// Each test that has failed, with its results as a strip, and one of them in full.

import { useEffect, useRef } from "preact/hooks";
import { ops } from "../../api/ops";
import type { Strips } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { failureTitle } from "../../lib/entries";
import { route, withQuery } from "../../lib/router";
import { media, useStore } from "../../lib/store";
import { classes } from "../../lib/text";
import { useLimit } from "../../lib/useLimit";
import { Time } from "../../parts/Bits";
import { FailureBadges, FailureIcon } from "../../parts/FailureBits";
import { SearchBox } from "../../parts/Field";
import { Await, Empty, More } from "../../parts/States";
import { View } from "../../parts/View";
import { Detail } from "./Detail";
import { Legend, Strip } from "./Strip";

type Listed = Strips["failures"][number];

const GROUPS = [
  ["open", "Failing here"],
  ["flaky", "Flaky"],
  ["elsewhere", "Failing on other branches"],
  ["fixed", "Fixed"],
] as const;

const isWide = media("(min-width: 1000px)");

export function Failures() {
  const { id, query } = useStore(route);
  const [limit, showMore] = useLimit(30);
  const test = query.get("q")?.trim() || undefined;
  const strips = useAnswer(ops.strips(test, limit, !!test || query.has("apart")));
  return (
    <View
      title="Failures"
      lead="Every test that has failed, and what its runs say for this worktree."
      actions={<SearchBox label="Filter by test or file" />}
    >
      <Await asked={strips}>
        {(data) =>
          data.failures.length > 0 || id ? (
            <List {...data} id={id} showMore={showMore} />
          ) : test ? (
            <Empty icon="search" title="No failure matches">
              Try a part of the test's name or of its file's.
            </Empty>
          ) : (
            <Empty icon="beaker" title="No test has been seen to fail" command="hookctl run -- pytest">
              A connected agent's test runs are recorded by themselves. Put <code>hookctl run --</code> before your own.
            </Empty>
          )
        }
      </Await>
    </View>
  );
}

function List({ failures, counts, more, id, showMore }: Strips & { id?: string; showMore?: () => void }) {
  const isBeside = useStore(isWide);
  const chosen = id ? failures.find((it) => it.id.startsWith(id)) : failures[0];
  const detail = (
    <Detail key={chosen?.id ?? id} id={chosen?.id ?? id ?? ""} listed={chosen} isBeside={isBeside || !chosen} />
  );
  return (
    <div class="columns failures">
      <div class="stack">
        {!isBeside && !chosen && detail}
        {GROUPS.map(([group, title]) => {
          const listed = failures.filter((it) => it.group === group);
          if (listed.length === 0) return null;
          return (
            <section key={group}>
              <h2 class="group">
                {title} <span class="counter">{counts[group]}</span>
              </h2>
              <ul class="card rows">
                {listed.map((failure) => (
                  <Row key={failure.id} failure={failure} isChosen={failure === chosen} isAsked={!!id}>
                    {!isBeside && failure === chosen && detail}
                  </Row>
                ))}
              </ul>
            </section>
          );
        })}
        {more && <More onClick={showMore} />}
        <Legend />
      </div>
      {isBeside && detail}
    </div>
  );
}

function Row(props: { failure: Listed; isChosen: boolean; isAsked: boolean; children: preact.ComponentChildren }) {
  const { failure, isChosen, isAsked } = props;
  const head = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isChosen && isAsked) head.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen, isAsked]);
  return (
    <li data-row>
      <div ref={head} class={classes("row item pickable", isChosen && "chosen")}>
        <FailureIcon failure={failure} />
        <div class="stack tight">
          <div class="inline">
            <a
              class="title mono"
              href={withQuery({}, `/failures/${failure.id}`)}
              aria-current={isChosen}
              data-focus
              data-keeps-scroll
            >
              {failureTitle(failure)}
            </a>
            <FailureBadges failure={failure} />
            {!!failure.alike && (
              <a class="alike" href={withQuery({ apart: 1 })} data-keeps-scroll>
                and {failure.alike} like it
              </a>
            )}
          </div>
          {failure.file && <div class="quiet mono clipped">{failure.file}</div>}
          <Strip results={failure.results} />
        </div>
        <Time at={failure.last_seen} />
      </div>
      {props.children}
    </li>
  );
}
