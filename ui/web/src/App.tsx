// The frame around every view, and which view an address means.

import { useEffect, useRef } from "preact/hooks";
import { connection, type Connection } from "./api/live";
import { route, type Route, href } from "./lib/router";
import { useStore } from "./lib/store";
import { Banner } from "./parts/Banner";
import { EraseDialog } from "./parts/EraseDialog";
import { Header } from "./parts/Header";
import { Empty, Loading, Problem } from "./parts/States";
import { Shortcuts } from "./parts/Shortcuts";
import { Toasts } from "./parts/Toasts";
import { View } from "./parts/View";
import { Conversation } from "./views/conversations/Conversation";
import { Conversations } from "./views/conversations/Conversations";
import { Failures } from "./views/failures/Failures";
import { Files } from "./views/file/Files";
import { Editor } from "./views/notes/Editor";
import { Notes } from "./views/notes/Notes";
import { Now } from "./views/now/Now";
import { Status } from "./views/status/Status";
import { EntryPage } from "./views/timeline/EntryPage";
import { Timeline } from "./views/timeline/Timeline";

export function App() {
  const [at, state] = [useStore(route), useStore(connection)];
  const main = useRef<HTMLElement>(null);
  // The link that had the focus may have gone with the last view.
  useEffect(() => {
    if (at.isFollowed && document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [at]);
  return (
    <>
      <Header onSkip={() => main.current?.focus()} />
      <main ref={main} tabIndex={-1}>
        <Banner />
        <Content key={state.pulse?.here?.root} at={at} state={state} />
      </main>
      <Editor />
      <EraseDialog />
      <Shortcuts />
      <Toasts />
    </>
  );
}

function Content({ at, state: { pulse, fault } }: { at: Route; state: Connection }) {
  if (!pulse) return fault ? <View title="Not connected" /> : <Loading />;
  if (at.view === "status") return <Status pulse={pulse} />;
  if (!pulse.here) {
    return pulse.repos.length === 0 ? (
      <View title="Welcome">
        <Empty icon="repo" title="No repository is registered" command="hookctl install">
          Run this in one of yours. It will appear here by itself.
        </Empty>
      </View>
    ) : (
      <View title="This repository can't be shown">
        {pulse.problem && <Problem error={pulse.problem} />}
        <p>
          <a href={href("status")}>See the registered repositories</a>
        </p>
      </View>
    );
  }
  switch (at.view) {
    case "":
    case "now":
      return <Now />;
    case "timeline":
      return at.id ? <EntryPage key={at.id} id={at.id} /> : <Timeline />;
    case "failures":
      return <Failures />;
    case "notes":
      return <Notes />;
    case "files":
      return <Files key={at.query.get("path")} path={at.query.get("path") ?? ""} />;
    case "conversations":
      return at.id ? <Conversation key={at.id} id={at.id} /> : <Conversations />;
    default:
      return (
        <View title="No such view">
          <p>
            Nothing is at this address. <a href={href("")}>Go to Now</a>
          </p>
        </View>
      );
  }
}
