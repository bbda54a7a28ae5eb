// How long each view takes to appear with few entries and with many, and how a long file scrolls.

import { randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Page, test } from "@playwright/test";
import { open, settled } from "./fixture";
import { shop } from "./fixture/shop";
import { type Repo, World } from "./fixture/world";

const [FEW = 1000, MANY = 100_000, SAMPLES = 9] = process.env.PAGE_BENCH?.split(" ").map(Number) ?? [];
const FILES = 200;

const file = (number: number) => `src/part${number % FILES}.py`;
const source = (stem: string, lines: number) =>
  Array.from({ length: lines }, (_, at) => `${stem}_${at} = lookup("${stem}", ${at})  # line ${at}\n`).join("");
const rank = (samples: number[], share: number) =>
  samples.toSorted((a, b) => a - b)[Math.floor((samples.length - 1) * share)]!;
const row = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);

/** Notes on five places in each of 200 files, one in 50 hidden. Then a tenth of the files are edited, and two deleted. */
function fill(repo: Repo, count: number) {
  const texts = Array.from({ length: FILES }, (_, at) => [file(at), source(`part${at}`, 60)] as const);
  repo.commit("Add the parts", Object.fromEntries(texts));
  repo.note("Anchors", "--files", ...texts.map(([name]) => `${name}:1-5`));
  const exported = JSON.parse(repo.ctl("export", "--format", "json", "--limit", "1")) as {
    entries: [{ files: object[] }];
  };
  const [model] = exported.entries;
  const entries = Array.from({ length: count }, (_, n) => {
    const first = 1 + (Math.floor(n / FILES) % 5) * 10;
    return {
      ...model,
      id: randomUUID().replaceAll("-", ""),
      message: `Decision ${n}: keep topic${n % 997} apart from topic${n % 89}, or retries pile up`,
      created_at: new Date(Date.UTC(2025, 0) + n * 60_000).toISOString(),
      hidden: n % 50 === 49,
      files: [{ ...model.files[n % FILES], lines: [first, first + 4] }],
    };
  });
  repo.write("../export.json", JSON.stringify({ format: "hookctl-export", version: 1, entries }));
  repo.ctl("import", "../export.json");
  repo.git("rm", "-q", file(198), file(197));
  repo.commit(
    "Rework",
    Object.fromEntries(texts.slice(0, FILES / 10).map(([name, text]) => [name, text.replace(", 12)", ", 0)")])),
  );
}

/** From the start of loading the address to the first frame in which nothing waits for an answer. */
async function load(page: Page, address: string): Promise<number> {
  await page.goto(address, { waitUntil: "commit" });
  return (await page.waitForFunction(() => (window as { appeared?: number }).appeared)).jsonValue() as Promise<number>;
}

test("views with few entries and with many", async ({ page }) => {
  await page.addInitScript(() => {
    const look = () => {
      const isThere = document.querySelector("h1") && !document.querySelector("[aria-busy=true]");
      if (isThere) Object.assign(window, { appeared: performance.now() });
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  });
  const worlds = [new World(), new World()];
  try {
    const sides = [];
    for (const [at, world] of worlds.entries()) {
      const { repo, views } = shop(world);
      fill(repo, at === 0 ? FEW : MANY);
      const queues = ["changed", "gone", "hidden"].map((state) => `/notes?state=${state}`);
      const all = [...views.with(4, `/files?path=${file(3)}`), ...queues, "/timeline?q=topic120"];
      const { origin } = await open(page, repo);
      await settled(page);
      sides.push(all.map((view) => origin + view));
    }
    row("View (medians)", `${FEW}`, `${MANY}`, "Growth");
    row("---", "---", "---", "---");
    for (const [at, address] of sides[0]!.entries()) {
      // The two take turns, so that whatever else the machine is doing slows both.
      const samples: [number[], number[]] = [[], []];
      for (let turn = 0; turn < SAMPLES * 2; turn++) samples[turn % 2]!.push(await load(page, sides[turn % 2]![at]!));
      const [few, many] = samples.map((it) => rank(it, 0.5)) as [number, number];
      const name = address.replace(/^http:..[^/]*/, "").replace(/[0-9a-f]{32}/, "ID");
      row(`\`${name}\``, `${few.toFixed(0)} ms`, `${many.toFixed(0)} ms`, `${(many / few).toFixed(2)}x`);
    }
  } finally {
    for (const world of worlds) world.end();
  }
});

test("a file of 20,000 lines", async ({ page }) => {
  const world = new World();
  try {
    await open(page, world.repo("long", { "long.py": source("value", 20_000) }), "/files?path=long.py");
    await settled(page);
    await page.locator(".t-string").first().waitFor();
    const frames = await page.locator(".lines").evaluate(async (lines) => {
      const times: number[] = [];
      for (let frame = 0; frame <= 300; frame++) {
        lines.scrollTop += 120;
        times.push(await new Promise(requestAnimationFrame));
      }
      return times.slice(1).map((time, at) => time - times[at]!);
    });
    const dist = join(import.meta.dirname, "../../dist");
    const bytes = readdirSync(dist).reduce((sum, name) => sum + statSync(join(dist, name)).size, 0);
    row("Frame while scrolling 120 px in each, median", `${rank(frames, 0.5).toFixed(1)} ms`);
    row("Frame, 95th percentile", `${rank(frames, 0.95).toFixed(1)} ms`);
    row("Lines rendered", `${await page.locator(".line").count()}`);
    row("Embedded files", `${(bytes / 1000).toFixed(0)} KB`);
  } finally {
    world.end();
  }
});
