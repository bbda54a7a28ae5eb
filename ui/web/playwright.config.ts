import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

/** `CHROMIUM`, or else one that is installed, or else Playwright's own. */
function chromium(): string | undefined {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((it) => join(folder, it)));
  const onMac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
  return process.env.CHROMIUM ?? [...onPath, onMac].find((path) => existsSync(path));
}

export default defineConfig({
  testDir: "tests",
  // Only a hang reaches these, even on a loaded machine.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  use: {
    actionTimeout: 30_000,
    viewport: { width: 1280, height: 800 },
    locale: "en-GB",
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: { executablePath: chromium(), args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    { name: "tests", testMatch: "*.spec.ts" },
    { name: "bench", testMatch: "bench.ts", timeout: 1_800_000, workers: 1 },
    { name: "screenshot", testMatch: "screenshot.ts", timeout: 900_000, workers: 1 },
  ],
});
