import { expect, open, test } from "./fixture";
import { shop } from "./fixture/shop";

test("Now has each worktree, and the briefing word for word", async ({ page, world }) => {
  const { repo } = shop(world);
  repo.git("worktree", "add", "-q", "-b", "side", "../side", "main");
  await open(page, repo);
  const [own, side] = [page.getByRole("article", { name: "shop" }), page.getByRole("article", { name: "side" })];
  for (const words of [
    "feature",
    "count its first item",
    "wholesale discount",
    "Tests fail",
    "test_tax",
    "Inherited",
  ]) {
    await expect(own).toContainText(words);
  }
  await expect.poll(() => page.locator(".briefing").textContent()).toBe(repo.ctl("call", "recall_context"));

  world.at("side").write("new.py", "x = 1\n");
  await expect(side).toContainText("new.py");
  await expect(side).toContainText("Not tested");
  await side.getByRole("link", { name: "briefing" }).click();
  await expect(page.locator(".briefing")).toContainText("Branch: side");
});

test("Timeline has every kind by day, and keeps its filters in the address", async ({ page, world }) => {
  const { repo } = shop(world);
  await open(page, repo, "/timeline");
  const today = page.locator("section", { has: page.getByRole("heading", { name: "Today" }) });
  for (const kind of ["Conversation", "Commit", "Test run", "Decision"]) await expect(today).toContainText(kind);

  await page.getByLabel("Agent").fill("CODEX");
  await expect(page.locator("[data-row]")).toHaveText([/Never round/]);
  await page.reload();
  await expect(page.locator("[data-row]")).toHaveText([/Never round/]);
  await page.getByLabel("Since").fill("whenever");
  await expect(page.getByRole("alert")).toContainText("is not a date");

  await page.getByRole("link", { name: "Timeline" }).click();
  await page.getByRole("searchbox").fill("every item");
  await page.getByLabel("Type").selectOption("Commit");
  await expect(page.locator("[data-row]")).toHaveCount(1);
  await page.getByRole("link", { name: "Count every item" }).click();
  await expect(page.locator(".code-line.add").first()).toContainText("item.price");
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("every item");
});

test("Failures shows flaky, inherited and back, with the fix and the rerun command", async ({ page, world }) => {
  const { repo } = shop(world);
  await open(page, repo, "/failures");
  const row = (name: string) => page.locator("[data-row]", { hasText: name });
  await expect(row("test_tax")).toContainText("Inherited");
  await expect(row("test_tax").locator(".result.failed.on-base")).toHaveCount(1);
  await expect(row("test_clock")).toContainText("Flaky");
  await expect(row("test_clock").locator(".flipped")).toHaveCount(2);
  await expect(row("test_sum").locator(".lane-name")).toHaveText(["main", "feature"]);
  await expect(row("test_sum")).toContainText("Fixed");

  repo.write("cart.py", repo.git("show", "main:cart.py") + "\n");
  repo.tested({ test_sum: false });
  await expect(row("test_sum")).toContainText("Back");
  await page.getByRole("link", { name: "test_sum" }).click();
  await page.reload();
  const detail = page.getByRole("region", { name: "The chosen failure" });
  await expect(detail).toContainText("assert 41 == 42");
  await expect(detail.locator(".code-line.add").first()).toContainText("item.price");
  await detail.getByRole("button", { name: "Copy the rerun command" }).click();
  const rerun = repo.json<{ failures: { rerun: string }[] }>("failures", "test_sum").failures[0]!.rerun;
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(rerun);

  await detail.getByRole("button", { name: "Mark as fixed" }).click();
  await detail.getByRole("button", { name: "Open again" }).click();
  await expect(detail.getByRole("button", { name: "Mark as fixed" })).toBeVisible();
});

test("many failures with one cause are one row until they are asked for", async ({ page, world }) => {
  const repo = world.repo("shop", { "test_shop.py": "" });
  repo.tested(Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`test_${name}`, false])));
  await open(page, repo, "/failures");
  await expect(page.locator("[data-row]")).toHaveCount(1);
  await page.getByRole("link", { name: "and 4 like it" }).click();
  await expect(page.locator("[data-row]")).toHaveCount(5);
});

test("File has the commit, request, notes and failures of its lines, and follows edits", async ({ page, world }) => {
  const { repo, fix } = shop(world);
  await open(page, repo, "/files");
  await page.getByRole("searchbox").fill("CART");
  await expect(page.locator("[data-row]")).toHaveText(["cart.py"]);
  await page.locator("[data-row] a").click();
  await expect(page.locator(".annotation")).toHaveText([/changed.*Never round/, /Tax is a fifth/]);
  await page.locator(".line", { hasText: "item.price" }).getByText("Count every item").click();
  for (const words of [fix.slice(0, 10), "count its first item", "test_sum"]) {
    await expect(page.locator(".line-card")).toContainText(words);
  }
  await expect(page).toHaveURL(/line=2/);
  repo.write("cart.py", `import decimal\n${repo.read("cart.py")}`);
  await expect(page.locator(".line").first()).toContainText(/Not committed.*import decimal/);
  await expect(page.locator(".line .t-keyword").first()).toHaveText("import");

  await page.locator(".related").getByRole("link", { name: "test_shop.py" }).click();
  await expect(page.locator(".annotation", { hasText: "test_tax" })).toBeVisible();
});

test("a long file renders only the lines in sight, and other files say why they have none", async ({ page, world }) => {
  const long = Array.from({ length: 20_000 }, (_, at) => `value_${at + 1} = ${at}\n`).join("");
  const repo = world.repo("big", { "long.py": long, "a b#?.bin": "\0\u0001" });
  const { origin } = await open(page, repo, "/files?path=long.py&line=15000");
  await expect(page.locator(".line.chosen", { hasText: "value_15000 " })).toBeInViewport();
  await page.locator(".lines").press("End");
  await expect(page.getByText("value_20000 ")).toBeInViewport();
  expect(await page.locator(".line").count()).toBeLessThan(120);
  await page.getByRole("searchbox").fill("value_777 ");
  await page.keyboard.press("Enter");
  await expect(page.locator(".line.chosen", { hasText: "value_777 " })).toBeInViewport();

  await page.getByRole("link", { name: "Files", exact: true }).click();
  await page.getByRole("link", { name: "a b#?.bin" }).click();
  await expect(page.getByText("This is a binary file")).toBeVisible();
  await page.goto(`${origin}/files?path=../home/.gitconfig`);
  await expect(page.getByRole("alert")).toContainText("outside the repository");
});

test("a line that is chosen just as the address catches up stays chosen", async ({ page, world }) => {
  const repo = world.repo("steps", { "steps.txt": "step\n".repeat(30) });
  await page.clock.install();
  await open(page, repo, "/files?path=steps.txt&line=1");
  await page.locator(".lines").focus();
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
  // The address follows 200 ms and up to a frame after a key.
  for (let step = 0; step < 20; step++) {
    await page.keyboard.press("ArrowDown");
    await page.clock.runFor(195 + 2 * step);
  }
  await page.clock.resume();
  await expect(page).toHaveURL(/line=21\b/);
  await expect(page.locator(".line.chosen .number")).toHaveText("21");
});

test("Conversation has all that is kept of it, and can be erased", async ({ page, world }) => {
  const { repo } = shop(world);
  await open(page, repo, "/conversations");
  await page.getByRole("link", { name: "count its first item" }).click();
  for (const words of ["Use ten percent", "1 of 2 done", "first item counts now", "cart.py"]) {
    await expect(page.getByRole("main")).toContainText(words);
  }
  await expect(page.locator(".card", { hasText: "1 commit" })).toContainText("Count every item");
  await page.getByRole("button", { name: "Erase" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Erase" }).click();
  await expect(page.getByText("No conversations yet")).toBeVisible();
  expect(repo.search("--type", "conversation")).toEqual([]);
});

test("every repository can be reached, and the state of sync is followed", async ({ page, world }) => {
  await open(page, world.at("home"));
  await expect(page.getByText("No repository is registered")).toBeVisible();
  const first = world.repo("first", { "a.py": "" });
  await expect(page.getByRole("article", { name: "first" })).toBeVisible();
  world.repo("second", { "b.py": "" }).note("Only in the second");
  await page.getByLabel("Repository").selectOption("second");
  await expect(page.locator(".briefing")).toContainText("Only in the second");
  await page.goBack();

  await page.getByRole("link", { name: "Sync off" }).click();
  world.at("").git("init", "-q", "--bare", "remote.git");
  first.git("remote", "add", "origin", world.at("remote.git").path);
  first.note("For the team");
  first.ctl("sync", "--yes");
  await expect(page.getByRole("link", { name: "Synced" })).toBeVisible();
  await expect(page.locator("article", { hasText: "refs/hookctl/memory" })).toContainText("last worked");
});
