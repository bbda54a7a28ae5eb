// One commit, run, diff or note, whole.

import { ops } from "../../api/ops";
import type { Entry } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { failureTitle, isCommit, kindName } from "../../lib/entries";
import { go, href } from "../../lib/router";
import { count, firstLine, short } from "../../lib/text";
import { CommitLink, FileLink, Prose, Time } from "../../parts/Bits";
import { Command } from "../../parts/Copy";
import { Diff } from "../../parts/Diff";
import { Byline, EntryBadges, PlaceLink, StateBadge } from "../../parts/EntryBits";
import { Icon } from "../../parts/Icon";
import { Await } from "../../parts/States";
import { Card, View } from "../../parts/View";
import { Digest } from "../conversations/Conversation";
import { Failures } from "../failures/Failures";
import { Actions } from "../notes/Actions";

export function EntryPage({ id }: { id: string }) {
  const asked = useAnswer(ops.entry(id));
  const entry = asked.data;
  if (!entry) {
    return (
      <View title="Entry">
        <Await asked={asked}>{() => null}</Await>
      </View>
    );
  }
  // One id can be anything that `hookctl show` takes.
  if (!entry.type) return <Failures />;
  if (entry.type === "conversation") return <Digest entry={entry} />;
  const body = isCommit(entry) ? entry.message.replace(/.*/, "").trim() : entry.message;
  const successor = entry.superseded_by[0];
  return (
    <View
      title={`${kindName(entry)} ${short(entry.id)}`}
      heading={isCommit(entry) ? firstLine(entry.message) : kindName(entry)}
      lead={
        <div class="meta">
          <span class="mono">{short(entry.id)}</span>
          <Byline entry={entry} />
          <Time at={entry.created_at} />
          {!isCommit(entry) && entry.commit && (
            <span>
              at <CommitLink hash={entry.commit} />
            </span>
          )}
          <EntryBadges entry={entry} />
          {successor && <a href={href("timeline", successor)}>See what replaces it</a>}
        </div>
      }
      actions={!isCommit(entry) && <Actions entry={entry} onErased={() => go(href("timeline"), { replace: true })} />}
    >
      <div class="stack">
        {body && <Prose class="card padded" lines={40} text={body} />}
        {entry.status && <Run entry={entry} />}
        {entry.patch && <Diff patch={entry.patch} />}
        {isCommit(entry) ? <Patch hash={entry.id} /> : !entry.patch && <Places entry={entry} />}
      </div>
    </View>
  );
}

export function Places({ entry: { files, type } }: { entry: Entry }) {
  if (files.length === 0) return null;
  return (
    <Card title={count(files.length, "file")}>
      <ul class="items tight padded">
        {files.map((place) => (
          <li class="item">
            <Icon name="file" tone="quiet" />
            <span class="inline">
              <PlaceLink place={place} />
              {(type !== "conversation" || place.state === "gone") && <StateBadge state={place.state} />}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Run({ entry: { command, failures = [], excerpt, passed, failed } }: { entry: Entry }) {
  return (
    <>
      {command && <Command text={command} />}
      {failures.length > 0 && (
        <Card title={failed ? `${failed} failed, ${passed} passed` : count(failures.length, "error")}>
          <ul class="rows">
            {failures.map((failure) => (
              <li class="row item">
                <Icon name="failed" tone="bad" />
                <div class="stack tight">
                  <div class="inline">
                    <strong class="mono">{failureTitle(failure)}</strong>
                    {failure.file && <FileLink path={failure.file} line={failure.line} />}
                  </div>
                  <Prose class="mono quiet" lines={4} text={failure.message} />
                </div>
              </li>
            ))}
          </ul>
        </Card>
      )}
      {excerpt && (
        <Card title="Output">
          <Prose class="output" lines={60} text={excerpt} />
        </Card>
      )}
    </>
  );
}

/** From the first page of `git_show`, whose patch runs from the first header to the first empty line. */
function Patch({ hash }: { hash: string }) {
  return (
    <Await asked={useAnswer(ops.commit(hash))}>
      {({ text }) => {
        const patch = /^diff --git [^]*?(?=\n\n|$(?![^]))/m.exec(text)?.[0];
        const isPartial = !patch || /^\[Page 1 of /m.test(text);
        return (
          <>
            {patch && <Diff patch={patch} />}
            <p class="remark">
              {isPartial ? "That is not all of it" : "Lock files, generated files and binaries are left out"}:{" "}
              <code>git show {short(hash)}</code> has the whole commit.
            </p>
          </>
        );
      }}
    </Await>
  );
}
