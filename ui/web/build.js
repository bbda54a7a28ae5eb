// Builds the page into ../dist, which the crate embeds. With --check, only tells whether that is up to date.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const dist = join(here, "../dist");

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
    { in: "src/highlight/worker.ts", out: "highlighter" },
  ],
  outdir: dist,
  bundle: true,
  minify: true,
  lineLimit: 500,
  legalComments: "none",
  banner: { js: "/* Built from ui/web. /licences.txt has the notices of the libraries in it. */" },
  loader: { ".svg": "text" },
  target: ["chrome123", "firefox120", "safari17.5"],
  metafile: true,
  write: false,
});

const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
for (const name of ["index.html", "icon.svg"]) files.set(name, readFileSync(join(here, "src", name), "utf8"));
files.set("licences.txt", notices());

if (process.argv.includes("--check")) {
  const present = new Map(readdirSync(dist).map((name) => [name, readFileSync(join(dist, name), "utf8")]));
  const stale = [...new Set([...files.keys(), ...present.keys()])].filter((it) => files.get(it) !== present.get(it));
  if (stale.length > 0) {
    console.error(`ui/dist doesn't match its source: ${stale.join(", ")}\nRun \`npm --prefix ui/web run build\`.`);
    process.exit(1);
  }
} else {
  rmSync(dist, { recursive: true, force: true });
  mkdirSync(dist);
  for (const [name, text] of files) writeFileSync(join(dist, name), text);
}

/** The licence of every package that has code in the bundles. */
function notices() {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const used = inputs.filter(([, input]) => input.bytesInOutput > 0);
  const folders = used.flatMap(([path]) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const texts = [...new Set(folders)].sort().map((folder) => {
    const licence = readdirSync(join(here, folder)).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) throw new Error(`${folder} has no licence file, so it can't be bundled`);
    const name = folder.replace(/.*node_modules\//, "");
    return `${name}\n${"=".repeat(name.length)}\n\n${readFileSync(join(here, folder, licence), "utf8").trim()}\n`;
  });
  return ["hookctl's page includes these libraries.\n", ...texts].join("\n").replaceAll("\r\n", "\n");
}
