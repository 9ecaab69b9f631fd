// A policy cannot lock a team out.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../api/index.js";
import { recordFile, recordOf } from "../scripts/support/records.mts";
import { apiWave, ok, refused, scratch } from "./support/fixtures.ts";
import { branch, POLICY } from "./support/submit.ts";

const SOUND = { [POLICY]: '{"share":true}' };
const BROKEN = { [POLICY]: '{"share":true,}' };

function inFreshClone(project) {
  const cwd = join(project.root, "clone");
  project.git("add", "--all");
  project.git("commit", "--allow-empty", "-m", "All of it");
  project.git("clone", ".", cwd);
  return verify({ cwd, env: project.env, base: "main" });
}

test.each([
  ["an edit", SOUND],
  ["a first policy", {}],
])("a trailing comma in %s is refused by a submit and by verify", async (_, onMain) => {
  const it = branch(onMain);
  it.project.commit(BROKEN);
  refused(await it.submit(), "bad_input", /leaves \.countersign\/policy\.json invalid.*trailing comma/s);
  it.project.commit(recordFile(recordOf(it.project, "main")));
  expect(await inFreshClone(it.project)).toMatchObject({
    outcome: "unsigned",
    uncovered: [],
    damaged: [{ path: POLICY, problem: expect.stringContaining("trailing comma") }],
    markdown: expect.stringContaining("invalid"),
  });
});

test("so it is in a wave, and behind a link", async () => {
  const project = scratch();
  project.commit({ "rules.json": "{}", ".countersign/notes": "" });
  symlinkSync("../rules.json", join(project.cwd, POLICY));
  project.git("add", POLICY);
  project.git("commit", "-m", "Link the policy");
  const it = apiWave(undefined, {}, project);
  await it.run("create", "reviewDesign");
  project.commit({ "rules.json": "{,}" });
  ok(await it.execute());
  refused(await it.test(), "bad_input", "invalid");
});

test("the mend of the target's invalid policy is signed, and verifies in a fresh clone", async () => {
  const it = branch(BROKEN);
  it.project.write({ ...SOUND, "a.js": "code\n" });
  refused(await it.submit(), "bad_input", "A change that only mends it can be submitted");
  it.project.git("clean", "--force");
  it.project.write({ [POLICY]: '{"shar":true}' });
  refused(await it.submit(), "bad_input", /leaves .* invalid.*"shar"/s);
  it.project.write(SOUND);
  expect(ok(await it.submit()).warning).toContain("judged under the defaults");
  expect(ok(await it.review()).status).toBe("closed");
  expect(await inFreshClone(it.project)).toMatchObject({ outcome: "signed", signOffs: [{ source: "record" }] });
});

test("a branch from before the mend is not blamed for the policy that it still holds", async () => {
  const it = branch(BROKEN);
  it.moveMain(SOUND);
  it.project.write({ "a.js": "code\n" });
  ok(await it.submit());
  ok(await it.review());
  expect((await inFreshClone(it.project)).outcome).toBe("signed");
});

test("a key that stands twice is named, at any depth", async () => {
  const twice = (text) => {
    const it = branch();
    it.project.write({ [POLICY]: text });
    return it.submit();
  };
  refused(
    await twice('{"checks":[{"name":"a","run":"false"}],\n"checks":[]}'),
    "bad_input",
    '"checks" twice at line 2',
  );
  refused(await twice('{"checks":[{"name":"a","run":"false","run":"true"}]}'), "bad_input", '"run" twice');
  ok(await twice('{"share":false,"share":false}'));
});
