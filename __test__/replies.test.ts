// Whole replies, word for word, in replies/*.txt. After a change of wording, run with --update and read the diff.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { isReview, obey, promptOf, resultsOf, withReviewer } from "../scripts/support/model.mts";
import { recordFile, recordOf } from "../scripts/support/records.mts";
import { builtin } from "./support/engines.ts";
import { FAIL, ledgerPath, openPi, PASS, scratch, wave } from "./support/fixtures.ts";
import { blocker, branch, POLICY } from "./support/submit.ts";
import { transcript } from "./support/transcript.ts";

const unitId = "change:empty-key";
const summary = "Refuse an empty key";
const SUITE = `if grep -q broken key.txt; then echo 'not ok: key.txt is broken'; exit 1; fi
if [ -f tests/key.sh ] && ! sh tests/key.sh; then echo 'not ok: tests/key.sh'; exit 1; fi
echo ok
`;
const CHECKS = [{ name: "test", run: "sh suite.sh", tests: true }];
const WRONG = blocker("This line is wrong", "key.txt", 2);
const key = (word) => ({ "key.txt": `first\n${word}\nthird\n` });

/** On the branch `fix/empty-key`. The dates are fixed, so that whatever is sorted by hash keeps its order. */
function start(policy, files = {}) {
  const project = scratch(builtin, { git: false });
  const date = "2026-01-01T00:00:00Z";
  Object.assign(project.env, { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date });
  project.git("init");
  const onMain = { "suite.sh": SUITE, ...key("second"), ...(policy && { [POLICY]: JSON.stringify(policy) }), ...files };
  const { moveMain } = branch(onMain, {}, project);
  return { project, moveMain, log: transcript(project) };
}

test("a submit in Pi tells the author and the reviewer of each round", async () => {
  const { project, log } = start(undefined, { "AGENTS.md": "Keep lines short.\n" });
  const probes = [
    { name: "dossier", args: { page: 1 } },
    { name: "dossier", args: { page: 9 } },
    { name: "read", args: { path: "key.txt", base: true } },
    { name: "verdict", args: { verdict: "fail", findings: [{ severity: "minor", text: "Too plain" }] } },
  ];
  const note = { severity: "minor", file: "key.txt", line: 1, text: "A longer word would do" };
  const rejection = { ...WRONG, findings: [...WRONG.findings, note] };
  const verdicts = [rejection, { ...PASS, resolved: ["F1"] }];
  const calls = [...probes, ...verdicts.map((verdict) => ({ name: "verdict", args: verdict }))];
  const script = (request) => {
    if (!isReview(request)) return obey(request);
    const answers = resultsOf(request);
    if (answers.length === 0) log.show("the reviewer's first message, in the next call", promptOf(request));
    else log.show(`the answer to the reviewer's ${JSON.stringify(probes[answers.length - 1])}`, answers.at(-1));
    return calls.length > 0 ? [calls.shift()] : "No verdict";
  };
  const pi = await openPi(project, { script });
  const author = log.record(pi);
  await pi.prompt("Please refuse an empty key");

  project.write(key("broken"));
  await author.call("cw_submit", { summary, testCommand: "sh suite.sh" });
  log.note("The check is mended, and a file is added");
  project.write({ ...key("wrong"), "notes.txt": "A note\n" });
  await author.call("cw_submit", { summary });
  log.note("Nothing is changed");
  await author.call("cw_submit", { summary });
  log.note("The blocker is mended");
  project.write(key("right"));
  await author.call("cw_submit", { summary });
  log.note("Nothing is changed");
  await author.call("cw_submit", { summary });
  await log.matches("submit-pi");
});

test("a submit through the API is answered from its checks to its abort", async () => {
  const { project, moveMain, log } = start({ checks: CHECKS, exempt: ["docs/**"], share: true });
  const [author, reviewer] = [log.api("author"), log.api("reviewer")];
  const pass = { action: "exec-review", unitId, input: PASS };

  log.note("Nothing is changed");
  await author.submit({ summary });
  log.note("Only an exempt file is changed");
  project.commit({ "docs/keys.md": "Keys\n" });
  await author.submit({ summary });
  log.note("The code breaks the check");
  project.write(key("broken"));
  await author.submit({ summary });
  log.note("The code is mended, and gets a test");
  project.commit({ ...key("right"), "tests/key.sh": "grep -q right key.txt\n" });
  await author.submit({ summary, testCommand: "sh tests/key.sh" });
  await reviewer.call("cw_review", pass);
  await author.call("cw_review", pass);
  await reviewer.call("cw_review", { action: "status", unitId });
  await reviewer.call("cw_review", pass);
  for (const action of ["status", "handoff", "list", "tree", "frontier"]) {
    await author.call("cw_wave", { action, unitId });
  }

  log.note("The record is committed, and the branch is rebased over other work");
  project.git("add", "--all");
  project.git("commit", "-m", "Add the record");
  moveMain({ "theirs.txt": "Their work\n" });
  project.git("rebase", "main");
  await author.submit({ summary });
  log.note("More work is submitted, and the branch gets a later commit before the pass");
  project.commit({ "more.txt": "More\n" });
  await author.submit({ summary });
  project.commit({ "later.txt": "Later\n" });
  await reviewer.call("cw_review", { action: "status", unitId });
  await reviewer.call("cw_review", pass);
  await author.call("cw_lead", { action: "abort", unitId, input: { reason: "Not needed" } });
  await reviewer.call("cw_review", pass);
  await log.matches("submit-api");
});

test("a submit with no check says so, and is refused where the project has tests", async () => {
  const { project, log } = start();
  const author = log.api("author");
  project.write(key("right"));
  await author.submit({ summary });
  log.note("The project gets a test script");
  project.write({ "package.json": '{"scripts":{"test":"sh suite.sh"}}' });
  await author.submit({ summary });
  await log.matches("submit-no-check");
});

test("a wave says at each stage what is due, and what is not", async () => {
  const { project, log } = start();
  const [author, reviewer] = ["author", "reviewer"].map((name) => log.api(name, { maxReviewRounds: 3 }));
  const it = wave({ project, author, reviewer });
  const command = "grep right add.txt";
  const verdict = (action, input, session = reviewer) =>
    session.call("cw_review", { action, unitId: it.unitId, input });
  const early = {
    design: () => it.design(command),
    designReview: () => verdict("design-review", PASS),
    execute: () => it.execute("HEAD"),
    test: it.test,
    codeReview: () => verdict("exec-review", PASS),
    retrospect: it.retrospect,
    closeout: it.closeout,
  };
  const refuse = async (...steps) => {
    log.note(`Out of order: ${steps.join(", ")}`);
    for (const step of steps) expect((await early[step]()).isError, step).toBe(true);
  };

  await it.status();
  await it.create();
  await refuse("designReview", "execute", "test", "codeReview", "retrospect", "closeout");
  await it.design(command);
  await refuse("execute", "closeout");
  await verdict("design-review", PASS, author);
  await author.call("cw_dev", { action: "design-review", unitId: it.unitId, input: PASS });
  await verdict("design-review", { verdict: "fail", comment: "- Say what happens to negative numbers" });
  await refuse("execute");
  await it.design(command, "The plan, with negative numbers");
  await it.reviewDesign();
  await refuse("test", "codeReview", "closeout");
  await it.execute(it.commit("wrong"));
  await refuse("design", "codeReview", "closeout");
  await it.test();
  await refuse("codeReview");
  await it.execute();
  await it.test();
  await refuse("retrospect", "closeout");
  await it.reviewCode(blocker("Negative numbers are wrong", "add.txt", 1));
  await refuse("closeout");
  await author.call("cw_dev", { action: "handoff", unitId: it.unitId });
  await it.execute();
  await it.test();
  await it.reviewCode(FAIL);
  log.note("The rounds are used up");
  await verdict("exec-review", PASS);
  await refuse("execute", "closeout");
  await it.status();
  await author.decide({ decision: "approve", unitId: it.unitId, comment: "Good enough" });
  await it.retrospect();
  log.note("The branch gets a later commit");
  it.commit("later");
  await it.closeout();
  log.note("The later commit is dropped");
  project.git("reset", "--hard", "HEAD^");
  await it.closeout();
  await refuse("execute", "closeout");
  await log.matches("wave");
});

test("a parent shows its split, and what each child waits for", async () => {
  const { project, log } = start();
  const [author, reviewer] = [log.api("author"), log.api("reviewer")];
  const plan = (action, input) => author.call("cw_planning", { action, unitId: "slice:calc", input });
  const child = (slug, sessions) => wave({ project, slug, unitId: `wave:calc::${slug}`, ...sessions });
  const quiet = { author: author.quiet, reviewer: reviewer.quiet };

  await author.call("cw_lead", { action: "create", input: { layer: "slice", slug: "calc", objective: "Calculate" } });
  await plan("design", builtin.split);
  await plan("execute");
  await wave({ project, reviewer, unitId: "slice:calc" }).reviewDesign();
  for (const action of ["execute", "status", "handoff", "list", "tree", "frontier", "closeout"]) await plan(action);
  log.note("The design of sub is passed, while add is open");
  await child("sub", quiet).run("design", "reviewDesign");
  await child("sub", { author }).execute("HEAD");
  await author.call("cw_dev", { action: "handoff", unitId: "wave:calc::sub" });
  log.note("The code of add is passed");
  await child("add", quiet).run("design", "reviewCode");
  await child("add", { author }).closeout();
  await plan("frontier");
  await child("sub", { author }).abort();
  for (const action of ["closeout", "tree"]) await plan(action);
  await log.matches("parent");
});

test("a wave in Pi gets its reviews from cw_request_review and cw_submit", async () => {
  const { project, log } = start();
  const verdicts = [undefined, FAIL, PASS, undefined, blocker("Negative numbers are wrong", "add.txt", 1), PASS];
  const script = (request) => {
    if (!isReview(request)) return obey(request);
    const isReminded = request.messages.some(({ role }) => role === "assistant");
    const verdict = isReminded ? undefined : verdicts.shift();
    if (!verdict) return "Approved!";
    log.show("the reviewer's first message, in the next call", promptOf(request));
    return withReviewer(() => verdict)(request);
  };
  const author = log.record(await openPi(project, { script }));
  const it = wave({ project, author });
  const request = () => author.call("cw_request_review", { unitId: it.unitId });
  const submit = () => author.call("cw_submit", { unitId: it.unitId });

  await it.create();
  await request();
  await it.design("grep right add.txt");
  await submit();
  log.note("The reviewer gives no verdict, and the next rejects");
  await request();
  await request();
  await it.design("grep right add.txt", "The plan, with negative numbers");
  await request();
  await request();
  await it.execute();
  await request();
  await it.test();
  log.note("The reviewer gives no verdict, and the next rejects");
  await request();
  await request();
  log.note("The blocker is mended");
  it.commit();
  await submit();
  await it.status();
  await it.closeout();
  await log.matches("wave-pi");
});

test("a person reads the review, the diff, the tree, the log, the dialogs and the footer", async () => {
  const { project, log } = start({ checks: CHECKS });
  const script = withReviewer((dossier) => (/^\+wrong/m.test(dossier) ? WRONG : PASS));
  const pi = await openPi(project, { script, model: { cost: { input: 30, output: 0, cacheRead: 0, cacheWrite: 0 } } });
  const run = (words, confirm) => log.command(pi, `/countersign ${words}`.trim(), confirm);

  await run("");
  log.note("A commit breaks the check");
  project.commit(key("broken"));
  await run("diff");
  await run("review");
  log.note("A commit mends the check");
  project.commit(key("wrong"));
  await run("review");
  await log.footer(pi, "rejected");
  for (const words of ["review", "diff", "", "approve empty-key", "reject empty-key", "abort empty-key"]) {
    await run(words);
  }
  log.note("The blocker is mended, and not committed");
  project.write(key("right"));
  for (const words of ["review", "review", "diff empty-key", "", "log empty-key"]) await run(words);
  await log.footer(pi, "(none)");

  log.note("An agent designs a wave");
  await wave({ project, author: log.api("author").quiet }).run("create", "design");
  await run("reject add Too vague", true);
  await log.footer(pi, "rejected");
  await run("approve add Clear after all", true);
  await run("abort add Not needed", true);
  await run("log add");
  await log.matches("person");
});

test("the command reports unsigned, signed and exported work, and a record that falls short", async () => {
  const { project, log } = start({ checks: CHECKS, exempt: ["docs/**"] });
  const [author, reviewer] = [log.api("author").quiet, log.api("reviewer").quiet];
  const run = (...commands) => commands.forEach((words) => log.cli(...words.split(" ")));

  log.note("The work is unsigned");
  project.commit({ ...key("right"), "docs/keys.md": "Keys\n" });
  run("status", "verify", "summary", "export");
  log.note("It is signed in the ledger");
  await author.workflow.submit({ sessionId: "author" }, { summary });
  await wave({ project, reviewer, unitId }).reviewCode();
  run("status", "status --json", "verify", "export", "export");
  log.note("Its record is committed");
  project.git("add", "--all");
  project.git("commit", "-m", "Add the record");
  run("verify", "verify --json", "summary");
  log.note("Another branch has a record without the policy's check");
  project.git("switch", "-c", "other", "main");
  project.commit({ "other.txt": "Other\n" });
  project.commit(recordFile(recordOf(project, "main", { checks: [] })));
  run("verify", "verify --json", "summary");
  await log.matches("cli");
});

test.for(["ledger-v1", "ledger-v2"])("the stored sample %s reads the same", async (name) => {
  const project = scratch();
  const log = transcript(project);
  const sample = readFileSync(join(import.meta.dirname, `fixtures/${name}.jsonl`));
  project.write({ "ledger.jsonl": sample }, dirname(ledgerPath(project)));
  const reader = log.api("reader");

  log.cli("status");
  for (const { unitId: id } of JSON.parse(log.cli("status", "--json")).units) {
    log.cli("log", id);
    await reader.call("cw_lead", { action: "status", unitId: id });
  }
  await log.matches(name, { exact: true });
});
