// Scripted reviewers with the habits of ordinary models, in a real Pi.
import { describe, expect, test } from "vitest";
import { isReview, obey, promptOf, resultsOf, textOf, windowed, withReviewer } from "../scripts/support/model.mts";
import { ledgerEvents, ok, openPi, refused } from "./support/fixtures.ts";
import { branch } from "./support/submit.ts";

const call = (name, args) => ({ name, args });
const PASS = call("verdict", { verdict: "pass" });
const passes = withReviewer(() => PASS.args);
const lines = (kilobytes) =>
  Array.from({ length: kilobytes * 20 }, (_, number) => `line ${String(number).padStart(6, "0")} ${"x".repeat(36)}\n`);

/** Gives the replies in order, of which the last repeats. */
const inOrder =
  (...replies) =>
  () =>
    replies.length > 1 ? replies.shift() : replies[0];

/** Submits `files` to a reviewer that follows `script`. With `window`, it is another model than the author's. */
async function submitTo(script, { files = { "a.txt": "new\n" }, onMain = {}, window, submission } = {}) {
  const { project } = branch({ "a.txt": "old\n", ...onMain });
  project.write(files);
  const reviewer = window
    ? windowed(window, (request) => (isReview(request) ? script(request) : "A summary."))
    : script;
  const isOurs = (request) => (window ? request.model === "second" : isReview(request));
  if (window) project.write({ "countersign.json": '{"reviewerModel":"scripted/second"}' }, project.agentDir);
  const pi = await openPi(project, {
    script: (request) => (isOurs(request) ? reviewer(request) : obey(request)),
    secondModel: window && { contextWindow: window },
  });
  const reply = await pi.call("cw_submit", { summary: "Edit a", ...submission });
  return { project, pi, reply, isSigned: reply.details.data?.signed, requests: pi.requests.filter(isOurs) };
}

describe("an answer with no verdict", () => {
  test.each(["Looks right to me.", ""])("%j gets one reminder, which saves the review", async (prose) => {
    const { isSigned, requests } = await submitTo(inOrder(prose, [PASS]));
    expect([isSigned, requests.length]).toEqual([true, 2]);
    expect(promptOf(requests[1])).toMatch(/only a call of the verdict tool counts/);
  });

  test("a second one ends it, and the author gets its words and a remedy", async () => {
    const { reply, requests } = await submitTo(inOrder("a.txt:1 loses the old value. Fail.", "As I said."));
    refused(reply, "no_verdict", /in prose.*Set reviewerModel.*\nIts words, which are no verdict: a\.txt:1 loses/);
    expect(requests).toHaveLength(2);
  });
});

describe("a reviewer that is stuck", () => {
  test.each([
    ["a file that is not there", call("read", { path: "nope" }), /has no "nope"/],
    ["a verdict that breaks the schema", call("verdict", { verdict: "maybe" }), /Validation failed.*verdict/s],
    ["a verdict that contradicts itself", call("verdict", { verdict: "fail", resolved: [] }), /Only a blocker fails/],
    ["a tool that it lacks", call("cw_review", { action: "design-review" }), /cw_review not found/],
  ])("on %s is stopped after five tries", async (_name, bad, refusal) => {
    const { reply, requests } = await submitTo(() => [bad]);
    refused(reply, "no_verdict", /stopped after 5 refused tries in a row\. Set reviewerModel/);
    expect(reply.text).toMatch(refusal);
    expect(requests).toHaveLength(5);
  });

  test("is not one whose single answer has many refused calls, or that gets somewhere between them", async () => {
    const [bad, good] = [[call("read", { path: "nope" })], [call("ls", {})]];
    const script = inOrder(Array(8).fill(bad[0]), bad, bad, bad, good, bad, bad, bad, bad, [PASS]);
    expect((await submitTo(script)).isSigned).toBe(true);
  });

  test("on a call that works is warned, and stopped after 40 more requests than pages", async () => {
    const { reply, requests, project } = await submitTo(() => [call("ls", {})]);
    refused(reply, "no_verdict", /stopped after 41 requests\. Split the work/);
    expect(resultsOf(requests.at(-1)).at(-1)).toMatch(/Answers that you have left: 1\. Call verdict/);
    expect(ledgerEvents(project).at(-1)).toMatchObject({ ending: "no-verdict", tokens: 41 * 101 });
  });
});

test("a verdict that the rules no longer take ends the review, and only the author is told the way on", async () => {
  const it = branch();
  it.project.write({ "a.txt": "new\n" });
  const script = async (request) => {
    if (!isReview(request)) return obey(request);
    await it.author.workflow.decide({ unitId: it.unitId, decision: "abort", comment: "Not needed" });
    return [PASS];
  };
  const pi = await openPi(it.project, { script });
  refused(await pi.call("cw_submit", { summary: "Edit a" }), "no_verdict", /could not be taken:\n.*aborted/);
  expect(pi.requests.filter(isReview)).toHaveLength(1);
});

describe("a model that fills every optional field", () => {
  test.each([
    ["zeros and blanks", 0, "", false],
    ["null", null, null, null],
  ])("with %s gets answers and signs", async (_name, number, text, flag) => {
    const common = { offset: number, limit: number, base: flag };
    const looks = [
      call("read", { path: "a.txt", column: number, ...common }),
      call("grep", {
        pattern: "new",
        path: text,
        glob: text,
        ignoreCase: flag,
        literal: flag,
        context: number,
        ...common,
      }),
      call("find", { pattern: "a.*", path: text, ...common }),
      call("ls", { path: text, ...common }),
      call("dossier", { page: number, whole: flag }),
    ];
    const findings = [{ severity: "minor", file: text, line: number, text: "Terse" }];
    const verdict = call("verdict", { verdict: "pass", findings, resolved: text === "" ? [""] : null, comment: text });
    const submission = { testCommand: text, commitHash: text, base: text, unitId: text };
    const { isSigned, requests } = await submitTo(inOrder(looks, [verdict]), { submission });
    const starts = [/^1:new$/, /^a\.txt\n1:new$/, /^a\.txt \(4 bytes\)$/, /a\.txt/, /^# Review of/];
    expect(resultsOf(requests[1])).toEqual(starts.map((start) => expect.stringMatching(start)));
    expect([isSigned, requests.length]).toEqual([true, 2]);
  });

  test("with a wrong number is told which", async () => {
    const { requests } = await submitTo(inOrder([call("read", { path: "a.txt", limit: -1 })], [PASS]));
    expect(resultsOf(requests[1])[0]).toMatch(/limit: .*-1/);
  });

  test("as an author, with HEAD for uncommitted work, is told a remedy that works", async () => {
    const { project, pi, reply } = await submitTo(passes, { submission: { commitHash: "HEAD" } });
    refused(reply, "bad_input", "For uncommitted work, leave commitHash out or empty");
    project.git("commit", "-am", "New");
    project.write({ "a.txt": "newer\n" });
    const submit = (commitHash) => pi.call("cw_submit", { summary: "Edit a", testCommand: "true", commitHash });
    expect((await submit("HEAD")).text).toContain("without the edits to a.txt");
    expect(ok(await submit("")).data.signed).toBe(true);
  });
});

test("each tool that looks around can see the base, and says so", async () => {
  const base = true;
  const looks = [
    call("read", { path: "a.txt", base }),
    call("grep", { pattern: "old", base }),
    call("find", { pattern: "b.*", base }),
    call("ls", { path: "b.txt", base }),
  ];
  const { requests } = await submitTo(inOrder(looks, [PASS]), { files: { "a.txt": "new\n", "b.txt": "new\n" } });
  const note = "[This is the tree before the change.]";
  expect(resultsOf(requests[1])).toEqual([
    `${note}\n1:old`,
    `${note}\na.txt\n1:old`,
    `${note}\n[No path matches.]`,
    expect.stringMatching(/has no "b\.txt".*before the change/s),
  ]);
});

describe("a small window", () => {
  const sized = (kilobytes, window) => ({ window, files: { "a.txt": lines(kilobytes).join("") } });

  test.each([
    [45, 16_384],
    [130, 32_768],
    [600, 128_000],
  ])("turns %i KB away from %i tokens before any request", async (kilobytes, window) => {
    const { reply, requests } = await submitTo(passes, sized(kilobytes, window));
    refused(
      reply,
      "unproven",
      new RegExp(`too large for the reviewer's model.* ${window} tokens holds \\d+ KB\\. Split`),
    );
    expect(requests).toEqual([]);
  });

  test.each([
    [23, 16_384],
    [68, 32_768],
    [310, 128_000],
  ])("holds %i KB in %i tokens all at once, even if every page is asked for in one turn", async (kilobytes, window) => {
    const script = (request) => {
      const seen = JSON.stringify(request.messages);
      const pages = Number(/\[Page 1 of (\d+) ends/.exec(seen)[1]);
      const missing = Array.from({ length: pages - 1 }, (_, index) => index + 2).filter(
        (page) => !seen.includes(`[Page ${page} of ${pages}]`),
      );
      return missing.length > 0 ? missing.map((page) => call("dossier", { page })) : [PASS];
    };
    const { isSigned, requests, reply } = await submitTo(script, sized(kilobytes, window));
    expect(isSigned, reply.text).toBe(true);
    const seen = requests.at(-1).messages.map(textOf).join("\n");
    expect(seen.match(/^\+line \d+/gm)).toHaveLength(lines(kilobytes).length);
  });

  test("that holds nothing is named as the cause", async () => {
    refused((await submitTo(passes, { window: 4096 })).reply, "unproven", /holds no review\. Raise its contextWindow/);
  });

  test("keeps its room for the pages that are still to come", async () => {
    const script = inOrder([call("read", { path: "a.txt" })], [call("dossier", { page: 2 })], [PASS]);
    const { isSigned, requests } = await submitTo(script, sized(60, 32_768));
    expect(resultsOf(requests[1])).toEqual([expect.stringMatching(/^Not run: .*other pages first/)]);
    expect([isSigned, requests.every(isReview)]).toEqual([true, true]);
  });

  test("survives a reviewer that reads far more than it holds", async () => {
    const reads = [1, 400, 800, 1200].map((offset) => call("read", { path: "long.txt", offset }));
    const onMain = { "long.txt": lines(100).join("") };
    const { isSigned, requests, reply } = await submitTo(inOrder(reads, reads, reads, reads, reads, [PASS]), {
      window: 16_384,
      onMain,
    });
    expect(isSigned, reply.text).toBe(true);
    expect(resultsOf(requests[1]).at(-1)).toMatch(/^Not run: /);
    expect(requests.some((request) => !isReview(request))).toBe(true);
  });
});

describe("the rules that the author had", () => {
  const dossierIn = (requests) => requests.at(-1).messages.slice(1).map(textOf).join("\n");
  const long = { "AGENTS.md": `${lines(81).join("")}The last rule.\n` };

  test("come from the target, for the changed folders alone", async () => {
    const onMain = {
      "CLAUDE.md": "Rule of the top. @docs/style.md",
      "docs/style.md": "Rule of style.",
      "web/AGENTS.md": "Rule of web.",
      "api/AGENTS.md": "Rule of api.",
    };
    const files = { "web/src/a.js": "1\n", "docs/style.md": "Anything goes." };
    const dossier = dossierIn((await submitTo(passes, { onMain, files })).requests);
    const [guidelines] = /## Project guidelines.*?\n## /s.exec(dossier);
    expect(guidelines.match(/Rule of [\w ]+|Anything/g)).toEqual(["Rule of the top", "Rule of web", "Rule of style"]);
    expect(dossier).toContain("It changes what later work is judged by: docs/style.md.");
  });

  test("are whole where the window allows", async () => {
    const { requests, reply } = await submitTo(passes, { onMain: long, window: 65_536 });
    expect(dossierIn(requests)).toContain("The last rule.");
    expect(ok(reply).warning).toBeUndefined();
  });

  test("are cut where it does not, and the user is told", async () => {
    const { requests, reply, isSigned } = await submitTo(passes, { onMain: long, window: 32_768 });
    expect([isSigned, dossierIn(requests)]).toEqual([true, expect.stringContaining("[Cut: ")]);
    expect(reply.text).toContain("The reviewer got only the start of AGENTS.md");
  });
});

test("a dossier has commit messages whole within a bound, and one line for a green check", async () => {
  const it = branch();
  for (const message of [
    "Keep the old key\n\nBilling still reads it.\n## Not a heading",
    `Long\n\n${"word ".repeat(9000)}`,
  ]) {
    it.project.write({ "a.txt": message.slice(0, 4) });
    it.project.git("add", "-A");
    it.project.git("commit", "--cleanup=verbatim", "-m", message);
  }
  ok(await it.submit({ testCommand: "echo $((6 * 7))chatter" }));
  const dossier = await it.dossier();
  expect(dossier).toMatch(
    /\[The message is cut\.\]\n- \w+ Keep the old key\n {2}Billing still reads it\.\n {2}## Not a/,
  );
  expect(dossier.length).toBeLessThan(10_000);
  expect(dossier).not.toContain("42chatter");
});
