// What a snapshot never takes unasked.
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../api/index.js";
import { order, withReviewer } from "../scripts/support/model.mts";
import { ok, openPi, PASS, refused } from "./support/fixtures.ts";
import { gitObjects, KEY_LINE, privateKey } from "./support/secrets.ts";
import { blocker, branch } from "./support/submit.ts";

const FIX = { "fix.js": "the fix\n" };
const LOOSE = { ".env": "MODE=private-mode\n", id_rsa: "private-bytes\n", "notes/deploy": privateKey() };
const PRIVATE = new RegExp(`private-|${KEY_LINE}`);

test("untracked credentials are named as left out, and reach neither the reviewer nor git", async () => {
  const it = branch();
  it.project.write({ ...FIX, ...LOOSE, ".env.example": "MODE=\n", ".npmrc": "fund=false\n" });
  const { data, warning } = ok(await it.submit({ testCommand: "test -f .env" }));
  expect(data).toMatchObject({ files: [".env.example", ".npmrc", "fix.js"], leftOut: Object.keys(LOOSE) });
  expect(warning).toContain("looks like a credential: .env, id_rsa, notes/deploy.");
  const dossier = await it.dossier();
  expect(dossier).toContain("not in the change: 3 untracked files (.env, id_rsa, notes/deploy).");
  expect(dossier + gitObjects(it.project)).not.toMatch(PRIVATE);
  expect(ok(await it.review()).status).toBe("closed");

  it.project.git("add", ...data.files);
  it.project.git("commit", "-m", "Fix it");
  expect((await verify({ cwd: it.project.cwd, env: it.project.env })).ok).toBe(true);
  expect(ok(await it.submit()).data).toMatchObject({ signed: true, leftOut: Object.keys(LOOSE) });
});

test("a file with a telling name is left out only if it holds a secret", async () => {
  const it = branch();
  const secret = { ".env copy": "A=private-a\n", "config/database.yml": "password: private-b\n" };
  const plain = { "abi/Token.json": '{"name":"A"}', "locales/en/auth.json": '{"resetPassword":"Reset"}' };
  it.project.write({ ...secret, ...plain });
  expect(ok(await it.submit()).data).toMatchObject({ files: Object.keys(plain), leftOut: Object.keys(secret) });
  expect(await it.dossier()).toContain(plain["locales/en/auth.json"]);
});

test("an auth.json is left out for a token under any name", async () => {
  const it = branch();
  const token = "q8Zt3LmW0vRb7NcY2kPd";
  const secret = { "auth.json": `{"github-oauth":{"github.com":"${token}"}}`, "token.json": `{"key":"${token}"}` };
  const plain = { "abi/Token.json": '{"bytecode":"0x608060405234801561001057600080fd"}' };
  it.project.write({ ...secret, ...plain });
  expect(ok(await it.submit()).data).toMatchObject({ files: Object.keys(plain), leftOut: Object.keys(secret) });
});

test("git add -N takes none in", async () => {
  const it = branch();
  it.project.write({ ...FIX, ...LOOSE });
  it.project.git("add", "-N", ".");
  const { data } = ok(await it.submit({ testCommand: "true" }));
  expect(data).toMatchObject({ files: ["fix.js"], leftOut: Object.keys(LOOSE) });
  expect(gitObjects(it.project)).not.toMatch(PRIVATE);
});

test("git add takes one in, and an increment only names it once it has left again", async () => {
  const it = branch();
  it.project.write({ ...FIX, ...LOOSE });
  it.project.git("add", ".env");
  expect(ok(await it.submit()).data).toMatchObject({ files: [".env", "fix.js"], leftOut: ["id_rsa", "notes/deploy"] });
  ok(await it.review(blocker("It commits .env")));
  it.project.git("rm", "--cached", ".env");
  it.project.write({ ".gitignore": ".env\n" });
  ok(await it.submit());
  const dossier = await it.dossier();
  expect(dossier).toMatch(/Diff since the last review.*\[\.env is no longer part of the change\.\]/s);
  expect(dossier).not.toMatch(PRIVATE);
});

test.each(["--skip-worktree", "--assume-unchanged"])(
  "an edit under %s is left out, and the commit verifies",
  async (mark) => {
    const it = branch({ "config.yml": "password: none\n" });
    it.project.git("update-index", mark, "config.yml");
    it.project.write({ ...FIX, "config.yml": "password: private-word\n" });
    const { data, warning } = ok(await it.submit({ testCommand: "cat config.yml" }));
    expect([data.leftOut, warning]).toEqual([["config.yml"], expect.stringContaining("--no-skip-worktree")]);
    const dossier = await it.dossier();
    expect(dossier).toContain("git is told to overlook, which are not in the change: config.yml.");
    expect(dossier + gitObjects(it.project)).not.toMatch(PRIVATE);
    expect(ok(await it.review()).status).toBe("closed");
    it.project.git("add", "--all");
    it.project.git("commit", "-m", "Fix it");
    expect((await verify({ cwd: it.project.cwd, env: it.project.env })).ok).toBe(true);
  },
);

test("a large untracked file is left out, and adds nothing to git", async () => {
  const it = branch();
  it.project.write({ ...FIX, "data.bin": "", "at-the-limit.bin": "" });
  truncateSync(join(it.project.cwd, "data.bin"), 200e6);
  truncateSync(join(it.project.cwd, "at-the-limit.bin"), 5 * 1024 * 1024);
  const { data, warning } = ok(await it.submit());
  expect(data).toMatchObject({ files: ["at-the-limit.bin", "fix.js"], leftOut: ["data.bin"] });
  expect(warning).toContain("untracked and over 5 MB: data.bin.");
  const sizes = it.project.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n");
  expect(Math.max(...sizes)).toBe(5 * 1024 * 1024);
});

test("with nothing else to submit, the refusal names what was left out", async () => {
  const it = branch();
  it.project.write(LOOSE);
  refused(await it.submit(), "bad_input", /nothing to submit.*credential: \.env/s);
});

test("in Pi, the agent and a person are told, and a left-out file is not called unsigned", async () => {
  const { project } = branch();
  project.write({ "countersign.json": '{"remind":true}' }, project.agentDir);
  const pi = await openPi(project, { script: withReviewer(() => PASS) });
  const writes = Object.entries({ ...FIX, ".env": "A=1\n" }).map(([path, content]) => ({
    name: "write",
    args: { path, content },
  }));
  const { requests } = await pi.prompt(order(...writes, { name: "cw_submit", args: { summary: "Fix it" } }));
  const last = JSON.stringify(requests.at(-1).messages.at(-1));
  expect(last).toMatch(/Signed: .*New in the change: fix\.js\..*Left out of the change.*\.env/);
  project.write({ "more.js": "more\n" });
  expect((await pi.prompt("/countersign review")).notices).toMatch(/New in the change: more\.js.*Left out.*\.env/s);
});
