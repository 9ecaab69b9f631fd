// Secrets stay where their user keeps them. Every one here is made up.
import { chmodSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../api/index.js";
import { isReview, order, resultsOf, withReviewer } from "../scripts/support/model.mts";
import { recordFile, recordOf } from "../scripts/support/records.mts";
import { apiSession, apiWave, ledgerPath, ok, openPi, PASS, refused, scratch } from "./support/fixtures.ts";
import { KEY_LINE, privateKey } from "./support/secrets.ts";
import { branch, POLICY } from "./support/submit.ts";

const CODE = { "a.js": "code\n" };
const ledger = (project) => readFileSync(ledgerPath(project), "utf8");

describe("a password in a test command", () => {
  const testCommand = "PGPASSWORD=x7 sh -c 'echo \"$PGPASSWORD\" >>../runs'";
  const runs = (project) => readFileSync(join(project.root, "runs"), "utf8");

  test("is masked in the reply, the dossier, the ledger, the record and the summary", async () => {
    const it = branch({ [POLICY]: '{"share":true}' });
    it.project.write(CODE);
    const reply = ok(await it.submit({ testCommand }));
    const dossier = await it.dossier();
    ok(await it.review());
    it.project.git("add", "--all");
    it.project.git("commit", "-m", "Fix it");
    const { ok: isSigned, markdown } = await verify({ cwd: it.project.cwd, env: it.project.env });
    expect([isSigned, runs(it.project)]).toEqual([true, "x7\n"]);
    for (const text of [JSON.stringify(reply), dossier, ledger(it.project), it.project.git("show"), markdown]) {
      expect(text).toContain("PGPASSWORD=***");
      expect(text).not.toContain("=x7");
    }
  });

  test("never runs in its masked form", async () => {
    const it = branch();
    it.project.write(CODE);
    const masked = ok(await it.submit({ testCommand })).data.checks[0].command;
    it.project.write({ "a.js": "more\n" });
    ok(await it.submit());
    refused(await it.submit({ testCommand: masked }), "bad_input", "*** in place of a secret");
    const later = apiSession(it.project, "author").workflow;
    const submit = (given) => later.submit({ sessionId: "author" }, { summary: "Fix it", ...given });
    expect(await submit()).toMatchObject({ code: "bad_input", error: expect.stringContaining("the real one") });
    expect(await submit({ testCommand })).toMatchObject({ ok: true });
    expect(runs(it.project)).toBe("x7\n".repeat(3));
  });

  test("is turned away in a design, which has a way to name it", async () => {
    const it = apiWave();
    ok(await it.create());
    refused(await it.design(testCommand), "bad_input", "from the environment");
    ok(await it.design('PGPASSWORD="$DB_PASSWORD" true'));
    expect(ledger(it.project)).not.toContain("=x7");
  });

  test("still counts as the policy's check, if the policy has it", async () => {
    const it = branch({ [POLICY]: JSON.stringify({ checks: [{ name: "test", run: testCommand }], share: true }) });
    it.project.write(CODE);
    ok(await it.submit());
    expect(ok(await it.review()).status).toBe("closed");
    it.project.git("add", "--all");
    it.project.git("commit", "-m", "Fix it");
    const verified = await verify({ cwd: it.project.cwd, env: it.project.env });
    expect(verified.ok).toBe(true);
    expect(JSON.stringify(verified)).not.toContain("=x7");
  });

  test("is masked in the summary of a record that holds it", async () => {
    const { project } = branch();
    project.commit(CODE);
    const checks = [{ name: "testCommand", command: testCommand, cwd: ".", passed: true }];
    project.commit(recordFile({ ...recordOf(project, "main"), checks }));
    expect((await verify({ cwd: project.cwd, env: project.env })).markdown).toContain("Passed `PGPASSWORD=*** sh");
  });
});

test("a password in a URL that a test prints is masked", async () => {
  const it = branch({ "show.sh": "echo DATABASE_URL=postgres://app:$(echo 4cba | rev)@db/app\n" });
  it.project.write(CODE);
  // The reviewer gets a green run's output only where its exit code tells nothing.
  const { log } = ok(await it.submit({ testCommand: "sh show.sh; true" })).data.checks[0];
  for (const text of [await it.dossier(), ledger(it.project), readFileSync(log, "utf8")]) {
    expect(text).toContain("postgres://app:***@db/app");
  }
});

test("a password that is a word leaves names and paths alone", async () => {
  const project = scratch();
  const it = branch({}, { env: { ...project.env, POSTGRES_PASSWORD: "postgres" } }, project);
  project.write({ "postgres.js": "postgres\n" });
  expect(ok(await it.submit({ testCommand: "test -f postgres.js" })).data.checks[0].command).toContain("postgres.js");
  expect(await it.dossier()).toContain("+++ b/postgres.js");
});

test("a secret in code reaches the reviewer as a label, in the diff and through its tools", async () => {
  const { project } = branch({ "fixtures/tls.pem": privateKey(), ".gitignore": ".env\n" });
  project.write({ ".env": "STRIPE_KEY=made-up-and-long\n", "pay.js": 'pay("made-up-and-long");\n' });
  const looks = [
    { name: "read", args: { path: "fixtures/tls.pem", offset: 2, limit: 1 } },
    { name: "grep", args: { pattern: "pay|MIIE" } },
  ];
  const passing = withReviewer(() => PASS);
  const script = (request) => (isReview(request) && resultsOf(request).length === 0 ? looks : passing(request));
  const pi = await openPi(project, { script });
  const { requests } = await pi.prompt(order({ name: "cw_submit", args: { summary: "Pay", testCommand: "true" } }));
  const last = requests.findLast(isReview);
  expect(JSON.stringify(last)).toContain('+pay(\\"[secret: STRIPE_KEY]\\");');
  expect(resultsOf(last)).toEqual([
    expect.stringMatching(/^2:\[secret: a private key\]\n/),
    'pay.js\n1:pay("[secret: STRIPE_KEY]");',
  ]);
  expect(JSON.stringify(last)).not.toMatch(new RegExp(`made-up|${KEY_LINE}`));
});

test("a secret deep in an ignored folder is masked, and a dependency's fixture is not taken for one", async () => {
  const it = branch({ ".gitignore": "deploy/\nnode_modules/\n" });
  it.project.write({
    "deploy/eu/prod/.env": "STRIPE_KEY=made-up-and-long\n",
    "node_modules/pay/.env": "TEST_KEY=the-packages-own\n",
    "pay.js": 'pay("made-up-and-long", "the-packages-own");\n',
  });
  ok(await it.submit());
  expect(await it.dossier()).toContain('+pay("[secret: STRIPE_KEY]", "the-packages-own");');
});

test("the diff that removes a committed credential file does not show what it held", async () => {
  const it = branch({ ".env": "PORT=80\nDB_PASS=hunter2\n" });
  it.project.git("rm", ".env");
  ok(await it.submit());
  expect(await it.dossier()).toContain("-PORT=80\n-DB_PASS=[secret: DB_PASS]\n");
});

test("the ledger and all beside it are their owner's alone, also where they were not", async () => {
  const it = branch();
  it.project.write(CODE);
  const { log } = ok(await it.submit({ testCommand: "true" })).data.checks[0];
  const file = ledgerPath(it.project);
  const modes = () => [dirname(file), file, log].map((path) => statSync(path).mode & 0o777);
  expect(modes()).toEqual([0o700, 0o600, 0o600]);
  chmodSync(dirname(file), 0o755);
  chmodSync(file, 0o644);
  ok(await it.review());
  expect(modes()).toEqual([0o700, 0o600, 0o600]);
});
