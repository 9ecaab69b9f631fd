#!/usr/bin/env node
// A stand-in for cw 2.0.2, with the e2e-sh runner only.
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { fail, openStore, parseFlags } = require("./fake-cw.cjs");

const args = process.argv.slice(2);
const flags = parseFlags(args);
const project = process.env.CW_PROJECT_DIR ?? process.cwd();
const store = openStore(project);
const git = (...rest) => spawnSync("git", rest, { cwd: project });
const need = (name) => (typeof flags[name] === "string" ? flags[name] : fail(`missing --${name}`));
const load = (id, code) => store.get(id) ?? fail(`unit "${id}" 不存在（当前账本无此 UnitCreated）`, code);
const childrenOf = ({ unitId }) => store.all().filter((unit) => unit.parentId === unitId);

/** Only what came after the newest spec counts, in any order, and no fail undoes a pass. */
function statusOf(unit) {
  const since = (list) => list.filter(({ spec }) => spec === unit.specs.length);
  const passed = (kind) => since(unit.verdicts).some((it) => it.verdictKind === kind && it.verdict === "pass");
  if (!passed("spec-review")) return "created";
  if (!since(unit.verifyRuns).some(({ result }) => result === "pass")) return "spec-frozen";
  return passed("exec-review") && childrenOf(unit).every((child) => statusOf(child) === "closed")
    ? "closed"
    : "verified";
}

function append(unit, list, entry) {
  const fresh = store.get(unit.unitId);
  fresh[list].push({ ...entry, spec: unit.specs.length });
  store.save(unit.unitId, fresh);
  return `recorded for unit "${unit.unitId}"`;
}

function submitSpec(unit) {
  if (statusOf(unit) === "closed") fail("closed is final");
  let spec;
  try {
    spec = JSON.parse(fs.readFileSync(need("file"), "utf8"));
  } catch (error) {
    fail(error.message);
  }
  if (!spec.acceptance?.length || !spec.contracts || !spec.split) fail("the spec is incomplete");
  if (!spec.split.every(({ unitId }) => store.get(unitId)?.parentId === unit.unitId)) fail("create the children first");
  return append(unit, "specs", spec);
}

function submitBuild(unit) {
  const [commit, runId] = [need("commit"), need("run-id")];
  if (!/^[0-9a-f]{6,40}$/.test(commit) || git("cat-file", "-e", `${commit}^{commit}`).status !== 0) fail("bad commit");
  if (unit.evidences.some((known) => known.runId === runId)) return "already recorded";
  return append(unit, "evidences", { runId, commit });
}

/** In a clone, and in a process group of its own. */
async function accept(commit, { id, command }, log) {
  const clone = fs.mkdtempSync(join(tmpdir(), "cw-verify-checkout-"));
  git("clone", project, clone);
  git("-C", clone, "checkout", commit);
  const output = fs.openSync(log, "w");
  const [code] = await once(
    spawn("sh", ["-c", command], { cwd: clone, detached: true, stdio: ["ignore", output, output] }),
    "exit",
  );
  fs.rmSync(clone, { recursive: true });
  return code === 0 && fs.readFileSync(log, "utf8").includes(`${id} PASS`);
}

const view = (unit) => ({ ...unit, status: statusOf(unit) });
const lines = (units) =>
  units.map((unit) => `${unit.parentId ? "  " : ""}${unit.unitId} (${statusOf(unit)})`).join("\n");
const chosen = () => (flags.unit ? [load(need("unit"))] : store.all());

const commands = {
  "--version": () => "2.0.2",
  "--help": () => "Commands: create, evidence submit, review submit, verify",
  create() {
    const [unitId, briefRef, parentId = null] = [need("id"), need("brief"), flags.parent];
    if (!/^[a-z][a-z0-9-]*$/.test(unitId) || store.get(unitId)) fail(`the id "${unitId}" is illegal or taken`);
    if (!fs.existsSync(briefRef) || (parentId && load(parentId).parentId)) fail("bad brief or parent");
    store.save(unitId, { unitId, parentId, briefRef, specs: [], verdicts: [], evidences: [], verifyRuns: [] });
    return `unit "${unitId}" created`;
  },
  evidence: () => (flags.kind === "spec" ? submitSpec : submitBuild)(load(need("unit"))),
  review() {
    const [unit, verdictKind] = [load(need("unit")), need("verdict-kind")];
    const isKnown = [...unit.evidences, ...unit.verifyRuns].some(({ runId }) => runId === flags["evidence-refs"]);
    if (verdictKind === "spec-review" ? flags.role !== "reviewer" : !isKnown) fail("needs --role or --evidence-refs");
    return append(unit, "verdicts", { verdictKind, verdict: need("verdict"), comment: flags.comment });
  },
  async verify() {
    const unit = load(need("unit"), 2);
    const [spec, build] = [unit.specs.at(-1), unit.evidences.at(-1)];
    if (!spec || !build) fail("nothing to verify", 2);
    const dir = fs.mkdtempSync(join(store.dir, "evidence-"));
    let [result, why] = ["pass", ""];
    const hasRedPhase = !process.argv.includes("--no-red-phase") && git("rev-parse", `${build.commit}^`).status === 0;
    for (const item of spec.acceptance) {
      if (!(await accept(build.commit, item, join(dir, `${item.id}.stdout`)))) result = "fail";
      // It must fail on the commit's parent. The real one says "tells nothing apart" in these words.
      else if (hasRedPhase && (await accept(`${build.commit}^`, item, join(dir, "red"))))
        [result, why] = ["fail", " 无区分力"];
    }
    const runId = `verify-${unit.verifyRuns.length}`;
    append(unit, "verifyRuns", { runId, result });
    process.exitCode = result === "pass" ? 0 : 1;
    return `verify unit "${unit.unitId}" result=${result}${why}\nrunId=${runId}\nreport: ${join(dir, "report.json")}`;
  },
  status: () => (!flags.json ? lines(chosen()) : flags.unit ? view(chosen()[0]) : { units: store.all().map(view) }),
  report: () => (flags.root && flags.unit ? fail("give one of --unit and --root") : lines(chosen())),
  tree: () => lines(store.all()),
  frontier() {
    const specReady = store.all().flatMap((unit) => (unit.specs.length === 0 ? [unit.unitId] : []));
    return flags.json ? { specReady } : specReady.join("\n");
  },
};

void (async () => {
  const answer = await (commands[args[0]] ?? (() => fail(`unknown command: ${args[0]}`)))();
  const text = Buffer.from(`${typeof answer === "string" ? answer : JSON.stringify(answer, null, 2)}\n`);
  // The real one exits before a pipe has drained.
  process.stdout.write(fs.fstatSync(1).isFile() ? text : text.subarray(0, 65_536));
})();
