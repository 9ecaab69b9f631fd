// Calls that race on one unit. Whoever wins, the replies, the ledger and the next step tell one story.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Actor, type Call, type CallResult, Workflow } from "../../api/index.js";
import { createProject } from "../support/project.mts";
import { Child } from "../support/child.mts";
import { AUTHOR, drive, ending, events, succeeded, type Place, wave } from "../support/wave.mts";
import { eventually, Random, range, Tally } from "./support.mts";
import type { Row, Run } from "./support.mts";

let kept: Workflow | undefined;

/** One failed review is the limit, so that a reject must bar the verdict that comes just after it. */
const strict = ({ cwd, env }: Place) => new Workflow({ cwd, env, engine: "builtin", maxReviewRounds: 1 });

/** Runs in a rival process. */
export function act(place: Place, actor: Actor, call: Call): Promise<CallResult> {
  return (kept ??= strict(place)).run(actor, call);
}

/** Names the story that was seen, which must be one of those allowed. */
function which(seen: object, allowed: Record<string, object>): string {
  const name = Object.keys(allowed).find((key) => JSON.stringify(allowed[key]) === JSON.stringify(seen));
  return name ?? assert.fail(`The outcome is not consistent: ${JSON.stringify(seen)}`);
}

const stepsOf = (place: Place, unitId: string): string[] =>
  events(place).flatMap(({ unit, action, verdict }) => (unit === unitId ? [verdict ?? action] : []));

async function reviewers(seed: string, rounds: number): Promise<Row> {
  using project = createProject();
  await using approver = new Child(import.meta.url);
  await using rejecter = new Child(import.meta.url);
  const place = { cwd: project.cwd, env: project.env };
  const [workflow, random, tally] = [strict(place), new Random(seed, "reviewers"), new Tally()];
  for (const round of range(rounds)) {
    const unit = wave(`r${round}`);
    await drive(workflow, unit.create, unit.design());
    succeeded(await approver.call(act, place, { sessionId: "pass" }, { ...unit.status, role: "review" }));
    const review = async (rival: Child, verdict: string): Promise<string> => {
      await random.moment(3);
      return ending(await rival.call(act, place, { sessionId: verdict }, unit.review("design", verdict)));
    };
    const [pass, fail] = await Promise.all([review(approver, "pass"), review(rejecter, "fail")]);
    const allowed = {
      "pass then reject": { pass: "ok", fail: "ok", ledger: ["pass", "fail"] },
      "reject then pass refused": { pass: "needs_person", fail: "ok", ledger: ["fail"] },
    };
    tally.add(which({ pass, fail, ledger: stepsOf(place, unit.unitId).slice(2) }, allowed));
    for (const rival of [approver, rejecter]) {
      assert.equal(succeeded(await rival.call(act, place, AUTHOR, unit.status)).status, "designing");
    }
    assert.equal(ending(await workflow.run(AUTHOR, unit.execute)), "needs_person");
  }
  return { scenario: "Two reviewers at once", size: `${rounds} rounds`, observed: String(tally) };
}

async function abortedTests(seed: string, rounds: number, by: "signal" | "lead"): Promise<Row> {
  using project = createProject();
  await using lead = new Child(import.meta.url);
  const place = { cwd: project.cwd, env: project.env };
  const [workflow, random, tally] = [strict(place), new Random(seed, by), new Tally()];
  for (const round of range(rounds)) {
    const [unit, controller, gate] = [wave(`r${round}`), new AbortController(), join(project.root, `r${round}`)];
    const command = `echo $$ > '${gate}.pid'; until [ -e '${gate}' ]; do sleep 0.005; done`;
    await drive(workflow, unit.create, unit.design(command), unit.review("design"), unit.execute);
    const running = workflow.run(AUTHOR, unit.test, { signal: controller.signal });
    await eventually(() => assert.match(readFileSync(`${gate}.pid`, "utf8"), /\n/));

    // In every other round the tests cannot end before the abort. In the rest, the two race.
    const aborting = random.moment(40).then(async () => {
      if (by === "signal") controller.abort();
      else succeeded(await lead.call(act, place, AUTHOR, unit.abort));
    });
    await (round % 2 ? random.moment(10) : aborting);
    writeFileSync(gate, "");
    const [result] = await Promise.all([running, aborting]);

    const { status } = succeeded(await lead.call(act, place, AUTHOR, unit.status));
    const seen = { test: ending(result), ledger: stepsOf(place, unit.unitId).slice(4), status };
    const [voided, counted] = {
      signal: [
        { test: "aborted", ledger: [], status: "executing" },
        { test: "ok", ledger: ["test"], status: "tested" },
      ] as const,
      lead: [
        { test: "out_of_order", ledger: ["abort"], status: "aborted" },
        { test: "ok", ledger: ["test", "abort"], status: "aborted" },
      ] as const,
    }[by];
    tally.add(which(seen, { "abort first": voided, ...(round % 2 ? { "test first": counted } : {}) }));
    assert.throws(() => process.kill(Number(readFileSync(`${gate}.pid`, "utf8")), 0), { code: "ESRCH" });
  }
  const scenario = by === "signal" ? "Signal during a test run" : "Unit aborted during its test run";
  return { scenario, size: `${rounds} rounds`, observed: String(tally) };
}

export async function races({ seed, quick }: Run): Promise<Row[]> {
  const rounds = quick ? 20 : 200;
  return [
    await reviewers(seed, rounds),
    await abortedTests(seed, rounds / 2, "lead"),
    await abortedTests(seed, rounds / 2, "signal"),
  ];
}
