// Whatever is at a path of the work tree.

import { root } from "../../api/live";
import { ops } from "../../api/ops";
import { useAnswer } from "../../api/useAnswer";
import { fileHref, route } from "../../lib/router";
import { useStore } from "../../lib/store";
import { count, lastName } from "../../lib/text";
import { SearchBox } from "../../parts/Field";
import { Icon } from "../../parts/Icon";
import { Await, Empty } from "../../parts/States";
import { View } from "../../parts/View";
import { AddNote } from "../notes/Editor";
import { File } from "./File";
import { useMemory, WhatIsKnown } from "./WhatIsKnown";

export function Files({ path }: { path: string }) {
  const source = useAnswer(ops.source(path));
  const content = source.data?.content;
  const heading = <Crumbs path={source.data?.path ?? path} />;
  if (source.data && content && content.kind !== "folder") {
    return <File path={source.data.path} content={content} heading={heading} />;
  }
  return (
    <View
      title="Files"
      heading={heading}
      actions={content && [<SearchBox label="Find a file" />, path && <AddNote place={path} />]}
    >
      <Await asked={source}>
        {({ path, content }) => content.kind === "folder" && <Folder path={path} {...content} />}
      </Await>
    </View>
  );
}

function Crumbs({ path }: { path: string }) {
  const parts = [lastName(root() ?? ""), ...path.split("/").filter(Boolean)];
  return (
    <span class="crumbs">
      {parts
        .slice(0, -1)
        .map((name, at) => [
          <a href={fileHref(parts.slice(1, at + 1).join("/"))}>{name}</a>,
          <span class="quiet"> / </span>,
        ])}
      {parts.at(-1)}
    </span>
  );
}

function Folder({ path, names, more }: { path: string; names: string[]; more: number }) {
  const words = useStore(route).query.get("q")?.trim();
  const found = useAnswer(words ? ops.paths(words) : null);
  const memory = useMemory(path || ".", 10);
  return (
    <div class="columns sidebar">
      <div class="stack">
        {words ? (
          <Await asked={found}>
            {({ paths, more }) =>
              paths.length > 0 ? (
                <Names folder="" names={paths} rest={more && "More files match. Add a word."} />
              ) : (
                <Empty icon="search" title="No file has that in its path">
                  Try a part of its name.
                </Empty>
              )
            }
          </Await>
        ) : names.length > 0 ? (
          <Names folder={path && `${path}/`} names={names} rest={more > 0 && `And ${count(more, "more name")}.`} />
        ) : (
          <Empty icon="folder" title="No files here">
            Add one, and it shows with the notes, failures and commits on its lines. Ignored files aren't listed.
          </Empty>
        )}
      </div>
      <div class="stack">
        <WhatIsKnown memory={memory} about="folder" />
      </div>
    </div>
  );
}

function Names({ folder, names, rest }: { folder: string; names: string[]; rest: string | false }) {
  return (
    <ul class="card rows names">
      {names.map((name) => (
        <li key={name} class="row item pickable" data-row>
          {name.endsWith("/") ? <Icon name="folder" tone="accent" /> : <Icon name="file" tone="quiet" />}
          <a class="title" href={fileHref(folder + name.replace(/\/$/, ""))} data-focus>
            {name.replace(/\/$/, "")}
          </a>
        </li>
      ))}
      {rest && <li class="remark">{rest}</li>}
    </ul>
  );
}
