// Cross-compiles the addon on Linux, with Rust from conda-forge and Zig as the linker.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { PACKAGE_DIR } from "../support/project.mts";
import type { Target } from "./targets.mts";

const CROSS_DIR = join(PACKAGE_DIR, "target/cross");
const TOOLCHAIN = join(CROSS_DIR, "toolchain");

const CONDA_PACKAGES = [
  "rust=1.94.0",
  "rust-src=1.94.0",
  "rust-std-aarch64-apple-darwin",
  "rust-std-aarch64-unknown-linux-gnu",
  "rust-std-x86_64-apple-darwin",
  "rust-std-x86_64-unknown-linux-gnu",
  "python=3.12",
  "pip",
];
const PIP_PACKAGES = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1"];

function run(program: string, args: string[], env: Record<string, string> = {}): void {
  const PATH = [join(TOOLCHAIN, "bin"), process.env.PATH].join(delimiter);
  const { error, status } = spawnSync(program, args, {
    cwd: PACKAGE_DIR,
    env: { ...process.env, PATH, ...env },
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) throw new Error(`This failed: ${program} ${args.join(" ")}`, { cause: error });
}

/** Installs the toolchain under `target/`, unless these very versions are there. */
export function installToolchain(): void {
  const stamp = join(TOOLCHAIN, "installed.txt");
  const wanted = [...CONDA_PACKAGES, ...PIP_PACKAGES].join("\n");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;

  if (process.platform !== "linux") throw new Error("Cross-builds need Linux. For this system, run `npm run build`.");
  if (spawnSync("micromamba", ["--version"]).status !== 0) {
    throw new Error("micromamba is missing, and it installs the cross toolchain. Put it on PATH and try again.");
  }
  console.error(`Installing the cross toolchain in ${TOOLCHAIN}`);
  rmSync(TOOLCHAIN, { recursive: true, force: true });
  run("micromamba", ["create", "--yes", "--quiet", "--prefix", TOOLCHAIN, "--channel=conda-forge", ...CONDA_PACKAGES]);
  run("python3", ["-m", "pip", "install", "--quiet", "--root-user-action=ignore", ...PIP_PACKAGES]);
  writeFileSync(stamp, wanted);
}

/** napi's build script insists on a libnode for Windows, though the addon takes no symbol from it. */
function emptyLibnode(): string {
  const dir = join(CROSS_DIR, "libnode");
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "libnode.dll"), "");
  writeFileSync(join(dir, "libnode.a"), "!<arch>\n");
  return dir;
}

/** Gives the path of the library. */
export function crossCompile({ triple, library, buildsStd }: Target): string {
  // Build scripts rerun when RUSTC_BOOTSTRAP changes, so each kind of build keeps its own cache.
  const targetDir = join(CROSS_DIR, buildsStd ? "source-std" : "prebuilt-std");
  const rustFlags = [
    // Panic messages name source files, and should not name the builder's directories.
    `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=cargo`,
    `--remap-path-prefix=${TOOLCHAIN}=rust`,
    // Rust links musl statically unless told otherwise, and then cannot make a shared library.
    ...(triple.endsWith("musl") ? ["-Ctarget-feature=-crt-static"] : []),
  ];
  // Cargo optimises at link time only if the crate is not also built as a Rust library.
  const build = ["rustc", "--lib", "--crate-type", "cdylib", "--release", "--locked"];
  const args = [...build, "--target", triple, "--target-dir", targetDir];
  run("cargo-zigbuild", buildsStd ? [...args, "-Zbuild-std"] : args, {
    CARGO_ENCODED_RUSTFLAGS: rustFlags.join("\x1f"),
    LIBNODE_PATH: emptyLibnode(),
    // Zig would otherwise ask for macOS 15.
    MACOSX_DEPLOYMENT_TARGET: "11.0",
    ...(buildsStd && { RUSTC_BOOTSTRAP: "1" }),
  });
  return join(targetDir, triple.replace(/\..*/, ""), "release", library);
}
