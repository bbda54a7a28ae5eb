// Words, and other people's text.

import { options } from "preact";

/** As on the command line: controls, and the marks that break or reorder what follows. A CR before LF is a line end. */
const UNSAFE = /\r(?!\n)|[^\P{Cc}\t\n\r]|[\u2028-\u202e\u2066-\u2069]/gu;

export const spelledOut = (text: string) => text.replace(UNSAFE, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`);

/** Done for every text that is rendered, so that no view can forget it. */
export function spellOutUnsafeText() {
  const clean = (child: unknown): unknown =>
    typeof child === "string" ? spelledOut(child) : Array.isArray(child) ? child.map(clean) : child;
  options.vnode = ({ props }: { props: unknown }) => {
    if (typeof props === "object" && props && "children" in props) props.children = clean(props.children);
  };
}

export const count = (number: number, one: string, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const short = (id: string) => id.slice(0, 10);

export const lastName = (path: string) => path.replace(/\/$/, "").split("/").pop() || path;

export const firstLine = (text: string) => text.trim().split(/\r?\n/, 1)[0]!.slice(0, 500);

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The daemon's messages are clauses. */
export const sentence = (clause: string) => capitalised(clause) + (/[.!?]$/.test(clause) ? "" : ".");

export const classes = (...names: (string | false | null | undefined)[]) => names.filter(Boolean).join(" ");

/** The shortest end of each path that tells it from the others. */
export function distinctNames(paths: string[]): string[] {
  const end = (path: string, parts: number) => path.split("/").slice(-parts).join("/");
  return paths.map((path) => {
    let parts = 1;
    while (paths.some((other) => other !== path && end(other, parts) === end(path, parts))) parts += 1;
    return end(path, parts);
  });
}
