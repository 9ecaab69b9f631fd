// Code that nobody asked to run gets no credentials.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withReviewer } from "../scripts/support/model.mts";
import { check, cw2 } from "./support/engines.ts";
import { apiSession, apiWave, ok, openPi, PASS, refused, scratch, wave } from "./support/fixtures.ts";
import { privateKey } from "./support/secrets.ts";
import { branch, POLICY } from "./support/submit.ts";

const lending = (...lend) => ({ [POLICY]: JSON.stringify({ lend }) });
const testCommand = "sh test/run.sh";

/** A fix of `lib.sh`, with a new test that runs `lines` first. */
function fixed(lines, onMain = {}, variables = {}) {
  const project = scratch();
  const options = { env: { ...project.env, ROOT: project.root, ...variables } };
  const it = branch(
    { "lib.sh": "value=1\n", ".gitignore": ".env\nlocal/\n*.yml\n*.cjs\n", ...onMain },
    options,
    project,
  );
  project.write({ "lib.sh": "value=2\n", "test/run.sh": `${lines}\n. ./lib.sh\ntest $value = 2\n` });
  const red = async (command = testCommand) => ok(await it.submit({ testCommand: command })).data.red;
  return { ...it, red, read: (name) => readFileSync(join(project.root, name), "utf8") };
}

test("the old code that empties the database in .env never learns where that is", async () => {
  const it = fixed("[ -f .env ] && . ./.env", { "lib.sh": 'value=1; [ "$DB" ] && : >"$DB"\n' });
  it.project.write({ ".env": `DB=${it.project.root}/db\n`, "../db": "rows\n" });
  expect([(await it.red()).outcome, it.read("db")]).toEqual(["fails", "rows\n"]);
});

test.each([
  [".env.local", { ".env": "DB=dev\n" }, { ".env.local": "DB=mine\n" }, {}],
  [".env.test", {}, { ".env.test": "DB=mine\n" }, {}],
  ["DB", {}, {}, { DB: "mine" }],
])("tests that would fall back to another database without %s are not run", async (name, tracked, loose, variables) => {
  const lines = 'for f in .env .env.local .env.test; do [ -f $f ] && . ./$f; done; : >"$ROOT/${DB:-dev}"';
  const it = fixed(lines, { ...tracked, ".gitignore": ".env.*\n" }, variables);
  it.project.write({ ...loose, "../dev": "rows\n" });
  expect(await it.red()).toMatchObject({
    outcome: "inconclusive",
    reason: expect.stringContaining(`such as ${name}`),
  });
  expect(it.read("dev")).toBe("rows\n");
});

test("a database that the project never names is no obstacle, nor are dummies in the command", async () => {
  const it = fixed("", {}, { DATABASE_URL: "postgres://localhost/other" });
  expect((await it.red(`SECRET_KEY=test DB=sqlite:///:memory: ${testCommand}`)).outcome).toBe("fails");
});

const PLACES = {
  ".env": "A=1\n",
  "api/.env.local": "A=1\n",
  "deploy.pem": privateKey(),
  "database.yml": "password: made-up\n",
  "local/cert": "made-up\n",
  "hosts.yml": "url: postgres://db/app\n",
  "setup.cjs": 'exports.dbPassword = "made-up";\n',
  "~/.cargo/credentials.toml": "made-up\n",
  "~/.config/pay/config.toml": 'api_key = "made-up"\n',
  "~/.pgpass": "db:5432:*:app:made-up\n",
  "~/.config/gh/hosts.yml": "made-up\n",
};
const VARIABLES = { API_TOKEN: "made-up", QUEUE: "https://app:made-up@queue" };
const LOOK = [
  ...Object.keys(PLACES).map((path) => `[ -f ${path} ] && has="$has ${path}"`),
  ...Object.keys(VARIABLES).map((name) => `[ "$${name}" ] && has="$has ${name}"`),
  '[ -f ~/.gitconfig ] && [ -f ~/.config/tool ] && [ -f plain.yml ] && echo "has$has" >>$ROOT/seen',
].join("\n");

function amongCredentials(onMain) {
  const it = fixed(LOOK, onMain, VARIABLES);
  for (const [path, text] of Object.entries({ ...PLACES, "~/.config/tool": "", "plain.yml": "a: 1\n" })) {
    it.project.write({ [path.replace("~", "../home")]: text });
  }
  return it;
}
const ALL = ["has", ...Object.keys(PLACES), ...Object.keys(VARIABLES)].join(" ");

test("the check has every credential, and red evidence has none but all else", async () => {
  const it = amongCredentials();
  expect((await it.red()).outcome).toBe("fails");
  expect(it.read("seen")).toBe(`${ALL}\nhas\nhas\nhas\n`);
});

test("the policy lends each of them by its path or name", async () => {
  const it = amongCredentials(lending(...Object.keys(PLACES).slice(0, -1), "~/.config/gh", "API_*", "QUEUE"));
  expect((await it.red()).outcome).toBe("fails");
  expect(it.read("seen")).toBe(`${ALL}\n`.repeat(4));
});

test("a change cannot lend to itself, and a tracked link leads to no credential", async () => {
  const it = fixed("test -f .env || test -f linked.env");
  it.project.write({ ".env": "A=1\n", "../shared": "A=1\n", ...lending(".env", "linked.env") });
  symlinkSync("../shared", join(it.project.cwd, "linked.env"));
  expect((await it.red("sh -e test/run.sh")).reason).toMatch(/no credentials, such as .*\.env/);
});

test.each([
  ["fails", "test -f .env || exit 1"],
  ["says that it skips", "test -f .env || { echo 1 skipped; exit 0; }"],
  ["skips in silence", '. ./lib.sh; [ "$API_TOKEN" ] || exit 0'],
])("a test that %s without one is inconclusive, with the remedy", async (_, lines) => {
  const it = fixed(lines, {}, { API_TOKEN: "made-up" });
  it.project.write({ ".env": "A=1\n" });
  const reason = expect.stringMatching(/no credentials, such as \.env, API_TOKEN$/);
  const remedy = expect.stringContaining('under "lend"');
  expect(await it.red()).toMatchObject({ outcome: "inconclusive", reason, remedy });
});

test.each(["PGPASSWORD=x7", "DATABASE_URL=postgres://localhost/real"])(
  "a command with %s is run once, unless that is lent",
  async (given) => {
    const [name] = given.split("=");
    for (const [onMain, runs] of [
      [{}, 1],
      [lending(name), 4],
    ]) {
      const it = fixed("echo >>$ROOT/runs", onMain);
      expect((await it.red(`${given} ${testCommand}`)).reason.includes(name)).toBe(runs === 1);
      expect(it.read("runs")).toHaveLength(runs);
    }
  },
);

test("nor does Pi's shell prefix bring one back", async () => {
  const it = fixed('echo "[$DEPLOY_TOKEN]" >>$ROOT/seen');
  it.project.write({ "../profile": "export DEPLOY_TOKEN=made-up\n" });
  const settings = { shellCommandPrefix: `. ${it.project.root}/profile` };
  const pi = await openPi(it.project, { script: withReviewer(() => PASS), settings, env: { ROOT: it.project.root } });
  ok(await pi.call("cw_submit", { summary: "Fix it", testCommand }));
  expect(it.read("seen")).toBe("[made-up]\n[]\n[]\n[]\n");
});

test("cw 2.x, which runs the commit's parent too, gets only the variables that are lent", async () => {
  for (const onMain of [undefined, lending("API_TOKEN")]) {
    const project = scratch(cw2);
    if (onMain) project.commit(onMain);
    const it = apiWave(cw2, { env: { ...project.env, API_TOKEN: "made-up" } }, project);
    ok(await it.create());
    ok(
      await it.design(
        `if [ "$API_TOKEN" ]; then touch ${project.root}/had; ${check("add")}; else echo A1 FAIL; exit 1; fi`,
      ),
    );
    await it.run("reviewDesign", "execute");
    if (onMain) ok(await it.test());
    else refused(await it.test(), "tests_failed", /"lend" in the policy: API_TOKEN/);
    expect(existsSync(join(project.root, "had"))).toBe(Boolean(onMain));
  }
});

test("nor does it run without a variable that chooses the database", async () => {
  const project = scratch(cw2);
  const it = apiWave(cw2, { env: { ...project.env, PGDATABASE: "app_test" } }, project);
  await it.run("create", "execute");
  refused(await it.test(), "unproven", /PGDATABASE.*"lend"/);
});

test("approved code, whose parent cw 2.x does not run, keeps that variable", async () => {
  const project = scratch(cw2);
  const it = apiWave(cw2, {}, project);
  await it.run("create", "reviewCode");
  const { reviewer } = it;
  const author = apiSession(project, "author", { env: { ...project.env, PGDATABASE: "app_test" } });
  ok(await wave({ project, author, reviewer, engine: cw2 }).test());
});
