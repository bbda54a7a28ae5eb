// Erasing can't be undone, so it always goes through this question.

import { useState } from "preact/hooks";
import { change, outcome } from "../api/changes";
import { Fault } from "../api/client";
import { root } from "../api/live";
import { ops } from "../api/ops";
import { store, useStore } from "../lib/store";
import { firstLine } from "../lib/text";
import { dropDraft } from "../views/notes/drafts";
import { Dialog } from "./Dialog";
import { Problem } from "./States";
import { tell } from "./Toasts";

const LISTED = 6;

interface Question {
  /** As in "Erase this note?" */
  what: string;
  items: { id: string; message: string }[];
  repo?: string;
  onErased?: () => void;
}

const question = store<Question | null>(null);

export const askToErase = (asked: Question) => question.set({ ...asked, repo: root() });

export function EraseDialog() {
  const asked = useStore(question);
  return asked && <Confirmation {...asked} />;
}

function Confirmation({ what, items, repo, onErased }: Question) {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<Fault>();
  const close = () => question.set(null);
  const erase = async () => {
    const ids = items.map((item) => item.id);
    setBusy(true);
    try {
      tell(outcome("erase", (await change(ops.amend("erase", ids), repo)).entries));
      ids.forEach(dropDraft);
      close();
      onErased?.();
    } catch (thrown) {
      setError(Fault.of(thrown));
      setBusy(false);
    }
  };
  return (
    <Dialog title={`Erase ${what}?`} onClose={close}>
      <ul class="doomed">
        {items.slice(0, LISTED).map((item) => (
          <li key={item.id}>{firstLine(item.message)}</li>
        ))}
        {items.length > LISTED && <li class="quiet">and {items.length - LISTED} more</li>}
      </ul>
      <p>
        The text leaves the disk, backups included, and no import brings it back. <strong>This can't be undone.</strong>
      </p>
      {error && <Problem error={error} />}
      <div class="buttons">
        <button type="button" autofocus onClick={close}>
          Cancel
        </button>
        <button type="button" class="danger solid" aria-disabled={isBusy} onClick={() => void (isBusy || erase())}>
          {isBusy ? "Erasing…" : "Erase"}
        </button>
      </div>
    </Dialog>
  );
}
