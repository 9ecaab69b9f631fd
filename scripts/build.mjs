// Builds the addon for this machine. npm runs it after an install from git, which under Pi has no dev dependencies.
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** @param {string} command */
function run(command) {
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * The name under which the generated loader looks for this machine's addon.
 * @returns {string}
 */
function addonName() {
  const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
  /** @type {Record<string, string>} */
  const abi = { linux: header.glibcVersionRuntime ? "-gnu" : "-musl", win32: "-msvc" };
  return `countersign.${process.platform}-${process.arch}${abi[process.platform] ?? ""}.node`;
}

if (spawnSync("cargo", ["--version"]).status !== 0) {
  console.error(
    "pi-countersign: cargo is missing, and a copy from git has to be compiled.\n" +
      "Install Rust (https://rustup.rs) and try again, or take the prebuilt package: pi install npm:pi-countersign",
  );
  process.exit(1);
}

if (existsSync(join(root, "node_modules/@napi-rs/cli"))) {
  // This also writes index.js and index.d.ts.
  run("npm run --silent build");
} else {
  // Rust links musl statically unless told otherwise, and then cannot make a shared library.
  if (addonName().includes("musl")) process.env.RUSTFLAGS ??= "-C target-feature=-crt-static";
  // Cargo optimises at link time only if the crate is not also built as a Rust library.
  run("cargo rustc --lib --crate-type cdylib --release --locked --target-dir target");
  /** @type {Record<string, string>} */
  const libraries = { darwin: "libpi_countersign.dylib", win32: "pi_countersign.dll" };
  // A running Pi may have the old file mapped, so it is replaced and not overwritten.
  rmSync(join(root, addonName()), { force: true });
  copyFileSync(
    join(root, "target/release", libraries[process.platform] ?? "libpi_countersign.so"),
    join(root, addonName()),
  );
}
