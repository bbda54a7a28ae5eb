// The daemon, and every registered repository with its index, watcher and sync.

import { connection } from "../../api/live";
import { ops } from "../../api/ops";
import type { Pulse, RepoHealth } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { href } from "../../lib/router";
import { capitalised, count, lastName } from "../../lib/text";
import { Badge, Time } from "../../parts/Bits";
import type { Tone } from "../../parts/Icon";
import { Await, Empty, Problem } from "../../parts/States";
import { View } from "../../parts/View";

export function syncSummary(sync: RepoHealth["sync"]): { tone: Tone; words: string } {
  if (!sync) return { tone: "quiet", words: "Sync off" };
  if (sync.error) return { tone: "bad", words: "Sync failed" };
  return sync.last_success ? { tone: "good", words: "Synced" } : { tone: "warn", words: "Not synced yet" };
}

export function Status({ pulse: { pid, version } }: { pulse: Pulse }) {
  const state = connection.get().fault ? "The daemon was last seen" : "The daemon is running";
  return (
    <View title="Status" lead={`${state} as process ${pid}, version ${version}.`}>
      <div class="stack">
        <Await asked={useAnswer(ops.status(), "daemon")}>
          {({ repos }) =>
            repos.length > 0 ? (
              repos.map((repo) => <Repo key={repo.path} repo={repo} />)
            ) : (
              <Empty icon="repo" title="No repository is registered" command="hookctl install">
                Run this in one of yours.
              </Empty>
            )
          }
        </Await>
        <p class="remark">
          <code>hookctl doctor</code> also checks hooks and agents' settings. This page is built with{" "}
          <a href="/licences.txt" target="_blank">
            other people's libraries
          </a>
          .
        </p>
      </div>
    </View>
  );
}

function Repo({ repo: { path, missing, commits, indexing, watcher, sync, problems } }: { repo: RepoHealth }) {
  return (
    <article class="card" data-row>
      <div class="card-head">
        <div class="inline">
          <h2>
            <a href={href("", "", { in: path })} data-focus>
              {lastName(path)}
            </a>
          </h2>
          <span class="mono quiet">{path}</span>
        </div>
        {missing && <Badge tone="bad">Missing</Badge>}
      </div>
      {missing ? (
        <p class="remark">
          Its folder has moved or is deleted. Use hookctl where it is now, or run <code>hookctl uninstall --repo</code>{" "}
          with this path.
        </p>
      ) : (
        <dl class="facts">
          <dt>Index</dt>
          <dd>{count(commits, "commit") + (indexing ? " so far" : "")}</dd>
          <dt>Watcher</dt>
          <dd>{capitalised(watcher)}</dd>
          <dt>Sync</dt>
          <dd>
            <Sync sync={sync} />
          </dd>
        </dl>
      )}
      {problems.map((problem) => (
        <Problem error={problem} />
      ))}
    </article>
  );
}

function Sync({ sync }: Pick<RepoHealth, "sync">) {
  if (!sync) {
    return (
      <span class="quiet">
        Off. <code>hookctl sync</code> shares notes with the team through the git remote.
      </span>
    );
  }
  return (
    <div class="stack tight">
      <span>
        {sync.auto ? "Automatic" : "By hand"}, with <code>{sync.ref}</code> on {sync.remote}.{" "}
        {sync.last_success ? (
          <>
            It last worked <Time at={sync.last_success} />.
          </>
        ) : (
          "It has never worked."
        )}
      </span>
      {sync.error && <Problem error={sync.error} />}
    </div>
  );
}
