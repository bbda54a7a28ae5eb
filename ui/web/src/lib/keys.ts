// Keyboard shortcuts. Each does only what a link or button on the page does too.

import { go, href } from "./router";
import { store } from "./store";
import { TABS } from "./tabs";

export const showsShortcuts = store(false);

/** A row of a list has `data-row`, and in it the element to focus has `data-focus`. */
function step(by: number) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const row = rows[at < 0 ? 0 : at + by];
  row?.querySelector<HTMLElement>("[data-focus]")?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

/** Uses the control that has this `data-key`: in the focused row, or else outside any. */
function press(key: string): boolean {
  const row = document.activeElement?.closest("[data-row]");
  const all = [...document.querySelectorAll<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)];
  const control = all.find((it) => row?.contains(it)) ?? all.find((it) => !it.closest("[data-row]"));
  control?.focus();
  control?.click();
  return control !== undefined;
}

export function listenForKeys() {
  let isAfterG = false;
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isTyping = target instanceof Element && target.matches("textarea, select, input:not([type=checkbox])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    const tab = isAfterG && TABS.find((it) => it.key === key);
    isAfterG = key === "g";
    if (tab) go(href(tab.view));
    else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
    else if (key.length !== 1 || !press(key)) return;
    event.preventDefault();
  });
}
