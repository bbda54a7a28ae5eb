import { useState } from "preact/hooks";
import { check, connection } from "../api/live";
import { useStore } from "../lib/store";
import { Problem } from "./States";
import { complain } from "./Toasts";

/** Says why the page has stopped following changes. */
export function Banner() {
  const { fault, pulse } = useStore(connection);
  const [isStarting, setStarting] = useState(false);
  if (!fault) return null;
  const start = async () => {
    setStarting(true);
    const failure = await check({ start: true });
    setStarting(false);
    if (failure) complain("Couldn't start the daemon", failure);
  };
  const hint = [fault.hint, pulse && "What is shown may be out of date."].filter(Boolean).join(" ");
  return (
    <div class="banner">
      <Problem error={{ kind: fault.kind, message: fault.message, hint }}>
        {fault.kind === "unreachable" && (
          <button type="button" disabled={isStarting} onClick={() => void start()}>
            Start the daemon
          </button>
        )}
      </Problem>
    </div>
  );
}
