// Lines of code in colour, once the worker has read them. Until then, or if it can't, they are plain.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Job, Result, Token } from "./types";

/** A longer line is minified or data, and is cut: it would be slow both to colour and to lay out. */
export const LINE_LENGTH = 1000;
const TEXT_LENGTH = 3_000_000;

interface TrustedTypes {
  createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string };
}

const waiting = new Map<number, (lines?: string) => void>();
let worker: Worker | undefined;
let jobs = 0;

function start(): Worker {
  const [url, { trustedTypes }] = ["/highlighter.js", window as { trustedTypes?: TrustedTypes }];
  const policy = trustedTypes?.createPolicy("highlighter", { createScriptURL: () => url });
  const started = new Worker(policy?.createScriptURL(url) ?? url);
  started.onmessage = ({ data }: MessageEvent<Result>) => waiting.get(data.id)?.(data.lines);
  return started;
}

const cut = (line: string) => line.slice(0, LINE_LENGTH);

/** Gives a function that renders one line. `lines` must stay the same array while its content does. */
export function useHighlight(path: string, lines: string[], isFragment = false): (index: number) => ComponentChildren {
  const [done, setDone] = useState<{ of: string[]; tokens?: string[] }>();
  useEffect(() => {
    const job: Job = { id: ++jobs, path, isFragment, text: lines.map(cut).join("\n") };
    if (!job.text || job.text.length > TEXT_LENGTH) return;
    waiting.set(job.id, (tokens) => setDone({ of: lines, tokens: tokens?.split("\n") }));
    (worker ??= start()).postMessage(job);
    return () => void waiting.delete(job.id);
  }, [path, lines, isFragment]);

  return (index) => {
    const [line = "", json] = [lines[index], done?.of === lines ? done.tokens?.[index] : undefined];
    const tokens: Token[] = json ? (JSON.parse(json) as Token[]) : [["", cut(line)]];
    return [
      tokens.map(([kind, text]) => (kind ? <span class={kind}>{text}</span> : text)),
      line.length > LINE_LENGTH && <span class="quiet">… and {line.length - LINE_LENGTH} more characters</span>,
    ];
  };
}
