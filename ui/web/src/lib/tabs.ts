import type { IconName } from "../parts/Icon";
import type { ViewName } from "./router";

/** The views, each with the key that leads to it after `g`. */
export const TABS: { view: ViewName; name: string; icon: IconName; key: string }[] = [
  { view: "", name: "Now", icon: "pulse", key: "h" },
  { view: "timeline", name: "Timeline", icon: "history", key: "t" },
  { view: "failures", name: "Failures", icon: "beaker", key: "f" },
  { view: "notes", name: "Notes", icon: "note", key: "n" },
  { view: "files", name: "Files", icon: "fileCode", key: "i" },
  { view: "conversations", name: "Conversations", icon: "conversation", key: "c" },
];
