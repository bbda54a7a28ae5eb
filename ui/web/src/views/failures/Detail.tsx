// One failure: its message, whose it is, how to run it again, and what fixed it.

import { amend, attempt } from "../../api/changes";
import { ops } from "../../api/ops";
import type { Failure, TestResult } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { failureTitle } from "../../lib/entries";
import { go, href } from "../../lib/router";
import { classes, count } from "../../lib/text";
import { moment } from "../../lib/time";
import { CommitLink, FileLink, Prose, Some, Time } from "../../parts/Bits";
import { Command } from "../../parts/Copy";
import { Diff } from "../../parts/Diff";
import { askToErase } from "../../parts/EraseDialog";
import { FailureBadges } from "../../parts/FailureBits";
import { Icon } from "../../parts/Icon";
import { Await } from "../../parts/States";
import { describe } from "./Strip";

interface Props {
  id: string;
  listed?: Failure & { results: TestResult[] };
  /** It stands apart from its row, and so needs a heading. */
  isBeside: boolean;
}

export function Detail({ id, listed, isBeside }: Props) {
  const asked = useAnswer(ops.failure(id));
  return (
    <section class={classes("detail", isBeside && "card beside")} aria-label="The chosen failure" tabIndex={0}>
      <Await asked={asked}>
        {(failure) => (
          <>
            {isBeside && (
              <div class="card-head">
                <div class="inline">
                  <h2 class="mono">{failureTitle(failure)}</h2>
                  <FailureBadges failure={listed ?? failure} />
                </div>
              </div>
            )}
            <div class="stack padded">
              <Prose class="output message" lines={10} text={failure.message || "It left no message."} />
              {failure.rerun && <Command text={failure.rerun} label="Copy the rerun command" />}
              <Evidence failure={failure} />
              <Fix failure={failure} />
              {listed && <Results results={listed.results} />}
              <Actions failure={failure} />
            </div>
          </>
        )}
      </Await>
    </section>
  );
}

const commits = (hashes: string[]) => (
  <Some
    most={4}
    items={hashes.map((hash) => (
      <CommitLink hash={hash} />
    ))}
  />
);

function Evidence({ failure }: { failure: Failure }) {
  const { file, line, command, base, last_pass: pass, fix_elsewhere: elsewhere, resolution } = failure;
  return (
    <dl class="facts plain">
      {file && [
        <dt>Where</dt>,
        <dd>
          <FileLink path={file} line={line} />
        </dd>,
      ]}
      {base && [
        <dt>Is it mine?</dt>,
        <dd>
          <Origin origin={failure.origin} base={base} />
        </dd>,
      ]}
      {pass && [
        <dt>Last passed</dt>,
        <dd>
          {pass.commit ? <>At {commits([pass.commit])}</> : "Before the first commit"}
          {pass.files_since.length > 0 && "; changed since: "}
          <Some
            most={5}
            items={pass.files_since.map((path) => (
              <FileLink path={path} />
            ))}
          />
        </dd>,
      ]}
      {elsewhere && [
        <dt>Fixed on</dt>,
        <dd>
          {elsewhere.branch}
          {elsewhere.commits.length > 0 && <> by {commits(elsewhere.commits)}</>}; this worktree lacks that
        </dd>,
      ]}
      {resolution && [<dt>Marked fixed</dt>, <dd class="prose">{resolution}</dd>]}
      <dt>Seen</dt>
      <dd>
        {count(failure.count, "time")}, last <Time at={failure.last_seen} />
        {command && (
          <>
            {" "}
            in <code>{command}</code>
          </>
        )}
      </dd>
    </dl>
  );
}

function Origin({ origin, base }: { origin: Failure["origin"]; base: NonNullable<Failure["base"]> }) {
  const { trunk, commit, older } = base;
  const place = (
    <>
      {trunk} {commit && <>at {commits([commit])}</>}, where this work began
    </>
  );
  if (origin === "new") return <>Yes: it doesn't fail on {place}</>;
  if (origin === "inherited") return <>No: it already fails on {place}</>;
  return (
    <>
      Not known: no run speaks of it on {place}
      {older?.commit && (
        <>
          . It {older.status === "fail" ? "failed" : "passed"} on an older commit, {commits([older.commit])}
        </>
      )}
    </>
  );
}

function Fix({ failure: { fix, state } }: { failure: Failure }) {
  if (!fix) return null;
  return (
    <div class="stack tight">
      <h3>
        {state === "fixed" ? "What fixed it" : "What fixed it last time"}{" "}
        <span class="quiet">{fix.commits.length > 0 ? commits(fix.commits) : fix.patch && "not committed"}</span>
      </h3>
      {fix.patch ? <Diff patch={fix.patch} /> : <p class="quiet">Nothing: it passed on the same content.</p>}
    </div>
  );
}

function Results({ results }: { results: TestResult[] }) {
  return (
    <details>
      <summary>The strip in words: {count(results.length, "result")}</summary>
      <ul class="items tight results">
        {results.toReversed().map((result) => (
          <li class="item">
            <Icon
              name={result.mark === "failed" ? "failed" : "passed"}
              tone={result.mark === "failed" ? "bad" : "good"}
            />
            <span>
              {describe(result)}
              {result.branch && ` on ${result.branch}`}
            </span>
            <Time at={result.at} as={moment} />
          </li>
        ))}
      </ul>
    </details>
  );
}

function Actions({ failure }: { failure: Failure }) {
  const { id, state, resolution, elsewhere } = failure;
  const resolve = () =>
    attempt("Couldn't mark it as fixed", ops.resolve(id), () => "Marked as fixed. It opens again if it fails again.");
  const erase = () =>
    askToErase({
      what: "this failure",
      items: [{ id, message: failureTitle(failure) }],
      onErased: () => go(href("failures"), { replace: true }),
    });
  return (
    <div class="actions">
      {state !== "fixed" && !elsewhere && (
        <button type="button" class="small" onClick={() => void resolve()}>
          <Icon name="check" /> Mark as fixed
        </button>
      )}
      {resolution !== null && (
        <button type="button" class="small" onClick={() => void amend("restore", [id])}>
          <Icon name="restore" /> Open again
        </button>
      )}
      <button type="button" class="small danger" onClick={erase}>
        <Icon name="trash" /> Erase
      </button>
    </div>
  );
}
