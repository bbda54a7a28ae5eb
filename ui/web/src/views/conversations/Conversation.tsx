// All that is kept of one conversation.

import { ops } from "../../api/ops";
import type { Entry } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { go, href } from "../../lib/router";
import { count, firstLine, short } from "../../lib/text";
import { CommitLink, Prose, Time } from "../../parts/Bits";
import { Byline, EntryBadges } from "../../parts/EntryBits";
import { Icon } from "../../parts/Icon";
import { Await } from "../../parts/States";
import { Todos } from "../../parts/Todos";
import { Card, View } from "../../parts/View";
import { Actions } from "../notes/Actions";
import { EntryPage, Places } from "../timeline/EntryPage";

/** Each commit's subject takes a request. */
const NAMED_COMMITS = 20;

export function Conversation({ id }: { id: string }) {
  const asked = useAnswer(ops.entry(id));
  if (asked.data) return asked.data.type === "conversation" ? <Digest entry={asked.data} /> : <EntryPage id={id} />;
  return (
    <View title="Conversation">
      <Await asked={asked}>{() => null}</Await>
    </View>
  );
}

export function Digest({ entry }: { entry: Entry }) {
  const { requests = [], todos = [], commits = [], reply, updated_at = entry.created_at } = entry;
  const done = todos.filter((todo) => todo.done).length;
  return (
    <View
      title={`Conversation ${short(entry.id)}`}
      heading={<span class="clamped">{entry.message.slice(0, 200) || "A conversation without a request"}</span>}
      lead={
        <div class="meta">
          <span class="mono">{short(entry.id)}</span>
          <Byline entry={entry} />
          <span>
            last active <Time at={updated_at} />
          </span>
          <EntryBadges entry={entry} />
        </div>
      }
      actions={<Actions entry={entry} onErased={() => go(href("conversations"), { replace: true })} />}
    >
      <div class="columns sidebar">
        <div class="stack">
          <Card title={requests.length > 0 ? count(requests.length, "request") : "Requests"}>
            {requests.length === 0 && <p class="remark">Its transcript has nothing that a person typed.</p>}
            <ol class="rows">
              {requests.map((request, at) => (
                <li class="row item">
                  <span class="ordinal">{at + 1}</span>
                  <Prose text={request} />
                </li>
              ))}
            </ol>
          </Card>
          <Card title="Last reply">
            {reply ? <Prose class="padded" lines={30} text={reply} /> : <p class="remark">It hasn't replied.</p>}
          </Card>
        </div>
        <div class="stack">
          <Card
            title="To-dos"
            aside={todos.length > 0 && <span class="quiet">{`${done} of ${todos.length} done`}</span>}
          >
            {todos.length > 0 ? (
              <div class="padded">
                <Todos todos={todos} />
              </div>
            ) : (
              <p class="remark">It kept no list.</p>
            )}
          </Card>
          <Card title={commits.length > 0 ? count(commits.length, "commit") : "Commits"}>
            {commits.length > 0 ? (
              <ul class="items padded">
                {commits.map((hash, at) => (
                  <Commit key={hash} hash={hash} isNamed={at < NAMED_COMMITS} />
                ))}
              </ul>
            ) : (
              <p class="remark">No commit is known to hold its edits.</p>
            )}
          </Card>
          <Places entry={entry} />
        </div>
      </div>
    </View>
  );
}

function Commit({ hash, isNamed }: { hash: string; isNamed: boolean }) {
  const commit = useAnswer(isNamed ? ops.entry(hash) : null).data;
  return (
    <li class="item">
      <Icon name="commit" tone="quiet" />
      <span>
        <CommitLink hash={hash} /> {commit && firstLine(commit.message)}
      </span>
    </li>
  );
}
