import type { Page } from "@playwright/test";
import axe from "axe-core";
import { expect, open, settled, test } from "./fixture";
import { shop } from "./fixture/shop";

async function check(page: Page) {
  await settled(page);
  if (await page.evaluate(() => !("axe" in window))) await page.evaluate(axe.source);
  const found = await page.evaluate(async () => {
    const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] });
    const faults = violations.flatMap(({ id, nodes }) => nodes.map((it) => `${id}: ${it.html} ${it.failureSummary}`));
    return document.documentElement.scrollWidth > innerWidth ? [...faults, "wider than the window"] : faults;
  });
  expect.soft(found, page.url()).toEqual([]);
}

/** As a link does, which keeps axe loaded. */
async function visit(page: Page, view: string) {
  await page.evaluate((view) => {
    history.pushState(null, "", view);
    dispatchEvent(new PopStateEvent("popstate"));
  }, view);
}

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 640],
] as const) {
  test(`axe finds nothing in any view, ${colorScheme} and ${width} wide`, async ({ page, world }) => {
    const { repo, views } = shop(world);
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await open(page, repo);
    for (const view of [...views, "/status", "/notes?state=changed"]) {
      await visit(page, view);
      await check(page);
    }
    await page.getByRole("button", { name: "Correct" }).click();
    await check(page);
  });
}

test("every empty view says what to do", async ({ page, world }) => {
  await open(page, world.repo("new"));
  for (const [view, advice] of [
    ["Now", "hookctl run -- COMMAND"],
    ["Timeline", "hookctl connect"],
    ["Failures", "hookctl run --"],
    ["Notes", "hookctl capture decision"],
    ["Files", "Add one"],
    ["Conversations", "hookctl conversations import"],
  ] as const) {
    await page.getByRole("navigation", { name: "Views" }).getByRole("link", { name: view }).click();
    await expect(page.getByRole("main")).toContainText(advice);
    await expect(page.getByRole("alert")).toHaveCount(0);
  }
  await check(page);
});
