import { useLayoutEffect, useState } from "preact/hooks";
import { connection } from "../api/live";
import { ops } from "../api/ops";
import { useAnswer } from "../api/useAnswer";
import { showsShortcuts } from "../lib/keys";
import { go, href, route } from "../lib/router";
import { recalled, remember } from "../lib/storage";
import { media, useStore } from "../lib/store";
import { TABS } from "../lib/tabs";
import { distinctNames } from "../lib/text";
import { syncSummary } from "../views/status/Status";
import { Icon } from "./Icon";

const prefersDark = media("(prefers-color-scheme: dark)");

export function Header({ onSkip }: { onSkip: () => void }) {
  const [at, { pulse }] = [useStore(route), useStore(connection)];
  const here = pulse?.here;
  const current = at.view === "now" ? "" : at.view;
  const open = (path: string) => go(href(TABS.find((tab) => tab.view === current)?.view ?? "", "", { in: path }));
  const repos = pulse?.repos.filter((repo) => !repo.missing).map((repo) => repo.path) ?? [];
  return (
    <header class="top">
      <button type="button" class="skip" onClick={onSkip}>
        Skip to content
      </button>
      <div class="where">
        <a class="brand" href={href("")} aria-label="hookctl">
          <img src="/icon.svg" alt="" width="24" height="24" />
          <span>hookctl</span>
        </a>
        {repos.length > 0 && <Switch label="Repository" paths={repos} chosen={here?.repo} onChoose={open} />}
        {here && here.worktrees.length > 1 && (
          <Switch label="Worktree" paths={here.worktrees} chosen={here.root} onChoose={open} />
        )}
      </div>
      <nav aria-label="Views">
        {TABS.map(({ view, name, icon }) => (
          <a key={view} href={href(view)} aria-current={view === current ? "page" : undefined}>
            <Icon name={icon} />
            {name}
          </a>
        ))}
      </nav>
      <div class="tools">
        <Health />
        <Theme />
        <button
          type="button"
          class="bare"
          data-key="?"
          aria-label="Keyboard shortcuts"
          title="Keyboard shortcuts"
          onClick={() => showsShortcuts.set(true)}
        >
          <Icon name="keys" />
        </button>
      </div>
    </header>
  );
}

function Switch(props: { label: string; paths: string[]; chosen?: string; onChoose: (path: string) => void }) {
  const { label, paths, chosen = "", onChoose } = props;
  const names = distinctNames(paths);
  return (
    <label class="switch" title={`${label}: ${chosen}`}>
      <Icon name={label === "Repository" ? "repo" : "worktree"} />
      <select aria-label={label} value={chosen} onChange={(event) => onChoose(event.currentTarget.value)}>
        {!paths.includes(chosen) && <option value={chosen}>Choose…</option>}
        {paths.map((path, at) => (
          <option key={path} value={path}>
            {names[at]}
          </option>
        ))}
      </select>
    </label>
  );
}

function Health() {
  const { pulse, fault } = useStore(connection);
  const repo = useAnswer(ops.status(), "daemon").data?.repos.find((it) => it.path === pulse?.here?.repo);
  if (!pulse && !fault) return null;
  const [tone, daemon] = fault
    ? ["bad", fault.kind === "unreachable" ? "Daemon down" : "Not connected"]
    : repo?.problems.length
      ? ["warn", "Needs attention"]
      : ["good", repo?.indexing ? "Indexing" : "Daemon running"];
  const sync = !fault && repo && syncSummary(repo.sync);
  return (
    <a class="health" href={href("status")}>
      <span>
        <span class={`dot ${tone}`} />
        {daemon}
      </span>
      {sync && (
        <span>
          <Icon name="sync" tone={sync.tone} />
          {sync.words}
        </span>
      )}
    </a>
  );
}

/** Follows the system until the other scheme is chosen. */
function Theme() {
  const system = useStore(prefersDark) ? "dark" : "light";
  const [chosen, setChosen] = useState(() => recalled<string>("localStorage", "scheme"));
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? "";
    remember("localStorage", "scheme", chosen);
  }, [chosen]);
  const label = `Switch to ${other}`;
  return (
    <button
      type="button"
      class="bare"
      aria-label={label}
      title={label}
      onClick={() => setChosen(other === system ? undefined : other)}
    >
      <Icon name={other === "dark" ? "moon" : "sun"} />
    </button>
  );
}
