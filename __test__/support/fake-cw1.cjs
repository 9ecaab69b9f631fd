#!/usr/bin/env node
// A stand-in for cw 1.6.4, with waves and slices.
const { spawnSync } = require("node:child_process");
const { existsSync, readFileSync } = require("node:fs");
const { fail, openStore, parseFlags } = require("./fake-cw.cjs");

const [action, ...args] = process.argv.slice(2);
const flags = parseFlags(args);
const git = (...rest) => spawnSync("git", rest, { encoding: "utf8" });
const print = (value) => console.log(typeof value === "string" ? value : JSON.stringify(value, null, 2));
const need = (name) => (typeof flags[name] === "string" ? flags[name] : fail(`${action} needs --${name}`));

if (action === "--version" || action === "--help") {
  print(action === "--help" ? "cw <action>: create, design, design-review, execute" : "cw 1.6.4");
  process.exit();
}
const KNOWN_FLAGS = ["unitId", "input", "workspace", "slug", "objective", "reason", "root", "full", "scope"];
for (const name of Object.keys(flags)) {
  if (!KNOWN_FLAGS.includes(name) && !(name === "commitHash" && action === "execute")) fail(`unknown flag --${name}`);
}

const [commonDir, root] = git(
  "rev-parse",
  "--path-format=absolute",
  "--git-common-dir",
  "--show-toplevel",
).stdout.split("\n");
const store = openStore(commonDir || process.cwd());
const load = (id) => store.get(id) ?? fail(`unit not found: ${id}`);
const childrenOf = ({ id }) => store.all().filter((unit) => unit.parentUnitId === id);
const isOpen = ({ status }) => status !== "closed" && status !== "aborted";

function create(scope, slug, objective, parentUnitId) {
  const id = `${scope}:${slug}`;
  const statusHistory = [{ action: "create", to: "created" }];
  store.save(id, { id, scope, slug, objective, parentUnitId, status: "created", statusHistory, plan: { split: [] } });
  return id;
}

function readInput(required, optional = []) {
  let input;
  try {
    input = JSON.parse(readFileSync(flags.input === "-" ? 0 : need("input"), "utf8"));
  } catch (error) {
    fail(error.message, error.code === "EISDIR" ? 2 : 1);
  }
  for (const key of required) if (input?.[key] === undefined) fail(`input.${key}: Expected required property`);
  for (const key in input) if (![...required, ...optional].includes(key)) fail(`input.${key}: Unexpected property`);
  return input;
}

const EARLY = ["created", "designing", "design-reviewed"];
const LATE = ["executing", "tested", "exec-reviewed", "retrospected"];

/** For each action: the statuses that allow it, the status after it, and its work, which may give a gate's complaint. */
const steps = (unit, isWave = unit.scope === "wave") => ({
  design: [
    EARLY,
    "designing",
    () => {
      const keys = isWave ? ["testCases", "tasks", "files", "contracts", "testCommand"] : ["split"];
      unit.plan = {
        split: [],
        ...readInput(keys, ["techChoices", "interfaces", "dataModels", "errorSpecs", "decisions"]),
      };
    },
  ],
  "design-review": [
    EARLY.slice(1),
    "design-reviewed",
    () => {
      const { risks, layerSpecific } = readInput(["designReviewJudgment"]).designReviewJudgment;
      return risks.length > 0 && layerSpecific ? undefined : "design-review-risks-present";
    },
  ],
  execute: [
    ["design-reviewed"],
    "executing",
    () => {
      if (isWave && git("cat-file", "-e", `${need("commitHash")}^{commit}`).status !== 0) fail("commit-exists");
      unit.executeResult = { commitHash: flags.commitHash };
      for (const { slug, description } of unit.plan.split)
        create("wave", `${unit.slug}::${slug}`, description, unit.id);
    },
  ],
  test: [
    isWave ? ["executing"] : [],
    "tested",
    () => {
      const { tradeoffCostRealized } = readInput(["testJudgment"]).testJudgment;
      const run = spawnSync(unit.plan.testCommand, { cwd: root, shell: true, encoding: "utf8" });
      if (run.status !== 0 || !/\d+ passed/.test(run.stdout)) return "tests-all-pass";
      return tradeoffCostRealized?.length === 0 ? "test-references-design-review" : undefined;
    },
  ],
  "exec-review": [["tested"], "exec-reviewed", () => void readInput(["execReviewJudgment"])],
  retrospect: [
    [isWave ? "exec-reviewed" : "executing"],
    "retrospected",
    () => {
      readInput(["retrospectData"]);
      return childrenOf(unit).some(isOpen) ? "all-waves-closed" : undefined;
    },
  ],
  closeout: [
    ["retrospected"],
    "closed",
    () => {
      const { artifacts = [] } = readInput([], ["summary", "artifacts"]);
      return artifacts.every(({ ref }) => existsSync(ref)) ? undefined : "artifacts-drift-check";
    },
  ],
  replan: [
    ["design-reviewed", ...LATE],
    unit.status,
    () => {
      unit.plan.testCommand = readInput(["abandonedIds", "note"], ["testCommand"]).testCommand ?? unit.plan.testCommand;
    },
  ],
  abort: [
    [...EARLY, ...LATE],
    "aborted",
    () => {
      for (const child of childrenOf(unit).filter(isOpen)) store.save(child.id, { ...child, status: "aborted" });
    },
  ],
});

function write() {
  const unit = load(need("unitId"));
  const [allowed, to, work] = steps(unit)[action] ?? fail(`unknown action "${action}"`);
  if (!allowed.includes(unit.status)) fail(`action "${action}" not allowed from status "${unit.status}"`);
  const error = work();
  unit.statusHistory.push(error ? { action, to: unit.status } : { action, from: unit.status, to });
  if (!error) unit.status = to;
  store.save(unit.id, unit);
  return { unitId: unit.id, status: unit.status, ok: !error, error: error && `${action} gate failed: ${error}` };
}

const line = ({ id, status, objective }) => `${id} [${status}] ${objective}`;
const family = (unit) => [unit, ...childrenOf(unit)];
const others = {
  create() {
    if (args.length === 0) return "Choose a layer.";
    const known = store.get(`${args[0]}:${need("slug")}`);
    if (known && known.status !== "created")
      return { unitId: known.id, status: known.status, ok: true, idempotent: true };
    return { unitId: create(args[0], flags.slug, need("objective")), status: "created", ok: true };
  },
  status() {
    const unit = load(need("unitId"));
    return flags.full || unit.status === "created" ? unit : `(cut; use --full)\n${JSON.stringify(unit)}`;
  },
  handoff: () => `# Handoff: ${line(load(need("unitId")))}`,
  list: () => store.all().map(line).join("\n") || "(no units)",
  frontier() {
    const open = family(load(need("root"))).filter(isOpen);
    return { rootUnitId: flags.root, nodes: open.map(({ id, status }) => ({ unitId: id, status })) };
  },
  tree() {
    const unit = flags.unitId ? store.get(flags.unitId) : store.all()[0];
    if (unit) return family(unit).map(line).join("\n  ");
    return flags.unitId ? `(unit not found: ${flags.unitId})` : "(no units in store)";
  },
};
print((others[action] ?? write)());
