// `verify` on real repositories. Unless a test says otherwise it runs in a fresh clone, which has only what was pushed.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../api/index.js";
import { recordFile, recordOf, SIGNOFF_DIR } from "../scripts/support/records.mts";
import { scratch } from "./support/fixtures.ts";
import { POLICY } from "./support/submit.ts";

const LINES = Array.from({ length: 40 }, (_, index) => `line ${index + 1}\n`).join("");

/** On the branch `work`, with nothing added yet. */
function setUp(policy = {}) {
  const project = scratch();
  const { cwd, env, root, git, commit } = project;
  const sh = (script, dir = cwd) => execFileSync("sh", ["-ec", script], { cwd: dir, env, stdio: "pipe" });
  const rules = { checks: [{ name: "test", run: "true" }], exempt: ["docs/**"], generated: ["dist/**"], ...policy };
  commit({ "a.txt": LINES, "b.txt": LINES.toUpperCase(), [POLICY]: JSON.stringify(rules) });
  git("switch", "-c", "work");
  const it = {
    ...project,
    sh,
    /** Commits an edit to one line. Without the branch in its subject, two in one second could be the same commit. */
    edit(file, line) {
      sh(`perl -pi -e 's/$/ edited/ if $. == ${line}' ${file}`);
      git("commit", "-am", `${file} ${line} on ${git("branch", "--show-current")}`);
    },
    sign: (base = "main", fields = {}) => commit(recordFile(recordOf(project, base, fields))),
    onMain(work) {
      git("switch", "main");
      work();
      git("switch", "work");
    },
    squash: () => sh("git reset -q --soft $(git merge-base main HEAD); git commit -qm Squashed"),
    clone(...options) {
      const dir = mkdtempSync(join(root, "clone-"));
      git("clone", "--quiet", ...options, `file://${cwd}`, dir);
      return dir;
    },
    verify: (options = {}) => verify({ cwd: options.cwd ?? it.clone(), env, base: "main", ...options }),
  };
  return it;
}

/** Line 10 of a.txt and a new file, signed. */
function signed(fields = {}, policy = {}) {
  const it = setUp(policy);
  it.edit("a.txt", 10);
  it.commit({ "new.txt": "A new file\n" });
  it.sign("main", fields);
  return it;
}

const rebaseOver = (work) => (it) => (it.onMain(() => work(it)), it.git("rebase", "main"));
const rebaseOverSameFile = rebaseOver((it) => it.edit("a.txt", 30));

describe("a sign-off outlives", () => {
  test.for([
    ["nothing", false, () => {}],
    ["an amended message", false, (it) => it.git("commit", "--amend", "-m", "Other words")],
    ["a squash", false, (it) => it.squash()],
    ["a target that moves on", false, (it) => it.onMain(() => it.edit("a.txt", 10))],
    ["a later edit of exempt files", false, (it) => it.commit({ "docs/x.md": "Words" })],
    ["a rebase", true, rebaseOver((it) => it.edit("b.txt", 1))],
    ["a rebase over an edit of the same file", true, rebaseOverSameFile],
    ["that and a squash", true, (it) => (rebaseOverSameFile(it), it.squash())],
    ["a rebase over a move of the file", true, rebaseOver((it) => it.sh("git mv a.txt c.txt; git commit -qm Move"))],
    ["a rebase over part of the change", true, rebaseOver((it) => it.commit({ "new.txt": "A new file\n" }))],
    ["a merge of the target", true, (it) => (it.onMain(() => it.edit("a.txt", 30)), it.git("merge", "main"))],
  ])("%s", async ([, rebased, rewrite]) => {
    const it = signed();
    rewrite(it);
    const result = await it.verify();
    expect(result).toMatchObject({ ok: true, outcome: "signed", signOffs: [{ source: "record", rebased }] });
    expect(result.text.includes("older base")).toBe(rebased);
  });

  test("a CRLF checkout, a partial clone, git gc, and a record saved on Windows", async () => {
    const it = setUp();
    it.edit("a.txt", 10);
    const [[name, text]] = Object.entries(recordFile(recordOf(it, "main")));
    it.commit({ [name]: `\ufeff${text.replaceAll("\n", "\r\n")}` });
    rebaseOverSameFile(it);
    it.sh("git config uploadpack.allowFilter true; git reflog expire --expire=now --all; git gc -q --prune=now");
    for (const cwd of [it.cwd, it.clone("-c", "core.autocrlf=true"), it.clone("--filter=blob:none")]) {
      expect(await it.verify({ cwd })).toMatchObject({ ok: true });
    }
  });

  test("a fork, whose own main is behind", async () => {
    const it = signed();
    const fork = it.clone();
    it.onMain(() => it.edit("a.txt", 30));
    it.sh(`git remote add upstream ${it.cwd}; git fetch -q upstream; git rebase -q upstream/main`, fork);
    expect(await it.verify({ cwd: fork, base: "upstream/main" })).toMatchObject({ ok: true });
    it.git("fetch", fork, "work:refs/pull/1/head");
    expect(await it.verify({ cwd: it.cwd, head: "refs/pull/1/head" })).toMatchObject({ ok: true });
  });
});

describe("several records", () => {
  const wave = (it, line, base = it.git("rev-parse", "HEAD")) => {
    it.edit("a.txt", line);
    it.sign(base, { unit: `wave:${line}` });
  };
  const units = (result) => result.ok && result.signOffs.map(({ unitId }) => unitId);

  test("cover a branch of waves, also squashed onto a target that edited the same file", async () => {
    const it = setUp();
    for (const line of [5, 10, 15]) wave(it, line);
    const before = await it.verify();
    expect(units(before)).toEqual(["wave:5", "wave:10", "wave:15"]);
    expect(before.signOffs.some(({ rebased }) => rebased)).toBe(false);
    rebaseOverSameFile(it);
    it.squash();
    expect(units(await it.verify())).toHaveLength(3);
  });

  test("cover waves with a rebase between them", async () => {
    const it = setUp();
    wave(it, 5);
    rebaseOverSameFile(it);
    wave(it, 10);
    expect(units(await it.verify())).toHaveLength(2);
  });

  test("cover waves that were made side by side and merged", async () => {
    const it = setUp();
    for (const line of [5, 15, 25]) {
      it.git("switch", "-c", `side${line}`, "main");
      wave(it, line);
    }
    it.sh("git switch -q work; for line in 5 15 25; do git merge -q --no-ff --no-edit side$line; done");
    expect(units(await it.verify())).toHaveLength(3);
  });

  test("cover a stacked branch after its parent was squashed into a target that had moved", async () => {
    const it = setUp();
    wave(it, 5);
    const parent = it.git("rev-parse", "HEAD");
    it.edit("b.txt", 5);
    it.sign(parent);
    it.onMain(() => (it.edit("b.txt", 30), it.sh(`git merge -q --squash ${parent}; git commit -qm Parent`)));
    it.git("rebase", "--onto", "main", parent);
    expect(units(await it.verify())).toEqual(["change:work"]);
  });

  test("may be stale", async () => {
    const it = setUp();
    for (let line = 1; line <= 12; line++) wave(it, line, "main");
    rebaseOverSameFile(it);
    expect(units(await it.verify())).toEqual(["wave:12"]);
  });

  test("do not cover an unsigned commit between them", async () => {
    const it = setUp();
    wave(it, 5);
    it.edit("a.txt", 20);
    wave(it, 10);
    expect(await it.verify()).toMatchObject({ ok: false, uncovered: ["a.txt"] });
  });
});

describe("it names the file after", () => {
  const space = (it) => it.sh("perl -pi -e 's/edited/ edited/ if $. == 10' a.txt; git commit -qam Space");
  test.for([
    ["a one-space edit", ["a.txt"], space],
    ["that, rebased and squashed", ["a.txt"], (it) => (space(it), rebaseOverSameFile(it), it.squash())],
    ["an edit of another file than the target's", ["new.txt"], (it) => (rebaseOverSameFile(it), it.edit("new.txt", 1))],
    ["an extra commit", ["b.txt"], (it) => it.edit("b.txt", 1)],
    ["a new mode", ["a.txt"], (it) => it.sh("chmod +x a.txt; git commit -qam Mode")],
    ["a lost final line end", ["new.txt"], (it) => it.commit({ "new.txt": "A new file" })],
    ["dropping part of the change", ["a.txt"], (it) => it.sh("git rm -q new.txt; git commit -qm Drop")],
    ["a move into an exempt folder", ["b.txt"], (it) => it.sh("mkdir docs; git mv b.txt docs; git commit -qm Move")],
    [
      "a merge that undoes the target's edit",
      ["a.txt"],
      (it) => (it.onMain(() => it.edit("a.txt", 30)), it.git("merge", "-s", "ours", "main")),
    ],
    [
      "a resolved conflict",
      ["a.txt"],
      (it) => (it.onMain(() => it.edit("a.txt", 11)), it.git("merge", "-X", "ours", "main")),
    ],
    ["a policy that exempts everything", [POLICY], (it) => it.commit({ [POLICY]: '{"exempt":["**"]}' })],
  ])("%s", async ([, uncovered, spoil]) => {
    const it = signed();
    spoil(it);
    const result = await it.verify();
    expect(result).toMatchObject({ ok: false, outcome: "unsigned", uncovered });
    expect(result.text).toContain(`✗ ${uncovered[0]}\n`);
    expect(result.text).toContain("countersign submit");
  });
});

describe("the requirements are worked out again", () => {
  const review = (fields, reviewer = {}) => ({
    review: {
      verdict: "pass",
      seen: true,
      ...fields,
      reviewer: { by: "agent", session: "r", model: null, ...reviewer },
    },
  });
  const check = (fields) => ({ checks: [{ name: "test", command: "true", cwd: ".", passed: true, ...fields }] });

  test.for([
    ["a failed check", check({ passed: false }), /"test" failed/],
    ["a missing check", { checks: [] }, /"test" has not run/],
    ["a weaker command under the same name", check({ command: "true || true" }), /"test" has not run/],
    ["a rejection", review({ verdict: "fail" }), /rejected/],
    ["an unseen review", review({ seen: false }), /not given the whole change/],
    ["a self-given review", review({}, { session: "author" }), /not independent/],
    ["a source file that was hidden", { notShown: ["a.txt"] }, /wants these shown.*a\.txt/],
  ])("%s", async ([, fields, problem]) => {
    expect(await signed(fields).verify()).toMatchObject({
      ok: false,
      uncovered: ["a.txt", "new.txt"],
      refused: [{ problems: [expect.stringMatching(problem)] }],
    });
  });

  test("a check that the target has added since counts where it applies", async () => {
    const it = signed();
    const checks = (paths) => JSON.stringify({ checks: [{ name: "lint", run: "lint", paths }] });
    it.onMain(() => it.commit({ [POLICY]: checks(["api/**"]) }));
    expect(await it.verify()).toMatchObject({ ok: true });
    it.onMain(() => it.commit({ [POLICY]: checks(["*.txt"]) }));
    expect((await it.verify()).text).toContain('"lint" has not run');
  });

  test("a lock file, a binary and a generated file may be hidden", async () => {
    const it = setUp();
    const hidden = { "yarn.lock": "x\n", "dist/x.js": "x\n", "logo.png": new Uint8Array([137, 0, 255, 0, 1]) };
    it.commit(hidden);
    it.sign("main", { notShown: Object.keys(hidden) });
    expect(await it.verify()).toMatchObject({ ok: true });
  });

  test("a person's approval is shown as theirs", async () => {
    const result = await signed(review({ seen: false }, { by: "person", session: null })).verify();
    expect(result).toMatchObject({ ok: true, signOffs: [{ reviewer: { by: "person" } }] });
    expect(result.markdown).toContain("- Approved by a person");
  });

  test("exempt files need no sign-off, and neither does removing a record", async () => {
    const it = signed();
    it.onMain(() => it.git("merge", "work"));
    it.commit({ "docs/x.md": "Words" });
    it.sh(`git rm -rq ${SIGNOFF_DIR}; git commit -qm Prune`);
    expect(await it.verify()).toMatchObject({ ok: true, exempt: ["docs/x.md"], signOffs: [] });
  });
});

describe("the folder holds only records", () => {
  const name = `${SIGNOFF_DIR}/${"0".repeat(64)}.json`;
  test.for([
    ["a script", /not a record/, (it) => it.commit({ [`${SIGNOFF_DIR}/run.js`]: "evil()" })],
    ["a link", /not a record/, (it) => it.sh(`ln -s ../../a.txt ${name}; git add .; git commit -qm Link`)],
    ["an edited record", /was edited/, (it) => it.sh(`perl -pi -e s/Some/No/ ${SIGNOFF_DIR}/*; git commit -qam Edit`)],
    ["a cut record", /cannot be read/, (it) => it.commit({ [name]: '{"version":1,' })],
    ["an extra field", /unknown field/, (it) => it.sign("main", { payload: "x" })],
    ["a huge record", /limit of 2 MB/, (it) => it.commit({ [name]: " ".repeat(3 * 2 ** 20) })],
  ])("%s", async ([, problem, spoil]) => {
    const it = signed();
    spoil(it);
    expect(await it.verify()).toMatchObject({ ok: false, damaged: [{ problem: expect.stringMatching(problem) }] });
  });
});

describe("it says when it cannot tell", () => {
  const unknown = (advice) => ({ ok: false, outcome: "unknown", error: expect.stringContaining(advice) });

  test("in a shallow clone, until that is mended as advised", async () => {
    const it = signed();
    rebaseOverSameFile(it);
    const cwd = it.clone("--depth=1");
    expect(await it.verify({ cwd })).toMatchObject(unknown("git fetch origin '+refs/heads/*:refs/remotes/origin/*'"));
    for (const depth of [1, 4]) {
      it.onMain(() => depth === 4 && ["1", "2", "3", "4"].forEach((text) => it.commit({ "other.txt": text })));
      it.git("rebase", "main");
      const shallow = it.clone(`--depth=${depth}`, "--no-single-branch");
      expect(await it.verify({ cwd: shallow })).toMatchObject(unknown("git fetch --unshallow"));
      it.sh("git fetch -q --unshallow", shallow);
      expect(await it.verify({ cwd: shallow })).toMatchObject({ ok: true });
    }
  });

  test("with a git that cannot replay, but only where a replay is needed", async () => {
    const it = signed();
    const old = join(it.root, "old-git");
    const real = it.sh('readlink "$(command -v git)"').toString().trim();
    writeFileSync(old, `#!/bin/sh\ncase "$*" in *--merge-base=*) exit 129 ;; esac\nexec ${real} "$@"\n`);
    chmodSync(old, 0o755);
    it.install("git", old);
    rebaseOver(() => it.edit("b.txt", 1))(it);
    expect(await it.verify()).toMatchObject({ ok: true });
    rebaseOverSameFile(it);
    expect(await it.verify()).toMatchObject(unknown("git 2.40"));
  });

  test("for a newer record, a broken policy, a wrong name and no repository", async () => {
    const it = signed({ version: 3 });
    expect(await it.verify()).toMatchObject(unknown("Update pi-countersign"));
    it.onMain(() => it.commit({ [POLICY]: '{"chekcs":[]}' }));
    expect(await it.verify()).toMatchObject(unknown("chekcs"));
    expect(await it.verify({ head: "--all" })).toMatchObject(unknown('The head "--all"'));
    expect(await it.verify({ base: "nowhere" })).toMatchObject(unknown('The base "nowhere"'));
    expect(await it.verify({ cwd: it.bin })).toMatchObject(unknown("not in a git repository"));
    expect(await it.verify({ signal: AbortSignal.abort() })).toMatchObject({ outcome: "unknown", code: "aborted" });
  });
});

test("it runs nothing from the change, and leaves the checkout as it was", async () => {
  const it = setUp({ checks: [{ name: "test", run: "touch ran" }] });
  it.edit("a.txt", 10);
  it.commit({ ".gitattributes": "* merge=own diff=own\n" });
  it.sign("main", { checks: [{ name: "test", command: "touch ran", cwd: ".", passed: true }] });
  rebaseOverSameFile(it);
  const cwd = it.clone("-c", "merge.own.driver=touch ran", "-c", "diff.own.textconv=touch ran");
  expect(await it.verify({ cwd })).toMatchObject({ ok: true });
  expect(it.git("-C", cwd, "status", "--porcelain")).toBe("");
});

test("text from a change stays text", async () => {
  const it = signed({ summary: "\x1b[2J`x` <img src=x> @team\n# Signed" });
  it.commit({ "\x1b[31m\n::error::`.txt": "x" });
  const { text, markdown } = await it.verify();
  expect(text + markdown).not.toContain("\x1b");
  expect(text).toContain("✗ \\u{1b}[31m\\n::error::`.txt\n");
  expect(markdown).toContain("`` `x` <img src=x> @team # Signed ``");
});
