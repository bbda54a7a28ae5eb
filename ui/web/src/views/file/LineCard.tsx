// Why one line is as it is.

import type { Failure } from "../../api/types";
import { href } from "../../lib/router";
import { CommitLink, Prose, Time } from "../../parts/Bits";
import { who } from "../../parts/EntryBits";
import { FailureLine } from "../../parts/FailureBits";
import { Icon } from "../../parts/Icon";
import { Card } from "../../parts/View";
import { type Annotation, covers, type Origin } from "./margin";
import { EntryLine } from "./WhatIsKnown";

interface Props {
  line: number;
  origin?: Origin;
  annotations: Annotation[];
  /** The failures that the file's commits fixed. */
  fixed: Failure[];
  onClose: () => void;
}

export function LineCard({ line, origin, annotations, fixed, onClose }: Props) {
  const commit = origin?.commit;
  // Its lines were wrapped for a wider column than this.
  const body = commit?.message
    ?.replace(/.*/, "")
    .trim()
    .replace(/(?<=\S)\n(?=[a-z(`"])/g, " ");
  const close = (
    <button type="button" class="bare" aria-label="Choose no line" onClick={onClose}>
      <Icon name="x" />
    </button>
  );
  return (
    <div class="line-card" aria-live="polite">
      <Card title={`Line ${line}`} aside={close}>
        <ul class="items padded">
          {annotations
            .filter((it) => covers(it, line))
            .map((it) => ("note" in it ? <EntryLine entry={it.note} isWhole /> : <FailureLine failure={it.failure} />))}
          <li class="item">
            <Icon name="commit" tone="quiet" />
            {commit ? (
              <div class="stack tight">
                <strong>{commit.subject}</strong>
                {body && <Prose key={commit.hash} class="quiet" lines={3} text={body} />}
                <div class="meta">
                  <CommitLink hash={commit.hash} />
                  <span>{who(commit)}</span>
                  <Time at={commit.date} />
                </div>
              </div>
            ) : (
              <span class="quiet">{origin ? "Not committed yet" : "Its commit isn't known"}</span>
            )}
          </li>
          {origin?.requests.map(({ conversation, agent, request }) => (
            <li class="item">
              <Icon name="conversation" tone="talk" />
              <div class="stack tight">
                <Prose lines={4} text={request} />
                <div class="meta">
                  <a href={href("conversations", conversation)}>Asked of {agent}</a>
                </div>
              </div>
            </li>
          ))}
          {fixed
            .filter((failure) => commit && failure.fix?.commits.includes(commit.hash))
            .map((failure) => (
              <FailureLine failure={failure} />
            ))}
        </ul>
      </Card>
    </div>
  );
}
