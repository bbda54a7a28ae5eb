import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { absence } from "../lib/native.js";

const NATIVE = `hookctl-${process.platform}-${process.arch}`;

/**
 * The two packages as npm lays them out, with a shell script for the native `hookctl`.
 * @param {import("node:test").TestContext} context
 * @param {string} script
 */
function install(context, script) {
  const root = mkdtempSync(join(tmpdir(), "launcher"));
  context.after(() => rmSync(root, { recursive: true }));
  const [main, native] = [join(root, "node_modules/hookctl"), join(root, "node_modules", NATIVE)];
  for (const folder of ["bin", "lib"]) {
    cpSync(join(import.meta.dirname, "..", folder), join(main, folder), { recursive: true });
  }
  const manifest = { type: "module", optionalDependencies: { [NATIVE]: "1.0.0" } };
  writeFileSync(join(main, "package.json"), JSON.stringify(manifest));
  mkdirSync(join(native, "bin"), { recursive: true });
  writeFileSync(join(native, "package.json"), "{}");
  writeFileSync(join(native, "bin/hookctl"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const launcher = join(main, "bin/hookctl.js");
  /** @type {(args?: string[], input?: string) => import("node:child_process").SpawnSyncReturns<string>} */
  const run = (args = [], input = "") => spawnSync(process.execPath, [launcher, ...args], { input, encoding: "utf8" });
  return { launcher, native, run };
}

await test("arguments, streams and the exit status pass through", (context) => {
  const { run } = install(context, 'printf "[%s]" "$@"; cat >&2; exit 7');
  const { stdout, stderr, status } = run(["a b", "", "--version", "$HOME"], "typed");
  assert.deepEqual([stdout, stderr, status], ["[a b][][--version][$HOME]", "typed", 7]);
});

await test("a signal reaches the program, which decides how things end", async (context) => {
  const { launcher } = install(context, "trap 'exit 42' INT TERM HUP; echo ready; while :; do sleep 0.05; done");
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    const child = spawn(process.execPath, [launcher]);
    await once(child.stdout, "data");
    child.kill(signal);
    assert.deepEqual(await once(child, "exit"), [42, null]);
  }
});

await test("death by a signal is passed on", (context) => {
  const { run } = install(context, 'kill -s "$1" $$');
  assert.deepEqual([run(["TERM"]).signal, run(["KILL"]).signal, run(["PIPE"]).status], ["SIGTERM", "SIGKILL", 141]);
});

await test("a program that is unusable or missing gets a next step and no stack", (context) => {
  const { native, run } = install(context, "");
  const complaint = () => {
    const { status, stderr } = run();
    assert.equal(status, 1);
    assert.match(stderr, /^error: .*\n.*\.\n$/);
    return stderr;
  };
  writeFileSync(join(native, "bin/hookctl"), "#!/no/such/loader\n");
  assert.match(complaint(), /loader/);
  chmodSync(join(native, "bin/hookctl"), 0o644);
  assert.match(complaint(), /EACCES/);
  rmSync(native, { recursive: true });
  assert.match(complaint(), /--omit=optional/);
});

await test("a platform without a package is told what there is", () => {
  const offered = ["hookctl-linux-x64", "hookctl-darwin-arm64"];
  assert.match(absence("hookctl-win32-x64", offered, false), /only hookctl-linux-x64, .*\n.*WSL/);
  assert.match(absence("hookctl-linux-x64", offered, false), /needs glibc.*\n.*cargo install/);
  assert.match(absence("hookctl-darwin-arm64", offered, false), /not installed/);
});
