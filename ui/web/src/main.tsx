import { render } from "preact";
import { follow } from "./api/live";
import { App } from "./App";
import { listenForKeys } from "./lib/keys";
import { listenForLinks } from "./lib/router";
import { spellOutUnsafeText } from "./lib/text";

spellOutUnsafeText();
listenForLinks();
listenForKeys();
follow();
render(<App />, document.getElementById("app")!);
