import { chmodSync } from "node:fs";
import type { Page } from "@playwright/test";
import { expect, open, settled, test } from "./fixture";

async function pulses(page: Page, count: number) {
  while (count--) await page.waitForResponse((it) => it.request().postData()?.includes('"pulse"') ?? false);
}

for (const isWatched of [true, false]) {
  test(`an idle page starts no git process, and sees an edit, ${isWatched ? "with" : "without"} a watcher`, async ({
    page,
    world,
  }) => {
    const home = world.at("home");
    const git = home.attempt("sh", ["-c", "command -v git"]).stdout.trim();
    home.write("bin/git", `#!/bin/sh\necho "$*" >>"$HOME/started"\nexec "${git}" "$@"\n`);
    chmodSync(`${home.path}/bin/git`, 0o755);
    world.env.PATH = `${home.path}/bin:${world.env.PATH}`;
    if (!isWatched) world.env.HOOKCTL_NO_WATCH = "1";
    const repo = world.repo("shop", { "cart.py": "x = 1\n" });
    repo.tested({ test_sum: false });
    await open(page, repo);
    await settled(page);
    const watcher = () => repo.json<{ repos: { watcher: string }[] }>("status").repos[0]!.watcher;
    if (!isWatched) await expect.poll(watcher).toMatch(/^recomputing/);
    // The daemon's own chores follow the last question by a few seconds.
    await expect(async () => {
      const before = home.read("started");
      await pulses(page, 3);
      expect(home.read("started")).toBe(before);
    }).toPass({ timeout: 60_000 });
    repo.write("cart.py", "x = 2\n");
    await expect(page.getByRole("article").getByRole("link", { name: "cart.py" })).toBeVisible();
  });
}

test("a stopped daemon is reported, left stopped, and started on request", async ({ page, world }) => {
  const repo = world.repo("shop", { "cart.py": "" });
  repo.note("Before");
  await open(page, repo, "/notes");
  await expect(page.getByText("Before")).toBeVisible();
  repo.ctl("daemon", "stop");
  await expect(page.getByRole("alert")).toContainText("The daemon is stopped");
  await pulses(page, 1);
  expect(repo.json<{ daemon: { running: boolean } }>("status").daemon.running).toBe(false);
  await expect(page.getByText("Before")).toBeVisible();

  await page.getByRole("button", { name: "Start the daemon" }).click();
  await expect(page.getByRole("alert")).toBeHidden();
  repo.note("Afterwards");
  await expect(page.getByText("Afterwards")).toBeVisible();
});
