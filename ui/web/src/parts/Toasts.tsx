// Says how a change went. A failure stays until it is dismissed, or the next change is made.

import type { Problem as Trouble } from "../api/types";
import { store, useStore } from "../lib/store";
import { Icon } from "./Icon";
import { Problem, Worded } from "./States";

const SHOWN_MS = 6000;

const latest = store<{ news?: string; error?: Trouble }>({});
let timer: number | undefined;

export function tell(news: string, { stays = false } = {}) {
  clearTimeout(timer);
  latest.set({ news });
  if (!stays) timer = window.setTimeout(() => latest.set({}), SHOWN_MS);
}

export function complain(what: string, { kind, message, hint }: Trouble) {
  clearTimeout(timer);
  latest.set({ error: { kind, message: `${what}: ${message}`, hint } });
}

export function Toasts() {
  const { news, error } = useStore(latest);
  const dismiss = (
    <button type="button" class="bare" aria-label="Dismiss" onClick={() => latest.set({})}>
      <Icon name="x" />
    </button>
  );
  return (
    <div class="toasts" role="status">
      {news && (
        <div class="toast">
          <p>
            <Worded text={news} />
          </p>
          {dismiss}
        </div>
      )}
      {error && <Problem error={error}>{dismiss}</Problem>}
    </div>
  );
}
