// Runs a native program as if it had been started directly: with our streams, our signals and its own way of ending.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";

import { failure, nativeProgram } from "./native.js";

/** @type {NodeJS.Signals[]} */
const FROM_THE_KEYBOARD = ["SIGINT", "SIGQUIT"];
/** @type {NodeJS.Signals[]} */
const RELAYED = [...FROM_THE_KEYBOARD, "SIGTERM", "SIGHUP"];

/** @param {string} name */
export function launch(name) {
  try {
    run(nativeProgram(name), process.argv.slice(2));
  } catch (error) {
    fail(error instanceof Error ? error.message : String(error));
  }
}

/**
 * @param {string} program
 * @param {string[]} args
 */
function run(program, args) {
  // A terminal signals its whole foreground group, and a second Ctrl-C would cut a test runner's clean-up short.
  const atTerminal = [0, 1, 2].some(isatty);
  for (const signal of RELAYED) {
    process.on(signal, () => (atTerminal && FROM_THE_KEYBOARD.includes(signal)) || child.kill(signal));
  }
  const child = spawn(program, args, { stdio: "inherit" });
  child.on("error", (error) => fail(failure(program, error)));
  child.on("exit", (code, signal) => {
    if (signal === null) process.exit(code);
    // Node.js ignores SIGPIPE and debugs on SIGUSR1, so for any other signal it gives the status that a shell would.
    if (RELAYED.includes(signal) || signal === "SIGKILL") {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
    process.exit(128 + constants.signals[signal]);
  });
}

/** @param {string} message */
function fail(message) {
  process.stderr.write(`error: ${message}\n`);
  process.exitCode = 1;
}
