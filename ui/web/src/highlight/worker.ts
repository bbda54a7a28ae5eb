// Highlights off the page's thread, so that a long file scrolls while it is being coloured.

import type { RootContent } from "hast";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import dart from "highlight.js/lib/languages/dart";
import diff from "highlight.js/lib/languages/diff";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import elixir from "highlight.js/lib/languages/elixir";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import lua from "highlight.js/lib/languages/lua";
import makefile from "highlight.js/lib/languages/makefile";
import markdown from "highlight.js/lib/languages/markdown";
import perl from "highlight.js/lib/languages/perl";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import scala from "highlight.js/lib/languages/scala";
import scss from "highlight.js/lib/languages/scss";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import type { Job, Result, Token } from "./types";

// prettier-ignore
const lowlight = createLowlight({
  bash, c, cpp, csharp, css, dart, diff, dockerfile, elixir, go, ini, java, javascript, json, kotlin,
  lua, makefile, markdown, perl, php, python, ruby, rust, scala, scss, sql, swift, typescript, xml, yaml,
});
lowlight.registerAlias({ xml: ["vue", "svelte", "htm", "csproj"], python: ["pyi"], ini: ["cfg"] });

function tokens({ path, text, isFragment }: Job): Token[][] | null {
  const language = path.toLowerCase().split(/[./]/).pop()!;
  if (!lowlight.registered(language)) return null;
  const lines: Token[][] = [[]];
  const visit = (node: RootContent, kind: string) => {
    if (node.type === "element") {
      const own = (node.properties.className as string[]).join(" ");
      for (const child of node.children) visit(child, own);
    } else if (node.type === "text") {
      node.value.split("\n").forEach((part, at) => {
        if (at > 0) lines.push([]);
        if (part) lines.at(-1)!.push([kind, part]);
      });
    }
  };
  for (const part of isFragment ? text.split(/(?<=\n)/) : [text]) {
    for (const node of lowlight.highlight(language, part, { prefix: "t-" }).children) visit(node, "");
  }
  return lines;
}

self.onmessage = ({ data: job }: MessageEvent<Job>) => {
  // One string crosses to the page much faster than many small arrays, and each line is parsed only once it shows.
  const lines = tokens(job)?.map((line) => JSON.stringify(line));
  self.postMessage({ id: job.id, lines: lines?.join("\n") } satisfies Result);
};
