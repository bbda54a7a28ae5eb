// Finds the native programs, which are in a package of their own for each platform.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);
const FROM_SOURCE = "Build it from source with `cargo install`.";

/**
 * @param {string} name
 * @returns {string} The program's path. Throws an error that names the next step if there is none.
 */
export function nativeProgram(name) {
  const wanted = `hookctl-${process.platform}-${process.arch}`;
  try {
    return join(dirname(require.resolve(`${wanted}/package.json`)), "bin", name);
  } catch {
    /** @type {(id: string) => {optionalDependencies: Record<string, string>}} */
    const load = require;
    throw new Error(absence(wanted, Object.keys(load("../package.json").optionalDependencies), hasGlibc()));
  }
}

/**
 * Why a platform's package isn't installed.
 * @param {string} wanted
 * @param {string[]} offered
 * @param {boolean} glibc
 */
export function absence(wanted, offered, glibc) {
  if (!offered.includes(wanted)) {
    const next = wanted.includes("win32") ? "On Windows, use it inside WSL." : FROM_SOURCE;
    return `there is no package ${wanted}, only ${offered.join(", ")}\n${next}`;
  }
  if (wanted.includes("linux") && !glibc) {
    return `${wanted} needs glibc, and this system has another C library\n${FROM_SOURCE}`;
  }
  return (
    `the package ${wanted}, which holds the programs, is not installed\n` +
    "Install hookctl again without --omit=optional, on the machine that will run it."
  );
}

/**
 * Why a program that npm installed doesn't start.
 * @param {string} program
 * @param {NodeJS.ErrnoException} error
 */
export function failure(program, error) {
  // The system reports a missing loader as a missing program.
  return error.code === "ENOENT" && existsSync(program)
    ? `${program} needs glibc's loader, which this system lacks\n${FROM_SOURCE}`
    : `can't run ${program}: ${error.code ?? error.message}\nInstall hookctl again, on a disk that allows programs.`;
}

function hasGlibc() {
  const report = /** @type {{header?: {glibcVersionRuntime?: string}}} */ (process.report.getReport());
  return report.header?.glibcVersionRuntime !== undefined;
}
