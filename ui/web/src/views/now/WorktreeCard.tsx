import type { Work, Worktree } from "../../api/types";
import { href } from "../../lib/router";
import { count, short } from "../../lib/text";
import { Badge, Branch, Prose, Some, Time } from "../../parts/Bits";
import { FailureLine } from "../../parts/FailureBits";
import { Icon } from "../../parts/Icon";
import { Problem } from "../../parts/States";
import { Todos } from "../../parts/Todos";

const FILES = 8;
const TODOS = 5;
const TESTING = {
  passed: { tone: "good", icon: "passed", words: "Tests pass" },
  failed: { tone: "bad", icon: "failed", words: "Tests fail" },
  unknown: { tone: "warn", icon: "alert", words: "No verdict" },
  untested: { tone: "warn", icon: "alert", words: "Not tested" },
} as const;
const VERBS = { pass: "passed", fail: "failed", unknown: "ran without a verdict" };

export function WorktreeCard({ path, work, problem, name, isChosen }: Worktree & { name: string; isChosen: boolean }) {
  const testing = work && TESTING[work.testing];
  return (
    <article class="card" data-row aria-label={`Worktree ${name}`}>
      <div class="card-head">
        <div class="inline">
          <h2>
            <a href={href("", "", { in: path })} title={path} data-focus>
              {name}
            </a>
          </h2>
          {work && <Branch name={work.branch ?? `detached at ${short(work.commit ?? "")}`} />}
          {work?.upstream && <span class="quiet">{work.upstream}</span>}
          {work?.in_progress.map((operation) => (
            <Badge tone="warn">In progress: {operation}</Badge>
          ))}
        </div>
        {testing && (
          <Badge tone={testing.tone} icon={testing.icon}>
            {testing.words}
          </Badge>
        )}
      </div>
      {problem && <Problem error={problem} />}
      {work && (
        <dl class="facts">
          <dt>Task</dt>
          <dd>
            <Task work={work} path={path} />
          </dd>
          <dt>Uncommitted</dt>
          <dd>
            <Uncommitted work={work} path={path} />
          </dd>
          <dt>Tested</dt>
          <dd>
            <Tested work={work} />
          </dd>
          <dt>Failing</dt>
          <dd>
            <Failing work={work} path={path} />
          </dd>
        </dl>
      )}
      {!isChosen && (
        <p class="card-foot">
          <a href={href("", "", { in: path })}>Show this worktree's briefing</a>
        </p>
      )}
    </article>
  );
}

interface Part {
  work: Work;
  path: string;
}

function Task({ work: { conversation }, path }: Part) {
  if (!conversation) {
    return (
      <span class="quiet">
        No conversation yet. <code>hookctl connect CLIENT</code> records an agent's.
      </span>
    );
  }
  const { id, agent, requests, todos, updated_at } = conversation;
  const open = todos.filter((todo) => !todo.done);
  return (
    <div class="stack tight">
      <a class="strong clamped" href={href("conversations", id, { in: path })}>
        {requests[0] ?? "A conversation without a request"}
      </a>
      <div class="meta">
        <span>{agent}</span>
        <Time at={updated_at} />
        {todos.length > 0 && (
          <span>
            {todos.length - open.length} of {todos.length} done
          </span>
        )}
      </div>
      {requests.length > 1 && <Prose class="quote" lines={3} text={requests.at(-1)!} />}
      {open.length > 0 && <Todos todos={open.slice(0, TODOS)} />}
    </div>
  );
}

function Uncommitted({ work: { uncommitted, uncommitted_count: all }, path: root }: Part) {
  if (all === 0) return <span class="quiet">Nothing</span>;
  const shown = uncommitted.slice(0, FILES);
  const tone = (status: string) => (/[DU]/.test(status) ? "bad" : /[A?]/.test(status) ? "good" : "warn");
  return (
    <ul class="items tight">
      {shown.map(({ status, path }) => (
        <li class="item" key={path}>
          <span class={`letters ${tone(status)}`}>{status.trim()}</span>
          <a class="mono path" href={href("files", "", { in: root, path: path.replace(/\/$/, "") })}>
            {path}
          </a>
        </li>
      ))}
      {all > shown.length && <li class="quiet">and {count(all - shown.length, "more file")}</li>}
    </ul>
  );
}

function Tested({ work: { tested } }: Pick<Part, "work">) {
  if (tested.length === 0) {
    return (
      <span class="quiet">
        No run has been seen. <code>hookctl run -- COMMAND</code> records one.
      </span>
    );
  }
  return (
    <ul class="items">
      {tested.map(({ command, cwd, status, exact, at, files_since }) => (
        <li class="item">
          <Icon
            name={status === "pass" ? "passed" : status === "fail" ? "failed" : "circle"}
            tone={!exact || status === "unknown" ? "quiet" : status === "pass" ? "good" : "bad"}
          />
          <div>
            <div class="mono clamped">{command}</div>
            <div class="quiet">
              {VERBS[status]} {cwd !== "." && `in ${cwd} `}
              <Time at={at} />
              {exact ? " on exactly this content" : files_since.length ? "; changed since: " : ", on other content"}
              <Some items={files_since} most={3} />
            </div>
          </div>
        </li>
      ))}
    </ul>
  );
}

function Failing({ work: { failing, more_failing: more, failing_elsewhere: elsewhere }, path }: Part) {
  const all = href("failures", "", { in: path });
  return (
    <ul class="items">
      {failing.map((failure) => (
        <FailureLine key={failure.id} failure={failure} worktree={path} />
      ))}
      {failing.length === 0 && <li class="quiet">Nothing known here</li>}
      {more > 0 && (
        <li>
          <a href={all}>and {more} more</a>
        </li>
      )}
      {elsewhere > 0 && (
        <li>
          <a href={all}>{count(elsewhere, "failure")} on other branches</a>
        </li>
      )}
    </ul>
  );
}
