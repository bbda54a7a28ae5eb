import { showsShortcuts } from "../lib/keys";
import { useStore } from "../lib/store";
import { TABS } from "../lib/tabs";
import { Dialog } from "./Dialog";

const KEYS = [
  ...TABS.map(({ key, name }) => [`g ${key}`, `Go to ${name}`]),
  ["/", "Search in this view"],
  ["j k", "Next and previous row"],
  ["a", "Add a note"],
  ["x", "Select the note"],
  ["e", "Correct the note"],
  ["p", "Pin or unpin the note"],
  ["↑ ↓", "Move through a file's lines"],
  ["?", "Show this list"],
] as [keys: string, effect: string][];

export function Shortcuts() {
  const close = () => showsShortcuts.set(false);
  if (!useStore(showsShortcuts)) return null;
  return (
    <Dialog title="Keyboard shortcuts" onClose={close}>
      <dl class="shortcuts">
        {KEYS.map(([keys, effect]) => (
          <div key={keys}>
            <dt>{effect}</dt>
            <dd>
              {keys.split(" ").map((key) => (
                <kbd>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <div class="buttons">
        <button type="button" onClick={close}>
          Close
        </button>
      </div>
    </Dialog>
  );
}
