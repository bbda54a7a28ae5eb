import { useEffect, useRef, useState } from "preact/hooks";
import { go, route, withQuery } from "../lib/router";
import { useStore } from "../lib/store";
import { Icon } from "./Icon";

const PAUSE_MS = 250;

/** A text that lives in the address. It goes there once typing pauses, or at Enter. */
function useParameter(name: string) {
  const applied = useStore(route).query.get(name) ?? "";
  const [typed, setTyped] = useState<string>();
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const apply = (value: string) => {
    clearTimeout(timer.current);
    go(withQuery({ [name]: value, limit: undefined }), { replace: true });
    setTyped(undefined);
  };
  return {
    value: typed ?? applied,
    autocomplete: "off",
    spellcheck: false,
    onInput({ currentTarget: { value } }: { currentTarget: HTMLInputElement }) {
      setTyped(value);
      clearTimeout(timer.current);
      timer.current = window.setTimeout(() => apply(value), PAUSE_MS);
    },
    onKeyDown({ key, currentTarget }: { key: string; currentTarget: HTMLInputElement }) {
      if (key === "Enter") apply(currentTarget.value);
      if (key === "Escape") currentTarget.blur();
    },
  };
}

export function SearchBox({ label }: { label: string }) {
  return (
    <label class="search">
      <Icon name="search" />
      <input type="search" aria-label={label} placeholder={label} data-key="/" {...useParameter("q")} />
      <kbd aria-hidden="true">/</kbd>
    </label>
  );
}

export function Field({ name, label, example }: { name: string; label: string; example: string }) {
  return (
    <label class="field">
      <span>{label}</span>
      <input type="text" placeholder={example} {...useParameter(name)} />
    </label>
  );
}

export function Choice({ name, label, choices }: { name: string; label: string; choices: [string, string][] }) {
  const choose = (value: string) => go(withQuery({ [name]: value, limit: undefined }), { replace: true });
  return (
    <label class="field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={useStore(route).query.get(name) ?? ""}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {choices.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
