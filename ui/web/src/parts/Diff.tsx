import parse from "parse-diff";
import { useMemo, useState } from "preact/hooks";
import { useHighlight } from "../highlight/useHighlight";
import { FileLink } from "./Bits";

const FIRST_FILES = 8;
const SIGNS = { add: "+", del: "-", normal: " " };
/** The daemon's last line, where it has cut a patch. */
const CUT = /\n\((cut at [^\n]*)\)\n$/;

/** A patch in colour. With `path`, it is of that file and has no headers of its own. */
export function Diff({ patch, path }: { patch: string; path?: string }) {
  const files = useMemo(() => filesOf(patch), [patch]);
  const [isWhole, setWhole] = useState(false);
  const cut = CUT.exec(patch)?.[1];
  if (files.length === 0) return <pre class="output">{patch}</pre>;
  return (
    <div class="diff">
      {files.slice(0, isWhole ? undefined : FIRST_FILES).map((file) => (
        <FileDiff file={file} path={path} />
      ))}
      {!isWhole && files.length > FIRST_FILES && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show all {files.length} files
        </button>
      )}
      {cut && <p class="remark">The patch is {cut}.</p>}
    </div>
  );
}

function filesOf(patch: string): parse.File[] {
  // In place of a file's hunks the daemon may give a reason, and the parser needs to be told that the file ends there.
  const parts = patch
    .replace(CUT, "")
    .replace(/\n$/, "")
    .split(/(?<=\n\([^\n]*\))\n(?=--- )/);
  return parts.flatMap((part) => parse(part));
}

function FileDiff({ file, path }: { file: parse.File; path?: string }) {
  const name = path ?? (file.to === "/dev/null" ? file.from : file.to) ?? "";
  const rows = useMemo(
    () => file.chunks.flatMap((chunk) => [chunk, ...chunk.changes.filter((it) => !it.content.startsWith("\\"))]),
    [file],
  );
  const lines = useMemo(
    () => rows.map((row) => ("type" in row ? row.content.slice(1).replace(/\r$/, "") : "")),
    [rows],
  );
  const render = useHighlight(name, lines, true);
  return (
    <div class="diff-file">
      {!path && (
        <div class="code-head">
          <FileLink path={name} line={file.chunks[0]?.newStart} text={name} />
          <span class="tally">
            <span class="good">+{file.additions}</span> <span class="bad">−{file.deletions}</span>
          </span>
        </div>
      )}
      {rows.length === 0 && (
        <p class="remark">No lines to show: it is binary or too large, or only its name or mode changed.</p>
      )}
      <div class="code">
        {rows.map((row, at) =>
          "type" in row ? (
            <div class={`code-line ${row.type}`}>
              <span class="number">{row.type === "normal" ? row.ln1 : row.type === "del" && row.ln}</span>
              <span class="number">{row.type === "normal" ? row.ln2 : row.type === "add" && row.ln}</span>
              <span class="sign">{SIGNS[row.type]}</span>
              <code>{render(at)}</code>
            </div>
          ) : (
            (at > 0 || !path) && <div class="hunk">{row.content}</div>
          ),
        )}
      </div>
    </div>
  );
}
