// The small things that every view is made of.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { fileHref, href } from "../lib/router";
import { useStore } from "../lib/store";
import { classes, short } from "../lib/text";
import { ago, clock, moment } from "../lib/time";
import { Icon, type IconName, type Tone } from "./Icon";

export function Badge(props: { tone?: Tone; icon?: IconName; title?: string; children: ComponentChildren }) {
  return (
    <span class={classes("badge", props.tone)} title={props.title}>
      {props.icon && <Icon name={props.icon} />}
      <span>{props.children}</span>
    </span>
  );
}

export function Time({ at, as = ago }: { at: string; as?: (time: string) => string }) {
  useStore(clock);
  return (
    <time dateTime={at} title={moment(at)}>
      {as(at)}
    </time>
  );
}

export function Branch({ name }: { name: string }) {
  return (
    <span class="branch">
      <Icon name="branch" />
      <span>{name}</span>
    </span>
  );
}

export function CommitLink({ hash }: { hash: string }) {
  return (
    <a class="mono" href={href("timeline", hash)}>
      {short(hash)}
    </a>
  );
}

export function FileLink({ path, line, text }: { path: string; line?: number | null; text?: string }) {
  return (
    <a class="mono path" href={fileHref(path, line)}>
      {text ?? (line ? `${path}:${line}` : path)}
    </a>
  );
}

/** With commas between, and a count for those beyond `most`. */
export function Some({ items, most }: { items: ComponentChildren[]; most: number }) {
  return (
    <>
      {items.slice(0, most).map((item, at) => [at > 0 && ", ", item])}
      {items.length > most && ` and ${items.length - most} more`}
    </>
  );
}

/** Someone's own words. A long text starts folded. */
export function Prose({ text, lines = 12, class: name }: { text: string; lines?: number; class?: string }) {
  const [isOpen, setOpen] = useState(false);
  const start = text
    .slice(0, lines * 90)
    .split("\n", lines)
    .join("\n");
  const isLong = text.length > start.length + 80;
  return (
    <div class={classes("prose", name)}>
      {isLong && !isOpen ? `${start.trimEnd()}…` : text}
      {isLong && (
        <button type="button" class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : "Show all"}
        </button>
      )}
    </div>
  );
}
