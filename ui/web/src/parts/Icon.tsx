import alert from "@primer/octicons/build/svg/alert-16.svg";
import beaker from "@primer/octicons/build/svg/beaker-16.svg";
import check from "@primer/octicons/build/svg/check-16.svg";
import done from "@primer/octicons/build/svg/check-circle-16.svg";
import passed from "@primer/octicons/build/svg/check-circle-fill-16.svg";
import circle from "@primer/octicons/build/svg/circle-16.svg";
import request from "@primer/octicons/build/svg/comment-16.svg";
import conversation from "@primer/octicons/build/svg/comment-discussion-16.svg";
import copy from "@primer/octicons/build/svg/copy-16.svg";
import diff from "@primer/octicons/build/svg/diff-16.svg";
import hidden from "@primer/octicons/build/svg/eye-closed-16.svg";
import file from "@primer/octicons/build/svg/file-16.svg";
import fileCode from "@primer/octicons/build/svg/file-code-16.svg";
import folder from "@primer/octicons/build/svg/file-directory-fill-16.svg";
import branch from "@primer/octicons/build/svg/git-branch-16.svg";
import commit from "@primer/octicons/build/svg/git-commit-16.svg";
import history from "@primer/octicons/build/svg/history-16.svg";
import bulb from "@primer/octicons/build/svg/light-bulb-16.svg";
import lock from "@primer/octicons/build/svg/lock-16.svg";
import moon from "@primer/octicons/build/svg/moon-16.svg";
import note from "@primer/octicons/build/svg/note-16.svg";
import pencil from "@primer/octicons/build/svg/pencil-16.svg";
import pin from "@primer/octicons/build/svg/pin-16.svg";
import unpin from "@primer/octicons/build/svg/pin-slash-16.svg";
import plus from "@primer/octicons/build/svg/plus-16.svg";
import pulse from "@primer/octicons/build/svg/pulse-16.svg";
import keys from "@primer/octicons/build/svg/question-16.svg";
import repo from "@primer/octicons/build/svg/repo-16.svg";
import search from "@primer/octicons/build/svg/search-16.svg";
import sun from "@primer/octicons/build/svg/sun-16.svg";
import sync from "@primer/octicons/build/svg/sync-16.svg";
import terminal from "@primer/octicons/build/svg/terminal-16.svg";
import trash from "@primer/octicons/build/svg/trash-16.svg";
import restore from "@primer/octicons/build/svg/undo-16.svg";
import x from "@primer/octicons/build/svg/x-16.svg";
import failed from "@primer/octicons/build/svg/x-circle-fill-16.svg";
import flaky from "@primer/octicons/build/svg/zap-16.svg";
import worktree from "@primer/octicons/build/svg/file-directory-16.svg";
import { classes } from "../lib/text";

// prettier-ignore
const SOURCES = {
  alert, beaker, branch, bulb, check, circle, commit, conversation, copy, diff, done, failed,
  file, fileCode, flaky, folder, hidden, history, keys, lock, moon, note, passed, pencil, pin,
  plus, pulse, repo, request, restore, search, sun, sync, terminal, trash, unpin, worktree, x,
};

export type IconName = keyof typeof SOURCES;
export type Tone = "good" | "bad" | "warn" | "accent" | "talk" | "quiet";

export function Icon({ name, tone }: { name: IconName; tone?: Tone }) {
  return (
    <svg class={classes("icon", tone)} viewBox="0 0 16 16" aria-hidden="true">
      {[...SOURCES[name].matchAll(/ d="([^"]+)"/g)].map(([, outline]) => (
        <path d={outline} />
      ))}
    </svg>
  );
}
