// Packs the npm tarball: the package's files, binaries beside the loader, and nothing to run at install time.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, globSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { PACKAGE_DIR } from "../support/project.mts";

/** Gives the path of a new tarball in `destination`, which holds these binaries and no others. */
export function pack(binaries: string[], destination: string): string {
  using stage = mkdtempDisposableSync(join(tmpdir(), "countersign-pack-"));

  for (const entry of globSync([...manifest.files, "LICENSE", "README.md"], { cwd: PACKAGE_DIR })) {
    cpSync(join(PACKAGE_DIR, entry), join(stage.path, entry), {
      recursive: true,
      filter: (path) => !path.endsWith(".node") && basename(path) !== "node_modules",
    });
  }
  for (const binary of binaries) copyFileSync(binary, join(stage.path, basename(binary)));
  const forUsers = { ...manifest, scripts: undefined, devDependencies: undefined, allowScripts: undefined };
  writeFileSync(join(stage.path, "package.json"), `${JSON.stringify(forUsers, null, 2)}\n`);

  const args = ["pack", "--loglevel=error", "--pack-destination", destination];
  return join(destination, execFileSync("npm", args, { cwd: stage.path, encoding: "utf8" }).trim());
}
