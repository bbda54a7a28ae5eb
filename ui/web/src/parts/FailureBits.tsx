// What is said of a failure wherever it is listed.

import type { Failure } from "../api/types";
import { failureTitle } from "../lib/entries";
import { href } from "../lib/router";
import { firstLine } from "../lib/text";
import { Badge } from "./Bits";
import { Icon } from "./Icon";

export function FailureIcon({ failure: { state, elsewhere } }: { failure: Failure }) {
  if (state === "fixed") return <Icon name="passed" tone="good" />;
  return (
    <Icon
      name={state === "flaky" ? "flaky" : "failed"}
      tone={elsewhere ? "quiet" : state === "flaky" ? "warn" : "bad"}
    />
  );
}

export function FailureBadges({ failure }: { failure: Failure }) {
  const { state, origin, elsewhere, fix_elsewhere: fixed } = failure;
  return (
    <>
      {state === "flaky" && <Badge tone="warn">Flaky</Badge>}
      {state === "fixed" && <Badge tone="good">{failure.resolution === null ? "Fixed" : "Marked fixed"}</Badge>}
      {failure.back && <Badge tone="bad">Back</Badge>}
      {state !== "fixed" && origin === "new" && <Badge tone="bad">New</Badge>}
      {state !== "fixed" && origin === "inherited" && <Badge tone="talk">Inherited</Badge>}
      {elsewhere && <Badge>{failure.branch ? `On ${failure.branch}` : "Elsewhere"}</Badge>}
      {fixed && <Badge tone="good">Fixed on {fixed.branch}</Badge>}
    </>
  );
}

/** `worktree` is whose verdict it is, if not the present one's. */
export function FailureLine({ failure, worktree }: { failure: Failure; worktree?: string }) {
  return (
    <li class="item">
      <FailureIcon failure={failure} />
      <div>
        <div class="inline">
          <a class="mono strong" href={href("failures", failure.id, worktree ? { in: worktree } : {})}>
            {failureTitle(failure)}
          </a>
          <FailureBadges failure={failure} />
          {!!failure.alike && <span class="quiet">and {failure.alike} like it</span>}
        </div>
        {failure.name && <div class="quiet mono clipped">{firstLine(failure.message)}</div>}
      </div>
    </li>
  );
}
