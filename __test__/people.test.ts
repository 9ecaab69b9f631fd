// What a person does with a change in Pi: review it, look at it, and decide on it.
import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { alternating, promptOf, withReviewer } from "../scripts/support/model.mts";
import { PI_CLI } from "../scripts/support/pi.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { apiWave, ledgerEvents, ok, openPi, scratch, storeAsUnseen } from "./support/fixtures.ts";
import { POLICY } from "./support/submit.ts";

const checking = (run) => ({ [POLICY]: JSON.stringify({ checks: [{ name: "test", run }] }) });
const BLOCKER = { severity: "blocker", file: "key.txt", line: 2, text: "This line is wrong" };
const script = alternating(
  withReviewer((dossier) =>
    dossier.includes("+wrong") ? { verdict: "fail", findings: [BLOCKER] } : { verdict: "pass" },
  ),
);

/** A branch of two commits, whose second line is `word`. */
async function onBranch(word, check = "true", settings = {}) {
  const project = scratch();
  project.write({ "countersign.json": JSON.stringify(settings) }, project.agentDir);
  project.commit(checking(check));
  project.git("switch", "-c", "fix/an-empty-key");
  project.commit({ "other.txt": "other\n" });
  project.commit({ "key.txt": `first\n${word}\nthird\n` });
  const pi = await openPi(project, { script, model: { cost: { input: 30, output: 0, cacheRead: 0, cacheWrite: 0 } } });
  return { project, pi, run: async (args, confirm) => (await pi.prompt(`/countersign ${args}`, confirm)).notices };
}

test("review takes its summary from the commits, and a fix is signed in a second round", async () => {
  const { project, pi, run } = await onBranch("wrong");
  expect(await run("review")).toMatch(
    /rejected by .*1 blocker\.\n {2}- F1 blocker key\.txt:2: This line is wrong\n.*"test" passed/,
  );
  expect(promptOf(pi.requests[0])).toContain("Write other.txt; Write key.txt");
  expect(ledgerEvents(project)[0]).toMatchObject({ unit: "change:an-empty-key", by: "person" });

  expect(await run("review")).toMatch(/unchanged since it was rejected.*review -- <why/s);
  expect(pi.requests).toHaveLength(1);
  project.write({ "key.txt": "first\nright\nthird\n" });
  expect(await run("review")).toContain("✓ change:an-empty-key is signed by");
  expect(await run("review")).toContain("Signed already");
  expect(pi.requests).toHaveLength(2);

  const rounds =
    /round 1, code: rejected · 101 tokens, \$0\.0030, [\d.]+ s(.*)\n {2}round 2, code: passed.*\n {2}2 rounds in all: 202 tokens, \$0\.0060/;
  expect(rounds.exec(await run(""))?.[1]).toBe("");
  const transcripts = ".git/countersign/transcripts";
  const [first, second] = readdirSync(join(project.cwd, transcripts)).toSorted();
  rmSync(join(project.cwd, transcripts, first));
  expect(rounds.exec(await run(""))?.[1]).toBe(" (transcript removed)");
  const log = await run("log empty-key");
  expect(log).toMatch(/- F1 blocker key\.txt:2.*transcript removed/s);
  expect(log).toMatch(new RegExp(`${transcripts}/${second}\n.* closed · a person\n2 rounds in all`));
});

test("review takes a base, and an answer to the findings; its mistakes are named", async () => {
  const { pi, run } = await onBranch("wrong");
  expect(await run("review nope")).toContain('"nope" names no commit');
  expect(await run("review main please")).toContain("Write /countersign review [base]");
  expect(await run("review HEAD")).toContain("There is nothing to review");
  expect(await run("review HEAD~1")).toMatch(/rejected.*1 commit before the base/s);
  expect(promptOf(pi.requests[0])).not.toContain("+other");
  await run("review -- It is meant -- really");
  expect(promptOf(pi.requests[1])).toContain("It is meant -- really");
});

test("a failed check starts no reviewer", async () => {
  const { pi, run } = await onBranch("right", "echo Broken; false");
  expect(await run("review")).toMatch(
    /the checks failed.*Broken.*then run \/countersign review again\..*waive test <reason>$/s,
  );
  expect(pi.requests).toEqual([]);
});

const FOR_AN_AGENT = /cw_|commitHash|testCommand|the user|ask (a person|them)|Refused by rule/i;
function expectRemedy(text, remedy) {
  expect(text).toMatch(remedy);
  expect(text).not.toMatch(FOR_AN_AGENT);
}

test("a person whose review is refused is given commands, and no tools", async () => {
  const { project, run } = await onBranch("wrong", "true", { maxReviewRounds: 2 });
  await run("review -- Mine");
  expectRemedy(await run("review -- Mine"), /review -- <why they are wrong>\n- F1 blocker/);
  await run("review -- It is meant");
  expectRemedy(await run("review -- Really"), "/countersign approve|reject|abort change:an-empty-key");
  await run("reject empty-key", true);
  expectRemedy(await run("review -- Please"), "Change them, or run /countersign approve change:an-empty-key");

  project.git("clone", ".", "nested");
  expectRemedy(await run("review"), /nested git repositories: nested.*run \/countersign review again/);
});

test("so is one whose check is broken, or whose review runs out of time", async () => {
  const broken = await onBranch("right", "no-such-program");
  expectRemedy(await broken.run("review"), /not found\. Fix that.*mend it in \.countersign\/policy\.json/);
  const slow = await onBranch("right", "true", { reviewTimeoutSeconds: 1 });
  const hanging = await openPi(slow.project, { script: () => new Promise(() => {}) });
  expectRemedy((await hanging.prompt("/countersign review")).notices, /Raise reviewTimeoutSeconds.*decide yourself/);
});

test("review and diff work under pi -p", async () => {
  const { project } = await onBranch("wrong");
  const args = [PI_CLI, "-e", PACKAGE_DIR, "-p", "/countersign review", "/countersign diff"];
  const running = promisify(execFile)(process.execPath, args, project);
  running.child.stdin.end();
  expect((await running).stderr).toMatch(
    /was rejected.*\+wrong\n {2}▲ F1 blocker key\.txt:2: This line is wrong\n\+third/s,
  );
});

test("diff shows the branch as it stands, and places only findings that were made on it", async () => {
  const { project, run } = await onBranch("wrong");
  expect(await run("diff")).toMatch(
    /^branch fix\/an-empty-key · 2 files, \+4 -0 since \w+\n {2}It has not been submitted/,
  );
  await run("review");
  project.write({ "key.txt": "new\nfirst\nwrong\nthird\n", "package-lock.json": "{}\n" });
  const now = await run("diff");
  expect(now).toMatch(/not the change that.*- F1 blocker.*\+new.*b\/package-lock\.json\n@@/s);
  expect(now).not.toContain("▲");
  expect(await run("diff empty-key")).toMatch(/code rejected by.*\+first\n\+wrong\n {2}▲ F1/s);
});

test("diff spells out the characters that could hide code from a person", async () => {
  const { run } = await onBranch("a\u202eb \x1b]0; hidden()\r-c");
  expect(await run("diff")).toContain(String.raw`+a\u{202e}b \u{1b}]0; hidden()\u{d}-c`);
});

test("the approve dialog has subjects, a diffstat, checks and blockers, under a short name", async () => {
  const { pi, run } = await onBranch("wrong");
  await run("review");
  await run("approve empty-key", true);
  const { title, message } = pi.events.find(({ method }) => method === "confirm");
  expect(title).toMatch(/^Approve the code of change:an-empty-key/);
  expect(message).toMatch(
    /\n {2}\w+ Write other\.txt\n {2}\w+ Write key\.txt\n2 files, \+4 -0: \+3 -0 key\.txt, \+1 -0 other\.txt\nCheck "test" passed.*\nF1 blocker key\.txt:2/,
  );
});

test("a person's approval of later work is shown beside the reviewer's pass, and an unseen pass as that", async () => {
  const it = apiWave();
  await it.run("create", "reviewCode");
  storeAsUnseen(it.project);
  const pi = await openPi(it.project);
  expect((await pi.prompt("/countersign")).notices).toContain("code signed by reviewer, unseen");
  expect((await pi.prompt("/countersign log add")).notices).toContain("pass, unseen · reviewer");
  it.commit();
  expect((await pi.prompt("/countersign approve add", true)).notices).toMatch(
    /code up to \w+ signed by reviewer, unseen\n {2}later code, up to \w+, signed by a person/,
  );
});

test("a name that fits two units names both", async () => {
  const it = apiWave();
  for (const slug of ["empty-key", "empty-value"]) {
    ok(await it.author.call("cw_lead", { action: "create", input: { layer: "wave", slug, objective: "x" } }));
  }
  const pi = await openPi(it.project);
  const { notices } = await pi.prompt("/countersign abort empty", true);
  expect(notices).toBe('"empty" fits 2 units: wave:empty-value, wave:empty-key. Name one.');
  expect((await pi.prompt("/countersign diff key")).notices).toContain("wave:empty-key has no code");
});

test("doctor shows the target and its policy, and a policy that is not there yet", async () => {
  const { project, run } = await onBranch("right");
  expect(await run("doctor")).toMatch(
    /target +main \(local at \w+\)\npolicy +\.countersign.*Check "test": `true`.*No problems/s,
  );
  project.write(checking("false"));
  expect(await run("doctor")).toMatch(/Check "test": `true`.*is not on main yet/s);
  project.write({ [POLICY]: '{"cheks":[]}' });
  expect(await run("doctor")).toMatch(/Mend \.countersign.*cheks/s);

  project.git("restore", POLICY);
  project.git("switch", "main");
  project.commit(checking("echo newer"));
  project.git("switch", "-");
  expect(await run("doctor")).toMatch(/`echo newer`.*No problems/s);
});
