// Repositories and ledgers of a given size.
import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createProject, type Project } from "../support/project.mts";
import { events, ledgerPath } from "../support/wave.mts";

export const sourceFile = (index: number): string => `src/${Math.floor(index / 100)}/${index}.js`;

/** A hundred files to a folder, committed and packed. */
export function projectOf(fileCount: number): Project {
  const project = createProject();
  const { cwd, env } = project;
  const data = (text: string): string => `data ${text.length}\n${text}\n`;
  const file = (index: number): string => `M 100644 inline ${sourceFile(index)}\n${data(`// ${index}\n`)}`;
  const header = `commit refs/heads/main\ncommitter S <s@example.invalid> 0 +0000\n${data("Sources")}from main^0\n`;
  const input = header + Array.from({ length: fileCount }, (_, index) => file(index)).join("");
  execFileSync("git", ["fast-import", "--quiet"], { cwd, env, input });
  project.git("config", "gc.auto", "0");
  project.git("reset", "--quiet", "--hard");
  // Git reads again every file that is as new as the index, which in a real checkout few are.
  execFileSync("sleep", ["1"]);
  project.git("update-index", "--really-refresh", "--force-write-index");
  return project;
}

/** Replaces a ledger that holds one unit with copies of it, whose ids are `prefix` and a number. `first` go before. */
export function repeatUnit(project: Project, prefix: string, eventCount: number, first: object[] = []): void {
  const model = events(project);
  let prev = "";
  const copies = Array.from({ length: eventCount }, (_, index) => {
    const unit = `${prefix}${Math.floor(index / model.length)}`;
    // Each step has a session of its own, which is the most that there can be to remember.
    return { ...model[index % model.length], unit, session: randomUUID(), model: "provider/some-model" };
  });
  const lines = [...first, ...copies].map((event) => {
    const line = JSON.stringify({ ...event, prev });
    prev = createHash("sha256").update(line).digest("hex");
    return `${line}\n`;
  });
  writeFileSync(ledgerPath(project), lines.join(""));
}
