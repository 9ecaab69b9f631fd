// Right arguments with random parts replaced, into every export. It may throw or refuse, but the process lives.
import assert from "node:assert/strict";
import api from "../../api/index.js";
import { createProject, installCw } from "../support/project.mts";
import { AUTHOR, drive, events, open, REVIEWER, wave } from "../support/wave.mts";
import { count, Random, range, Tally } from "./support.mts";
import type { Row, Run } from "./support.mts";

/** No slash and no dot, so that no text names a place outside the scratch project. */
const PIECES = [
  "\0",
  "\ud800",
  "\udfff",
  "\ufeff",
  "\u202e",
  "\x1b[2J",
  "\r\n",
  "😀",
  "加",
  " ",
  "-",
  ":",
  '"',
  "{",
  "a",
];

/** Each export must answer, and throw, in this share of its calls. Arguments that work only by luck stay below it. */
const LEAST_SHARE = 0.02;

function refuse(): never {
  throw new Error("A caller's own error");
}

function revoked(): object {
  const { proxy, revoke } = Proxy.revocable([], {});
  revoke();
  return proxy;
}

function cyclic(): unknown[] {
  const list: unknown[] = [];
  list.push(list);
  return list;
}

const text = (random: Random): string =>
  range(random.below(6))
    .map(() => random.pick(PIECES))
    .join("")
    .repeat(random.pick([1, 1, 1, 300]));

const oddity = (random: Random): unknown =>
  random.pick<() => unknown>([
    () => random.pick([undefined, null, true, false, 1n, Symbol("odd")]),
    () => random.pick([0, -0, -1, 0.5, 5e-324, 2 ** 32, 1e308, NaN, Infinity]),
    () => random.pick([{}, [], Object.create(null), new Date(NaN), new Map(), new Uint8Array(3), Promise.resolve()]),
    () => random.pick([refuse, () => {}, api.Workflow, api.Workflow.prototype, AbortSignal.abort()]),
    () => random.pick([revoked(), cyclic(), Object.assign([], { length: 2 ** 32 - 1 })]),
    () => new Proxy({}, { get: refuse, has: refuse, ownKeys: refuse, getPrototypeOf: refuse }),
    () => ({ aborted: false, addEventListener: random.pick([refuse, () => {}]), removeEventListener: refuse }),
    () => ({ [text(random)]: text(random) }),
    () => text(random),
  ])();

function spoil(random: Random, value: unknown): unknown {
  const chance = random.below(24);
  if (chance === 0) return oddity(random);
  if (typeof value === "string") return chance > 2 ? value : value.slice(0, random.pick([0, Infinity])) + text(random);
  if (typeof value === "function") return chance > 5 ? value : refuse;
  if (Array.isArray(value)) return value.map((item) => spoil(random, item));
  if (value?.constructor !== Object) return value;
  const spoilt = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, spoil(random, item)]));
  return chance > 1 ? spoilt : Object.defineProperty(spoilt, random.pick(Object.keys(spoilt)), { get: refuse });
}

/** Spoils the texts within a call's input too, but never a test command: that one is run. */
function spoilInput(random: Random, call: api.Call): api.Call {
  const replace = (key: string, value: unknown) =>
    typeof value === "string" && key !== "testCommand" && random.below(6) === 0 ? text(random) : value;
  return { ...call, input: call.input && JSON.stringify(JSON.parse(call.input), replace) };
}

export async function values({ seed, quick }: Run): Promise<Row[]> {
  const rounds = quick ? 200 : 2000;
  using project = createProject();
  installCw(project, "1.6.4", `echo '{"ok":true}'`);
  project.commit({ "SKILL.md": "---\nname: a\n---\nThe skill.\n" });
  // An option that is spoilt into nothing falls back on the process's own.
  process.chdir(project.cwd);
  Object.assign(process.env, project.env);
  const [workflow, tally] = [open(project), new Tally()];
  const methods = Object.getOwnPropertyNames(api.Workflow.prototype).filter((name) => name !== "constructor");
  const endsByExport = new Map([...Object.keys(api), ...methods].map((name) => [name, new Tally()]));

  for (const round of range(rounds)) {
    const [random, unit] = [new Random(seed, round), wave(`r${Math.floor(round / 4)}`)];
    if (round % 4 === 0) {
      // A new change to submit, since code that a person has rejected stays rejected.
      project.commit({ "work.txt": `${round}\n` });
      await drive(workflow, unit.create, unit.design(), unit.review("design"), unit.execute);
    }
    const steps = [unit.create, unit.design(), unit.test, unit.test, unit.review("exec"), unit.execute, unit.status];
    const call = spoilInput(random, random.pick(steps));
    const actor = { ...REVIEWER, model: "a", ancestors: ["b"], history: [{ tool: "read", action: "c" }] };
    const [tools, { signal }] = [["read", "subagent", "todo"], new AbortController()];
    const options = { cwd: ".", env: { PATH: project.bin }, timeoutSeconds: 60, failOnStderr: false };
    const messages = [
      { role: "system", content: "a" },
      { role: "user", content: [{ type: "text", text: "b" }] },
    ];
    // A reject or an abort bars most later steps, so those come in a unit's last round.
    const decision = {
      decision: round % 4 < 3 ? "approve" : random.pick(["reject", "abort"]),
      unitId: unit.unitId,
      comment: "a",
    };
    const rightArguments: Record<string, unknown[]> = {
      buildBootstrap: [{ tools, skillFile: "SKILL.md" }],
      injectBootstrap: [messages, "a"],
      resolveCw: [{ ...options, signal }],
      roleActions: [call.role],
      runCw: [call, { ...options, signal }],
      toolMapping: [tools],
      verify: [{ cwd: ".", env: options.env, base: "main", head: "HEAD", timeoutSeconds: 60, signal }],
      Workflow: [{ ...options, engine: "builtin", maxReviewRounds: 5 }],
      run: [call.role === "review" ? actor : AUTHOR, call, { signal, onProgress() {} }],
      submit: [AUTHOR, { summary: "a", base: "HEAD~1", commitHash: "HEAD" }, { signal, onProgress() {} }],
      decide: [decision, { signal }],
    };

    for (const [name, ends] of endsByExport) {
      const args = (rightArguments[name] ?? assert.fail(`${name} is not covered.`)).map((arg) => spoil(random, arg));
      const target = Reflect.get(methods.includes(name) ? workflow : api, name);
      const receiver = random.below(24) === 0 ? oddity(random) : workflow;
      let end: string;
      try {
        const result = await (name === "Workflow" ? Reflect.construct(target, args) : target.apply(receiver, args));
        end = result.ok === false ? "refused" : "answered";
      } catch (error) {
        // The bindings turn a panic into an error, which must not pass for misuse.
        assert.ok(error instanceof Error && !/internal error|panic/i.test(error.message), `${name}: ${String(error)}`);
        end = "thrown";
      }
      tally.add(end);
      ends.add(end);
    }
  }

  for (const [name, ends] of endsByExport) {
    const rarest = Math.min(ends.get("answered") ?? 0, ends.get("thrown") ?? 0);
    assert.ok(rarest >= rounds * LEAST_SHARE, `${name} is hardly tried: ${String(ends)}. Mend its right arguments.`);
  }
  await drive(open(project), wave("last").create);
  return [
    {
      scenario: "Random values",
      size: `${count(rounds)} calls of each of ${endsByExport.size} exports`,
      observed: `${String(tally)}; no crash; the ledger's ${count(events(project).length)} events are sound`,
    },
  ];
}
