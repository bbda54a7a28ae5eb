// A test's results from left to right, in one lane for each branch. Height tells them apart as well as colour does.

import type { TestResult } from "../../api/types";
import { classes, count, short } from "../../lib/text";
import { moment } from "../../lib/time";

const LANES = 4;
const OTHERS = "other branches";
const MARKS = { failed: "Failed", passed: "Passed", retried: "Passed on retry" };

const branchOf = (result: TestResult) => result.branch ?? "detached";

export function describe({ mark, commit, uncommitted, flipped, on_base }: TestResult): string {
  const place = `${commit ? ` at ${short(commit)}` : ""}${uncommitted ? " with uncommitted edits" : ""}`;
  const remarks = [on_base && "on the fork point from the trunk", flipped && "flipped on identical content"];
  return [MARKS[mark] + place, ...remarks.filter(Boolean)].join(", ");
}

export function Strip({ results }: { results: TestResult[] }) {
  const branches = [...new Set(results.map(branchOf))];
  const latest = [...new Set(results.map(branchOf).reverse())].slice(0, branches.length > LANES ? LANES - 1 : LANES);
  const laneOf = (branch: string) => (latest.includes(branch) ? branch : OTHERS);
  const lanes = [...new Set(branches.map(laneOf))];
  const failed = results.filter((it) => it.mark === "failed").length;
  const last = results.at(-1);
  const summary = `${count(results.length, "result")} on ${lanes.join(", ")}: ${failed} failed`;
  return (
    <div
      class="strip"
      role="img"
      aria-label={last ? `${summary}. Last: ${describe(last)}` : summary}
      style={{ "--results": results.length }}
    >
      {lanes.map((lane, at) => [
        <span class="lane-name" style={{ gridRow: `${at + 1}` }} title={lane}>
          {lane}
        </span>,
        <span class="lane" style={{ gridRow: `${at + 1}` }} />,
      ])}
      {results.map((result, at) => (
        <span
          class={classes("result", result.mark, result.flipped && "flipped", result.on_base && "on-base")}
          style={{ gridRow: `${lanes.indexOf(laneOf(branchOf(result))) + 1}`, gridColumn: `${at + 2}` }}
          title={`${describe(result)}\n${branchOf(result)}, ${moment(result.at)}`}
        />
      ))}
    </div>
  );
}

export function Legend() {
  const keys = [
    ["failed", "Failed"],
    ["passed", "Passed"],
    ["retried", "Passed on retry"],
    ["passed flipped", "Flipped on identical content"],
    ["failed on-base", "On the fork point"],
  ];
  return (
    <ul class="legend" aria-label="How to read a strip, oldest result first">
      {keys.map(([kind, words]) => (
        <li key={kind}>
          <span class={`result ${kind}`} />
          {words}
        </li>
      ))}
    </ul>
  );
}
