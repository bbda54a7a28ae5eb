// What has been typed and not yet saved. It outlasts a failure, a closed dialog and a reload, but not the tab.

import { recalled, remember } from "../../lib/storage";

export interface Draft {
  message: string;
  type: string;
  /** One on each line. */
  places: string;
  tags: string;
  pinned: boolean;
  private: boolean;
}

/** `key` is the id of the note that is being corrected, or for a new one its worktree. */
export const draftOf = (key: string) => recalled<Draft>("sessionStorage", `draft ${key}`);
export const keepDraft = (key: string, draft: Draft) => remember("sessionStorage", `draft ${key}`, draft);
export const dropDraft = (key: string) => remember("sessionStorage", `draft ${key}`, undefined);
