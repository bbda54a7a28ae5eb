// The lines of a file, with who wrote them in the margin, and notes and failures where they belong.

import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Lines } from "../../api/types";
import { LINE_LENGTH, useHighlight } from "../../highlight/useHighlight";
import { failureTitle } from "../../lib/entries";
import { classes, firstLine } from "../../lib/text";
import { briefAge } from "../../lib/time";
import { who } from "../../parts/EntryBits";
import { Icon } from "../../parts/Icon";
import { type Annotation, covers, type Origin, toneOf } from "./margin";
import { useRows } from "./useRows";

/** As in `file.css`. */
const [LINE_PX, ANNOTATION_PX] = [20, 28];
/** The most above one line. The card beside has all of them. */
const STACKED = 3;

interface Props {
  path: string;
  lines: string[];
  origins: (Origin | undefined)[];
  annotations: Annotation[];
  chosen: Lines | null;
  choose: (lines: Lines | null) => void;
}

interface Row {
  line: number;
  annotation?: Annotation;
}

function rowsOf(length: number, annotations: Annotation[]): Row[] {
  const above = new Map<number, Annotation[]>();
  for (const it of annotations) above.set(it.lines[0], [...(above.get(it.lines[0]) ?? []), it]);
  const rows: Row[] = [];
  for (let line = 1; line <= length; line++) {
    for (const annotation of above.get(line)?.slice(0, STACKED) ?? []) rows.push({ line, annotation });
    rows.push({ line });
  }
  return rows;
}

const width = (line: string) => Math.min(line.replaceAll("\t", "    ").length, LINE_LENGTH + 40);

export function Source({ path, lines, origins, annotations, chosen, choose }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useMemo(() => rowsOf(lines.length, annotations), [lines, annotations]);
  const heights = useMemo(() => rows.map((row) => (row.annotation ? ANNOTATION_PX : LINE_PX)), [rows]);
  const widest = useMemo(() => lines.reduce((most, line) => Math.max(most, width(line)), 0), [lines]);
  const [list, render] = [useRows(scroller, heights), useHighlight(path, lines)];
  const [from = 0, to = 0] = chosen ?? [];

  useLayoutEffect(() => {
    const [index, view] = [rows.findIndex((row) => row.line === to && !row.annotation), scroller.current!];
    if (index < 0) return;
    const top = heights.slice(0, index).reduce((sum, height) => sum + height, 0) - view.scrollTop;
    const beyond = top < 0 ? top : Math.max(0, top + LINE_PX - view.clientHeight);
    view.scrollTop += Math.abs(beyond) > 2 * ANNOTATION_PX ? top - view.clientHeight / 3 : beyond;
    // New notes move the rows, and mustn't pull the reader back to the chosen line.
    // eslint-disable-next-line react-hooks/exhaustive-deps
  }, [to]);

  const shown = list.getVirtualItems();
  const topLine = rows[shown.find((it) => it.start >= (list.scrollOffset ?? 0) - LINE_PX / 4)?.index ?? 0]?.line ?? 1;
  const pick = (line: number, isExtending: boolean) => choose([isExtending && from ? from : line, line]);
  const onKeyDown = (event: KeyboardEvent) => {
    const page = Math.floor(scroller.current!.clientHeight / LINE_PX) - 2;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const step = (steps as Record<string, number>)[event.key];
    if (event.key === "Escape") choose(null);
    if (!step || event.altKey) return;
    event.preventDefault();
    pick(Math.min(Math.max((to || topLine - 1) + step, 1), lines.length), event.shiftKey);
  };
  return (
    <div
      ref={scroller}
      class="lines"
      role="group"
      aria-label="Source. The arrow keys choose a line, and with Shift several."
      tabIndex={0}
      onKeyDown={onKeyDown}
      style={{ "--digits": String(lines.length).length, "--widest": widest }}
    >
      <div class="all-lines" style={{ height: `${list.getTotalSize()}px`, paddingTop: `${shown[0]?.start ?? 0}px` }}>
        {shown.map(({ index }) => {
          const { line, annotation } = rows[index]!;
          const [origin, cover] = [origins[line], annotation ?? annotations.find((it) => covers(it, line))];
          const startsRun = origin?.first === line && rows[index - 1]?.line !== line;
          const isChosen = !annotation && line >= Math.min(from, to) && line <= Math.max(from, to);
          return (
            <div
              key={index}
              class={classes(annotation ? "annotation" : "line", startsRun && "starts-run", isChosen && "chosen")}
              onClick={(event) => (event.shiftKey || getSelection()?.isCollapsed) && pick(line, event.shiftKey)}
            >
              <span
                class={classes("margin", cover && `covered by-${toneOf(cover)}`)}
                style={{ "--recency": origin?.recency ?? 0 }}
              >
                {origin && !annotation && <Blame origin={origin} place={line - Math.max(origin.first, topLine)} />}
                <span class="number">
                  {annotation ? (
                    <Icon name={"note" in annotation ? "note" : "failed"} tone={toneOf(annotation)} />
                  ) : (
                    line
                  )}
                </span>
              </span>
              {annotation ? <Label annotation={annotation} /> : <code>{render(line - 1)}</code>}
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** `place` counts from the first line of the run that is in sight, so that a long run keeps its heading. */
function Blame({ origin: { commit, requests }, place }: { origin: Origin; place: number }) {
  const [request] = requests;
  if (place === 0) {
    return (
      <span
        class="blame"
        title={[commit?.subject, commit && who(commit), request && `Asked: ${firstLine(request.request)}`]
          .filter(Boolean)
          .join("\n")}
      >
        <span class="age">{commit ? briefAge(commit.date) : "now"}</span>
        <span class={classes("clipped", !commit && "warn")}>{commit?.subject ?? "Not committed"}</span>
        {request && <Icon name="conversation" tone="talk" />}
      </span>
    );
  }
  const words = [request && `“${firstLine(request.request)}”`, commit && who(commit)].filter(Boolean)[place - 1];
  if (!words) return null;
  return (
    <span class="blame" title={words}>
      <span class="age" />
      <span class={classes("clipped", request && place === 1 ? "talk" : "quiet")}>{words}</span>
    </span>
  );
}

function Label({ annotation }: { annotation: Annotation }) {
  const [lead, text] =
    "failure" in annotation
      ? [failureTitle(annotation.failure), annotation.failure.name && firstLine(annotation.failure.message)]
      : [annotation.state === "changed" && "Its code has changed", firstLine(annotation.note.message)];
  return (
    <span class={`label ${toneOf(annotation)}`}>
      {lead && <strong>{lead}: </strong>}
      <span>{text}</span>
    </span>
  );
}
