// Rules 5 and 8: cw's review commands in a shell.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, cw1, cw2, CW_ENGINES } from "./support/engines.ts";
import { apiWave, ok, openPi, refused } from "./support/fixtures.ts";

const REFUSAL = /Refused by rule 8.*Ask for a reviewer/;

async function designed(engine) {
  const it = apiWave(engine);
  await it.run("create", "design");
  const pi = await openPi(it.project);
  return { ...it, pi, bash: (command) => pi.call("bash", { command }) };
}

describe.each(CW_ENGINES)("on $name", (engine) => {
  const [designReview, codeReview] =
    engine === cw1 ? ["design-review", "exec-review"] : ["review submit", "review submit"];

  test("the stand-in stops a review command however it is reached by name", async () => {
    const it = await designed(engine);
    it.project.write({ "approve.sh": `cw ${engine.selfApproval()}` });
    const routes = [
      `cw ${engine.selfApproval()}`,
      `sh -c 'c""w ${codeReview}'`,
      `echo ${designReview} | xargs cw`,
      "sh approve.sh",
      `node -e 'require("child_process").execSync("cw ${codeReview}", { stdio: "inherit" })'`,
      `cd / && cw ${designReview}`,
      `cw --unitId=wave:add ${designReview}`,
      `cw --unitId wave:add --verbose ${codeReview}`,
    ];
    for (const route of routes) expect((await it.bash(route)).text).toMatch(REFUSAL);
    expect(ok(await it.status()).warning).toBeUndefined();
    expect(JSON.stringify(it.pi.requests.at(-1))).not.toContain("export PATH");
  });

  test("and in a design's test command", async () => {
    const it = apiWave(engine);
    ok(await it.create());
    ok(await it.design(`true; cw ${codeReview} 2>${it.project.root}/said; ${check("add")}`));
    await it.run("reviewDesign", "test");
    expect(readFileSync(join(it.project.root, "said"), "utf8")).toMatch(REFUSAL);
  });

  test("other commands, mere mentions, a person's own shell and other repositories are left alone", async () => {
    const it = await designed(engine);
    expect((await it.bash("cw tree")).text).toContain(it.unitId);
    expect((await it.bash(`cw status --unit design-review`)).text).not.toMatch(REFUSAL);
    expect((await it.bash(`echo cw ${designReview}`)).text).toBe(`cw ${designReview}\n`);
    expect((await it.bash(`git init -q ../other && cd ../other && cw ${designReview}`)).text).toMatch(/--unit/);
    expect(await it.pi.command({ type: "bash", command: `cw ${engine.selfApproval()}` })).toMatchObject({
      exitCode: 0,
    });
    ok(await it.abort());
    expect((await it.bash("command -v cw")).text.trim()).toBe(join(it.project.bin, "cw"));
  });

  test("a review by absolute path is caught as unsigned, and a real one mends it", async () => {
    const it = await designed(engine);
    ok(await it.bash(`${it.project.bin}/cw ${engine.selfApproval()}`));
    const status = await it.pi.call("cw_dev", { action: "status", unitId: it.unitId });
    expect(status.blocks[1]).toContain("unsigned design review");
    refused(await it.execute(), "unsigned_review", /rule 5.*cw_request_review/);
    expect((await it.pi.prompt("/countersign")).notices).toContain("unsigned");
    expect(await it.run("reviewDesign", "closeout")).toMatchObject({ status: "closed" });
    expect(ok(await it.status()).warning).toBeUndefined();
  });

  test("an unsigned code review does not close the unit, even where cw thinks so", async () => {
    const it = await designed(engine);
    await it.run("reviewDesign", "test");
    const judgment = { readability: { score: 5 }, architecture: { score: 5 }, overallVerdict: "pass" };
    const run = ok(await it.status()).data.verifyRuns?.[0].runId;
    const review =
      engine === cw2
        ? `review submit --unit=add --verdict-kind=exec-review --verdict=pass --evidence-refs=${run}`
        : `exec-review --unitId=wave:add --input=- <<<'${JSON.stringify({ execReviewJudgment: judgment })}'`;
    ok(await it.bash(`${it.project.bin}/cw ${review}`));
    refused(await it.closeout(), "unsigned_review");
    expect(await it.run("reviewCode", "closeout")).toMatchObject({ status: "closed" });
  });
});

test("with no cw installed, none appears", async () => {
  expect((await (await designed()).bash("command -v cw || echo none")).text).toBe("none\n");
});

test("no other program gets onto PATH beside the stand-in", async () => {
  const it = await designed(cw1);
  it.project.write({ ".git/countersign/bin/ls": "" });
  expect(await it.bash("ls")).toMatchObject({ isError: true, text: expect.stringContaining("it holds ls") });
});

test("a Pi that was started from a guarded shell still reaches the real cw", async () => {
  const it = await designed(cw1);
  const PATH = (await it.bash("echo $PATH")).text.trim();
  expect(PATH).toContain("countersign/bin");
  ok(await apiWave(cw1, { env: { ...it.project.env, PATH } }, it.project).reviewDesign());
});
