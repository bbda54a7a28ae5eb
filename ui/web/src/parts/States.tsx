// What a view shows in place of its content.

import type { ComponentChildren } from "preact";
import { askAgain, connection } from "../api/live";
import type { Problem as Trouble } from "../api/types";
import type { Asked } from "../api/useAnswer";
import { sentence } from "../lib/text";
import { Command } from "./Copy";
import { Icon, type IconName } from "./Icon";

export function Loading() {
  return (
    <p class="loading" aria-busy="true">
      Loading…
    </p>
  );
}

export function Empty(props: { icon: IconName; title: string; command?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.command && <Command text={props.command} />}
    </div>
  );
}

/** The daemon's own wording, in which commands are between backticks. */
export function Worded({ text }: { text: string }) {
  return <>{text.split("`").map((part, at) => (at % 2 ? <code>{part}</code> : part))}</>;
}

export function Problem({ error, children }: { error: Trouble; children?: ComponentChildren }) {
  return (
    <div class="problem" role="alert">
      <Icon name="alert" />
      <p>
        <strong>
          <Worded text={sentence(error.message)} />
        </strong>{" "}
        <Worded text={error.hint ?? ""} />
      </p>
      {children}
    </div>
  );
}

/** An answer once it is there, or why it isn't. */
export function Await<T>({ asked, children }: { asked: Asked<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = asked;
  if (data !== undefined) return <>{children(data)}</>;
  if (!error) return <Loading />;
  if (error.isOffline && connection.get().fault) return <p class="loading">This will show once hookctl answers.</p>;
  return (
    <Problem error={error}>
      {error.kind !== "invalid" && (
        <button type="button" onClick={askAgain}>
          Try again
        </button>
      )}
    </Problem>
  );
}

export function More({ onClick }: { onClick?: () => void }) {
  return onClick ? (
    <button type="button" class="more" onClick={onClick}>
      Show more
    </button>
  ) : (
    <p class="remark">There are more than one page can hold. A search or a filter finds them.</p>
  );
}

export function Remarks({ remarks }: { remarks: string[] }) {
  return (
    <>
      {remarks.map((remark) => (
        <p class="remark">
          <Worded text={remark} />
        </p>
      ))}
    </>
  );
}
