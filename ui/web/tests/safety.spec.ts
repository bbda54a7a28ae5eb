import { chmodSync, existsSync } from "node:fs";
import { expect, open, settled, test } from "./fixture";

const MARKUP = '<img src=x onerror=alert(1)><a href="javascript:alert(2)">x</a> [y](javascript:alert(3))';
const STORED = `${MARKUP} \u001b[31mred \u202eevil`;

test("stored markup, links and escape codes show as text in every view", async ({ page, world }) => {
  const name = "<img src=x onerror=alert(4)>.html";
  const repo = world.repo("shop", { "test_shop.py": "" });
  const commit = repo.commit(STORED, { [name]: `${STORED}\n` });
  repo.note(STORED, "--files", `${name}:1`, "--tags", MARKUP, "--agent", MARKUP);
  repo.tested({ test_sum: false }, MARKUP);
  repo.transcript("first").asked(`Show ${STORED}`).said(STORED).imported();
  const talk = repo.json<{ conversations: { id: string }[] }>("conversations").conversations[0]!.id;
  const { origin } = await open(page, repo);
  const file = `files?line=1&path=${encodeURIComponent(name)}`;
  for (const view of ["", "timeline", `timeline/${commit}`, "failures", "notes", file, `conversations/${talk}`]) {
    await page.goto(`${origin}/${view}`);
    await settled(page);
    await expect(page.getByRole("main")).toContainText(MARKUP);
    expect(await page.getByRole("main").textContent()).not.toMatch(/[^\P{Cc}\t\n]|\u202e/u);
    await expect(page.locator("main img, a:not([href^='/'])")).toHaveCount(0);
    if (view === file) await expect(page.locator(".line")).toContainText("\\u{1b}[31mred \\u{202e}evil");
  }
});

test("the token leaves the address, and the cookie alone opens no memory", async ({ page, request, world }) => {
  const repo = world.repo("shop", { "cart.py": "" });
  const id = repo.note("Keep me");
  const { address, origin } = await open(page, repo, "/notes");
  await expect(page.getByText("Keep me")).toBeVisible();
  expect(page.url()).not.toContain("token");
  const tab = await page.context().newPage();
  const policy = (await tab.goto(page.url()))?.headers()["content-security-policy"];
  await expect(tab.getByText("Keep me")).toBeVisible();
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);

  const [data, token] = [
    { op: { amend: { action: "erase", ids: [id] } } },
    new URL(address).searchParams.get("token")!,
  ];
  const headers = { "X-Hookctl-Token": token };
  const refused = [
    await request.get(`${origin}/app.js`),
    await page.request.post(`${origin}/api`, { data }),
    await page.request.post(`${origin}/api`, { data: { op: "status" } }),
    await request.post(`${origin}/api`, { data, headers: { ...headers, Origin: "http://shop.example" } }),
    await request.post(`${origin}/api`, { data, headers: { ...headers, Host: "shop.example" } }),
    await request.post(`${origin}/api`, { data: { op: { uninstall: { purge: true } } }, headers }),
    await request.post(`${origin}/api`, { data: "{", headers }),
  ];
  expect(refused.map((response) => response.status())).toEqual([403, 403, 403, 403, 403, 400, 400]);
  expect(repo.search("--type", "decision")).toEqual(["Keep me"]);
});

test("the browser is started with an address that works once", async ({ page, request, world }) => {
  const repo = world.repo("shop", { "cart.py": "" });
  repo.write("../browser", '#!/bin/sh\necho "$1" >../part && mv ../part ../opened\n');
  chmodSync((world.env.BROWSER = world.at("browser").path), 0o755);
  const { address } = await world.serve(repo.path, []);
  await expect.poll(() => existsSync(world.at("opened").path)).toBe(true);
  const opened = repo.read("../opened").trim();
  expect(opened).not.toBe(address);
  await page.goto(opened);
  await expect(page.locator(".briefing")).toBeVisible();
  expect((await request.get(opened)).status()).toBe(403);
});
