// Sign-off records written without the addon, so that its reader is checked against the format.
import { createHash } from "node:crypto";
import type { Project } from "./project.mts";

export const SIGNOFF_DIR = ".countersign/signoffs";

/** Its name is the hash of its compact JSON. */
export function recordFile(record: object): Record<string, string> {
  const hash = createHash("sha256").update(JSON.stringify(record)).digest("hex");
  return { [`${SIGNOFF_DIR}/${hash}.json`]: `${JSON.stringify(record, null, 2)}\n` };
}

function treeWithoutRecords({ git, cwd, root, env }: Project, commit: string): string {
  env.GIT_INDEX_FILE = `${root}/index-without-records`;
  git("read-tree", commit);
  git("rm", "-rfq", "--cached", "--ignore-unmatch", `${cwd}/${SIGNOFF_DIR}`);
  const tree = git("write-tree");
  delete env.GIT_INDEX_FILE;
  return tree;
}

/** A sound record of the change from `base` to HEAD. */
export function recordOf(project: Project, base: string, fields: object = {}): object {
  const [baseTree, tree] = [treeWithoutRecords(project, base), treeWithoutRecords(project, "HEAD")];
  const entries = project.git("diff-tree", "-r", "-z", "--no-renames", baseTree, tree);
  const version = (mode?: string, id?: string): string | null => (mode === "000000" ? null : `${mode} ${id}`);
  const files = [...entries.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0(.*?)\0/gs)].map(([, ...field]) => ({
    path: field[4],
    old: version(field[0], field[2]),
    new: version(field[1], field[3]),
  }));
  return {
    version: 1,
    unit: "change:work",
    summary: "Some work",
    review: { verdict: "pass", seen: true, reviewer: { by: "agent", session: "reviewer", model: "scripted/b" } },
    authors: [{ by: "agent", session: "author", model: "scripted/a" }],
    checks: [{ name: "test", command: "true", cwd: ".", passed: true }],
    red: "none",
    notShown: [],
    policy: null,
    base: project.git("rev-parse", base),
    baseTree,
    tree,
    files,
    ...fields,
  };
}
