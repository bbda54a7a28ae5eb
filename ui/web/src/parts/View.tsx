import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { root } from "../api/live";
import { classes, lastName, spelledOut } from "../lib/text";

interface Props {
  title: string;
  /** In place of the title, on the page itself. */
  heading?: ComponentChildren;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  class?: string;
  children?: ComponentChildren;
}

/** What every view starts with. Browsers keep titles in their history, so `title` holds no stored text. */
export function View({ title, heading = title, lead, actions, class: name, children }: Props) {
  const repo = lastName(root() ?? "");
  useEffect(() => {
    document.title = spelledOut([title, repo, "hookctl"].filter(Boolean).join(" · "));
  }, [title, repo]);
  return (
    <div class={classes("view", name)}>
      <div class="view-head">
        <div>
          <h1>{heading}</h1>
          {lead && <div class="lead">{lead}</div>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

/** A box with a heading. */
export function Card(props: { title: ComponentChildren; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card">
      <div class="card-head">
        <h2>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}
