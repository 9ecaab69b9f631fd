// A change on a branch, submitted and reviewed through the typed API.
import { apiSession, ok, PASS, scratch } from "./fixtures.ts";

export const POLICY = ".countersign/policy.json";

export const blocker = (text, file, line) => ({
  verdict: "fail",
  findings: [{ severity: "blocker", file, line, text }],
});

/** `onMain` is committed before the branch is made. */
export function branch(onMain = {}, options = {}, project = scratch()) {
  if (Object.keys(onMain).length > 0) project.commit(onMain);
  project.git("switch", "-c", "fix/empty-key");
  const [author, reviewer] = ["author", "reviewer"].map((name) => apiSession(project, name, options));
  const unitId = "change:empty-key";
  const it = {
    project,
    author,
    reviewer,
    unitId,
    async submit(submission = {}, runOptions = undefined) {
      const details = await author.workflow.submit(
        { sessionId: "author" },
        { summary: "Fix it", ...submission },
        runOptions,
      );
      return { details, isError: !details.ok, text: details.ok ? details.stdout : details.error };
    },
    dossier: async (input, id = unitId) =>
      ok(await reviewer.call("cw_review", { action: "status", unitId: id, input })).dossier,
    async review(input = PASS, id = unitId) {
      await it.dossier(undefined, id);
      return reviewer.call("cw_review", { action: "exec-review", unitId: id, input });
    },
    /** Commits to main from a worktree of its own, as a teammate's merge would. */
    moveMain(files) {
      const dir = `${project.root}/main`;
      project.git("worktree", "add", dir, "main");
      project.commit(files, dir);
      project.git("worktree", "remove", dir);
    },
  };
  return it;
}
