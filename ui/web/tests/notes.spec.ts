import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, open, test } from "./fixture";
import { shop } from "./fixture/shop";

test("the queue shows changed, gone and hidden notes beside their code", async ({ page, world }) => {
  const { repo, fix } = shop(world);
  await open(page, repo, "/notes");
  const notes = page.getByRole("article");
  await expect(notes.filter({ hasText: "Tax is a fifth" }).locator(".marked")).toHaveText([/def tax/, /0\.2/]);

  await page.getByRole("link", { name: "Changed 1" }).click();
  await expect(notes).toHaveText([new RegExp(`Never round.*${fix.slice(0, 10)}.*item.price`)]);
  await page.getByRole("button", { name: "Show what changed" }).click();
  await expect(notes.locator(".del")).toContainText("items[1:]");
  await page.getByRole("button", { name: "Still true" }).click();
  await expect(page.getByText("Nothing is changed")).toBeVisible();

  await page.getByRole("link", { name: "Gone 1" }).click();
  await expect(notes).toHaveText([/legacy flag.*has been deleted/]);
  await page.getByRole("link", { name: "Hidden 1" }).click();
  await page.getByRole("button", { name: "Restore" }).click();
  await expect(page.getByText("Nothing is hidden")).toBeVisible();
  expect(repo.search("--type", "decision")).toHaveLength(4);
});

test("a note is added, pinned and corrected by keyboard alone", async ({ page, world }) => {
  const repo = world.repo("shop", { "cart.py": "def total():\n    return 1\n" });
  await open(page, repo);
  const keys = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await expect(page.locator(".briefing")).toBeVisible();
  await keys("g", "n");
  await expect(page.getByText("No notes yet")).toBeVisible();
  await keys("a");
  await expect(page.getByLabel("What agents should know")).toBeFocused();
  await page.keyboard.type("Totals are whole");
  await keys("Tab");
  await page.keyboard.type("cart.py::total");
  await keys("Control+Enter");
  await expect(page.getByRole("article")).toContainText("return 1");
  await expect(page.getByRole("button", { name: "Add a note" })).toBeFocused();

  await keys("j", "p");
  await expect(page.getByRole("article")).toContainText("Pinned");
  await keys("e");
  await page.getByLabel("What agents should know").fill("Totals are whole cents");
  await keys("Control+Enter");
  await expect(page.getByRole("article")).toHaveText([/whole cents.*Pinned.*return 1/]);
  expect(repo.search("--state", "pinned")).toEqual(["Totals are whole cents"]);
});

test("several notes are pinned or erased at once, and erasing asks first", async ({ page, world }) => {
  const repo = world.repo("shop", { "cart.py": "" });
  for (const text of ["One", "Two", "Three"]) repo.note(text);
  await open(page, repo, "/notes");
  const [bar, dialog] = [page.getByRole("group", { name: "Selected notes" }), page.getByRole("dialog")];
  await page.getByLabel("Select all").check();
  await bar.getByRole("button", { name: "Pin" }).click();
  await expect(page.getByRole("link", { name: "Pinned 3" })).toBeVisible();

  for (const text of ["One", "Two"]) await page.getByLabel(`Select: ${text}`).check();
  await bar.getByRole("button", { name: "Erase" }).click();
  await expect(dialog.getByRole("listitem")).toHaveText(["Two", "One"]);
  await page.keyboard.press("Enter");
  await expect(dialog).toBeHidden();
  expect(repo.search("--type", "decision")).toHaveLength(3);
  await bar.getByRole("button", { name: "Erase" }).click();
  await dialog.getByRole("button", { name: "Erase" }).click();
  await expect(page.getByRole("article")).toHaveText([/Three/]);
  expect(repo.search("--type", "decision")).toEqual(["Three"]);
});

test("typed text outlasts a refusal, a reload, a daemon that can't start and the server", async ({ page, world }) => {
  const repo = world.repo("shop", { "cart.py": "def total():\n    return 1\n" });
  const server = await open(page, repo, "/notes");
  const [text, alert] = [page.getByLabel("What agents should know"), page.getByRole("dialog").getByRole("alert")];
  const press = (name: string) => page.getByRole("button", { name }).click();
  await press("Add a note");
  await text.fill("Hard-won words");
  await page.getByLabel("Code that it is about").fill("cart.py::totl");
  await press("Save");
  await expect(alert).toContainText(/Not saved.*totl.*total/s);
  await page.reload();
  await press("Add a note");
  await expect(text).toHaveValue("Hard-won words");
  await page.getByLabel("Code that it is about").fill("");

  const socket = join(world.root, "home/.hookctl/daemon.sock");
  repo.ctl("daemon", "stop");
  rmSync(socket, { force: true });
  mkdirSync(socket);
  await press("Save");
  await expect(alert).toContainText("daemon can't start");
  rmSync(socket, { recursive: true });
  await press("Save");
  await expect(page.getByRole("article")).toContainText("Hard-won words");

  await press("Add a note");
  await text.fill("More words");
  await server.stop();
  await press("Save");
  await expect(alert).toContainText("no longer running");
  await expect(text).toHaveValue("More words");
});
