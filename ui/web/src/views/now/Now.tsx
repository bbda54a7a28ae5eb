// Where work stands in each worktree, beside the briefing that an agent gets there.

import { root } from "../../api/live";
import { ops } from "../../api/ops";
import { useAnswer } from "../../api/useAnswer";
import { href } from "../../lib/router";
import { count, distinctNames } from "../../lib/text";
import { Copy } from "../../parts/Copy";
import { Icon } from "../../parts/Icon";
import { Await } from "../../parts/States";
import { Card, View } from "../../parts/View";
import { WorktreeCard } from "./WorktreeCard";

export function Now() {
  const worktrees = useAnswer(ops.worktrees());
  return (
    <View title="Now" lead="Where work stands in each worktree, and what the next agent will be told.">
      <div class="columns now">
        <div class="stack">
          <Await asked={worktrees}>
            {({ worktrees }) => {
              const names = distinctNames(worktrees.map((it) => it.path));
              return worktrees.map((it, at) => (
                <WorktreeCard key={it.path} {...it} name={names[at]!} isChosen={it.path === root()} />
              ));
            }}
          </Await>
        </div>
        <div class="stack">
          <Briefing />
          {worktrees.data && <Review />}
        </div>
      </div>
    </View>
  );
}

function Briefing() {
  const briefing = useAnswer(ops.briefing());
  const text = briefing.data?.text;
  return (
    <Card title="The briefing" aside={text && <Copy text={text} label="Copy the briefing" />}>
      <Await asked={briefing}>
        {({ text }) => (
          <>
            <pre class="briefing">
              {text.split(/(?<=\n)/).map((line, at, all) => (
                <span
                  class={
                    line.startsWith("- ")
                      ? "point"
                      : line.endsWith(":\n") || all[at + 1]?.startsWith("- ")
                        ? "strong"
                        : ""
                  }
                >
                  {line}
                </span>
              ))}
            </pre>
            <p class="card-foot">
              Word for word what an agent gets in this worktree: {count(new Blob([text]).size, "byte")}.
            </p>
          </>
        )}
      </Await>
    </Card>
  );
}

const WORDS = { changed: "on code that has changed", gone: "on a file that is gone" };

function Review() {
  const queue = useAnswer(ops.queue()).data;
  const states = (["changed", "gone"] as const).filter((state) => queue?.[state]);
  if (!queue || states.length === 0) return null;
  return (
    <Card title="Worth a look">
      <ul class="items padded">
        {states.map((state) => (
          <li class="item" key={state}>
            <Icon name="note" tone="warn" />
            <a href={href("notes", "", { state })}>
              {queue[state] === queue.limit && "At least "}
              {count(queue[state], "note")} {WORDS[state]}
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}
