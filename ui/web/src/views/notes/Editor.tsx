// Adds a note, or corrects one by writing its successor.

import { useState } from "preact/hooks";
import { change } from "../../api/changes";
import { Fault } from "../../api/client";
import { root } from "../../api/live";
import { ops } from "../../api/ops";
import type { Entry } from "../../api/types";
import { placeText } from "../../lib/entries";
import { store, useStore } from "../../lib/store";
import { sentence } from "../../lib/text";
import { Dialog } from "../../parts/Dialog";
import { Icon } from "../../parts/Icon";
import { Problem } from "../../parts/States";
import { tell } from "../../parts/Toasts";
import { type Draft, draftOf, dropDraft, keepDraft } from "./drafts";

interface Editing {
  start: Draft;
  repo?: string;
  old?: Entry;
}

const editing = store<Editing | null>(null);

export function correct(old: Entry) {
  const { message, type, pinned } = old;
  const [places, tags] = [old.files.map(placeText).join("\n"), old.tags.join(", ")];
  editing.set({ repo: root(), old, start: { message, type, places, tags, pinned, private: old.private } });
}

export function AddNote({ place = "", isMain }: { place?: string; isMain?: boolean }) {
  const start = { message: "", type: "decision", places: place, tags: "", pinned: false, private: false };
  return (
    <button
      type="button"
      class={isMain ? "solid" : undefined}
      data-key="a"
      onClick={() => editing.set({ repo: root(), start })}
    >
      <Icon name="plus" /> Add a note
    </button>
  );
}

export function Editor() {
  const now = useStore(editing);
  return now && <Form {...now} />;
}

function parts(text: string, separator: string): string[] {
  return text.split(separator).flatMap((part) => part.trim() || []);
}

function Form({ start, repo, old }: Editing) {
  const key = old?.id ?? `${repo} ${start.places}`;
  const [draft, setDraft] = useState(() => draftOf(key) ?? start);
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<Fault>();
  const close = () => editing.set(null);
  const edit = (changes: Partial<Draft>) => {
    setDraft((draft) => {
      keepDraft(key, { ...draft, ...changes });
      return { ...draft, ...changes };
    });
  };
  const discard = () => {
    dropDraft(key);
    close();
  };
  const save = async (event: Event) => {
    event.preventDefault();
    if (isBusy) return;
    const { message, type, pinned } = draft;
    // A successor that names no places takes over the old note's, exactly as they were cited.
    const files = old && draft.places === start.places ? [] : parts(draft.places, "\n");
    const tags = old && draft.tags === start.tags ? old.tags : parts(draft.tags, ",");
    setBusy(true);
    try {
      const note = { message, type, files, tags, pinned, private: draft.private, supersedes: old?.id };
      const { known, warnings } = await change(ops.note(note), repo);
      const news = old ? "Corrected the note." : known ? "That note was stored already." : "Added the note.";
      tell([news, ...warnings.map(sentence)].join(" "), { stays: warnings.length > 0 });
      discard();
    } catch (thrown) {
      const { kind, message, hint } = Fault.of(thrown);
      setError(new Fault(kind, `Not saved: ${message}`, `${hint ?? ""} Your text is kept.`));
      setBusy(false);
    }
  };
  const text = (name: "message" | "places" | "tags" | "type") => ({
    value: draft[name],
    onInput: (event: { currentTarget: { value: string } }) => edit({ [name]: event.currentTarget.value }),
  });
  const flag = (name: "pinned" | "private") => (
    <input type="checkbox" checked={draft[name]} onChange={(event) => edit({ [name]: event.currentTarget.checked })} />
  );
  return (
    <Dialog title={old ? "Correct the note" : "Add a note"} onClose={close}>
      <form
        class="stack"
        onSubmit={(event) => void save(event)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && void save(event)}
      >
        <label class="field">
          <span>What agents should know, and why</span>
          <textarea name="message" rows={5} autofocus {...text("message")} />
        </label>
        <label class="field">
          <span>
            Code that it is about <span class="quiet">PATH, PATH:10-20 or PATH::name, one on each line</span>
          </span>
          <textarea name="places" class="mono" rows={2} spellcheck={false} {...text("places")} />
        </label>
        <div class="pair">
          <label class="field">
            <span>Type</span>
            <select aria-label="Type" {...text("type")}>
              <option value="decision">Decision</option>
              <option value="message">Message</option>
            </select>
          </label>
          <label class="field">
            <span>Tags</span>
            <input type="text" placeholder="auth, api" autocomplete="off" {...text("tags")} />
          </label>
        </div>
        <div class="stack tight">
          <label class="flag">
            {flag("pinned")} Pin it <span class="quiet">as a standing rule, which leads every briefing</span>
          </label>
          {!old?.private && (
            <label class="flag">
              {flag("private")} Private <span class="quiet">so that it is never synced to the team</span>
            </label>
          )}
        </div>
        {error && <Problem error={error} />}
        <div class="buttons">
          {draft !== start && (
            <button type="button" class="link" onClick={discard}>
              Discard the draft
            </button>
          )}
          <button type="button" onClick={close}>
            Close
          </button>
          <button type="submit" class="solid" aria-disabled={isBusy}>
            {isBusy ? "Saving…" : "Save"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
