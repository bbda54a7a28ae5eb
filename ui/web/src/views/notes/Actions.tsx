// What a person can do to one entry.

import { amend, attempt } from "../../api/changes";
import { ops } from "../../api/ops";
import type { Entry } from "../../api/types";
import { isWritten } from "../../lib/entries";
import { askToErase } from "../../parts/EraseDialog";
import { Icon } from "../../parts/Icon";
import { correct } from "./Editor";

export function Actions({ entry, onErased }: { entry: Entry; onErased?: () => void }) {
  const { id, message, type, tags, pinned, hidden, files } = entry;
  const isEditable = isWritten(entry) && entry.superseded_by.length === 0;
  // Code that is deleted can't be cited afresh.
  const canBeConfirmed = files.some((it) => it.state === "changed" && (it.lines || !it.symbol));
  const confirm = () =>
    attempt(
      "Couldn't confirm the note",
      ops.note({ message, type, tags, pinned, private: entry.private, files: [], supersedes: id }),
      () => "The note now cites the code as it is.",
    );
  const what = isWritten(entry) ? "this note" : type === "conversation" ? "this conversation" : "this entry";
  return (
    <div class="actions">
      {hidden && (
        <button type="button" class="small" onClick={() => void amend("restore", [id])}>
          <Icon name="restore" /> Restore
        </button>
      )}
      {isEditable && canBeConfirmed && !hidden && (
        <button
          type="button"
          class="small"
          title="Keep the text, for the code as it is now"
          onClick={() => void confirm()}
        >
          <Icon name="check" /> Still true
        </button>
      )}
      {isEditable && (
        <button type="button" class="small" data-key="e" onClick={() => correct(entry)}>
          <Icon name="pencil" /> Correct
        </button>
      )}
      {(isEditable || pinned) && (
        <button type="button" class="small" data-key="p" onClick={() => void amend(pinned ? "unpin" : "pin", [id])}>
          <Icon name={pinned ? "unpin" : "pin"} /> {pinned ? "Unpin" : "Pin"}
        </button>
      )}
      <button type="button" class="small danger" onClick={() => askToErase({ what, items: [entry], onErased })}>
        <Icon name="trash" /> Erase
      </button>
    </div>
  );
}
