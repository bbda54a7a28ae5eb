// Conversations, commits, runs and notes together, with the filters of `hookctl search`.

import { ops, type Search } from "../../api/ops";
import type { Entry } from "../../api/types";
import { useAnswer } from "../../api/useAnswer";
import { KINDS } from "../../lib/entries";
import { href, route } from "../../lib/router";
import { useStore } from "../../lib/store";
import { clock, day } from "../../lib/time";
import { useLimit } from "../../lib/useLimit";
import { Choice, Field, SearchBox } from "../../parts/Field";
import { Await, Empty, More, Remarks } from "../../parts/States";
import { View } from "../../parts/View";
import { EntryRow } from "./EntryRow";

const TYPES = Object.entries(KINDS).map(([type, { name }]): [string, string] => [type, name]);
const STATES = ["Changed", "Gone", "Hidden", "Pinned"].map((name): [string, string] => [name.toLowerCase(), name]);
const ORDERS: [string, string][] = [
  ["", "By day"],
  ["best", "Best match first"],
];

export function Timeline() {
  const { query } = useStore(route);
  const [limit, showMore] = useLimit(40);
  const given = (name: string) => query.get(name)?.trim() || undefined;
  const filters: Omit<Search, "limit"> = {
    query: given("q"),
    type: given("type"),
    agent: given("agent"),
    author: given("author"),
    tags: given("tags")?.match(/[^,\s](?:[^,]*[^,\s])?/g) ?? undefined,
    file: given("file"),
    since: given("since"),
    state: given("state"),
  };
  const isFiltered = Object.values(filters).some(Boolean);
  const found = useAnswer(ops.search({ ...filters, limit }));
  return (
    <View title="Timeline" lead="Conversations, commits, runs and notes, as an agent's search finds them.">
      <div class="filters" role="search">
        <SearchBox label="Search memory and commit messages" />
        <Choice name="type" label="Type" choices={[["", "Any"], ...TYPES]} />
        <Field name="agent" label="Agent" example="claude" />
        <Field name="author" label="Author" example="Part of a name" />
        <Field name="file" label="File" example="src/app.py" />
        <Field name="tags" label="Tags" example="auth, api" />
        <Field name="since" label="Since" example="2 weeks ago" />
        <Choice name="state" label="State" choices={[["", "Any"], ...STATES]} />
        {filters.query && <Choice name="order" label="Order" choices={ORDERS} />}
      </div>
      <Await asked={found}>
        {({ results, more, remarks }) => (
          <div class="stack" aria-busy={found.isPending}>
            {filters.query && given("order") ? <Ranked entries={results} /> : <Days entries={results} />}
            {results.length === 0 && <Nothing isFiltered={isFiltered} />}
            {more && <More onClick={showMore} />}
            <Remarks remarks={remarks} />
          </div>
        )}
      </Await>
    </View>
  );
}

function Days({ entries }: { entries: Entry[] }) {
  useStore(clock);
  const days = new Map<string, Entry[]>();
  for (const entry of entries.toSorted((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at))) {
    const name = day(entry.created_at);
    days.set(name, [...(days.get(name) ?? []), entry]);
  }
  return [...days].map(([name, entries]) => (
    <section key={name}>
      <h2 class="group">{name}</h2>
      <ul class="card rows">
        {entries.map((entry) => (
          <EntryRow key={entry.id} entry={entry} isInDay />
        ))}
      </ul>
    </section>
  ));
}

function Ranked({ entries }: { entries: Entry[] }) {
  if (entries.length === 0) return null;
  return (
    <ul class="card rows">
      {entries.map((entry) => (
        <EntryRow key={entry.id} entry={entry} />
      ))}
    </ul>
  );
}

function Nothing({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty icon="search" title="Nothing matches">
      Try other words, or <a href={href("timeline")}>clear the search and filters</a>.
    </Empty>
  ) : (
    <Empty icon="history" title="Nothing has happened here yet" command="hookctl connect claude-code">
      Commits appear by themselves. Connect an agent, and its conversations, test runs and notes do too.
    </Empty>
  );
}
