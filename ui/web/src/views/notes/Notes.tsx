// Notes beside their code, and the queue of those that need a person's eye.

import { useState } from "preact/hooks";
import { amend } from "../../api/changes";
import { ops, type Queue } from "../../api/ops";
import type { Note } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { route, withQuery } from "../../lib/router";
import { useStore } from "../../lib/store";
import { useLimit } from "../../lib/useLimit";
import { askToErase } from "../../parts/EraseDialog";
import { SearchBox } from "../../parts/Field";
import { Icon } from "../../parts/Icon";
import { Await, Empty, More, Remarks } from "../../parts/States";
import { View } from "../../parts/View";
import { AddNote } from "./Editor";
import { NoteCard } from "./NoteCard";

const QUEUES = [
  {
    state: "changed",
    name: "Changed",
    about: "The code under these notes has changed. Agents still get them, marked.",
  },
  { state: "gone", name: "Gone", about: "These notes cite a file that is deleted. Agents still get them, marked." },
  {
    state: "hidden",
    name: "Hidden",
    about: "An agent or a teammate hid these. No agent gets them until you restore them.",
  },
  { state: "pinned", name: "Pinned", about: "Standing rules lead every briefing, and no agent can change them." },
] as const;

const NOTHING = {
  changed: "A note comes here once the code that it cites is rewritten, for you to confirm, correct or erase.",
  gone: "A note comes here once a file that it cites is deleted.",
  hidden: "When an agent forgets a note it is only hidden, and comes here for you to restore or erase.",
  pinned: "Pin a note to make it a standing rule, which leads every briefing.",
};

export function Notes() {
  const { query } = useStore(route);
  const [limit, showMore] = useLimit(20);
  const [words, queue] = [query.get("q")?.trim() || undefined, QUEUES.find((it) => it.state === query.get("state"))];
  const found = useAnswer(ops.notes({ query: words, state: queue?.state, limit }));
  // Counting is the slower of the two, and mustn't hold the list back.
  const counts = useAnswer(found.data || found.error ? ops.queue() : null).data;
  return (
    <View
      title="Notes"
      lead={queue?.about ?? "What agents are told about this code, each note beside the lines as they are now."}
      actions={<AddNote isMain />}
    >
      <div class="toolbar">
        <nav class="segments" aria-label="Which notes">
          <a href={withQuery({ state: undefined, limit: undefined })} aria-current={!queue}>
            All
          </a>
          {QUEUES.map(({ state, name }) => (
            <a key={state} href={withQuery({ state, limit: undefined })} aria-current={state === queue?.state}>
              {name} <Count queue={counts} state={state} />
            </a>
          ))}
        </nav>
        <SearchBox label="Search notes" />
      </div>
      <Await asked={found}>
        {({ notes, more, remarks }) => (
          <div class="stack" aria-busy={found.isPending}>
            {notes.length > 0 ? (
              <List key={queue?.state} notes={notes} />
            ) : words ? (
              <Empty icon="search" title="No note matches">
                Try other words{queue && ", or look under All"}.
              </Empty>
            ) : queue ? (
              <Empty icon="check" title={`Nothing is ${queue.state}`}>
                {NOTHING[queue.state]}
              </Empty>
            ) : (
              <Empty icon="note" title="No notes yet" command="hookctl capture decision -m 'Why' --files src/app.py">
                Connected agents write down what they decide. Add one yourself with the button above, or from a
                terminal.
              </Empty>
            )}
            {more && <More onClick={showMore} />}
            <Remarks remarks={remarks} />
          </div>
        )}
      </Await>
    </View>
  );
}

function Count({ queue, state }: { queue?: Queue; state: keyof Queue }) {
  if (!queue) return null;
  return <span class="counter">{queue[state] < queue.limit ? queue[state] : `${queue.limit - 1}+`}</span>;
}

function List({ notes }: { notes: Note[] }) {
  const [ticked, setTicked] = useState<string[]>([]);
  // Only what is on the page can be acted on, whatever was ticked before the list changed.
  const chosen = notes.filter((note) => ticked.includes(note.id));
  const isAll = chosen.length === notes.length;
  const clear = () => setTicked([]);
  const button = (action: "pin" | "unpin" | "restore", name: string, some: Note[]) => {
    const ids = some.map((note) => note.id);
    return (
      ids.length > 0 && (
        <button type="button" class="small" onClick={() => void amend(action, ids).then((done) => done && clear())}>
          <Icon name={action} /> {name}
        </button>
      )
    );
  };
  const what = chosen.length === 1 ? "this note" : `these ${chosen.length} notes`;
  return (
    <>
      <div class="selection" role="group" aria-label="Selected notes">
        <label>
          <input
            type="checkbox"
            aria-label="Select all"
            checked={isAll}
            indeterminate={chosen.length > 0 && !isAll}
            onChange={() => setTicked(isAll ? [] : notes.map((note) => note.id))}
          />
          <span aria-live="polite">{chosen.length > 0 ? `${chosen.length} selected` : "Select all"}</span>
        </label>
        {button(
          "pin",
          "Pin",
          chosen.filter((note) => !note.pinned),
        )}
        {button(
          "unpin",
          "Unpin",
          chosen.filter((note) => note.pinned),
        )}
        {button(
          "restore",
          "Restore",
          chosen.filter((note) => note.hidden),
        )}
        {chosen.length > 0 && (
          <button
            type="button"
            class="small danger"
            onClick={() => askToErase({ what, items: chosen, onErased: clear })}
          >
            <Icon name="trash" /> Erase
          </button>
        )}
      </div>
      {notes.map((note) => (
        <NoteCard
          key={note.id}
          note={note}
          isTicked={ticked.includes(note.id)}
          onTick={(is) => setTicked((ids) => (is ? [...ids, note.id] : ids.filter((id) => id !== note.id)))}
        />
      ))}
    </>
  );
}
