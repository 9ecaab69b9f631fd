// The promise as a property: wherever a user keeps a secret, signing a change in a real Pi lets it out nowhere.
import { globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../api/index.js";
import { Random } from "../scripts/stress/support.mts";
import { isReview, order, resultsOf, withReviewer } from "../scripts/support/model.mts";
import { openPi, PASS } from "./support/fixtures.ts";
import { gitObjects, privateKey } from "./support/secrets.ts";
import { blocker, branch, POLICY } from "./support/submit.ts";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/** The ways in which people save a file. */
const SAVED = [
  (text) => text,
  (text) => text.replaceAll("\n", "\r\n"),
  (text) => `\ufeff\n\n${text}`,
  (text) => text.trimEnd(),
];

/** Each plants `secret`, and gives a line with which a careless test prints it. */
function places({ project, random, env, own }) {
  const pick = (...items) => random.pick(items);
  const file = (path, text) => (project.write({ [path]: pick(...SAVED)(text) }), `cat ${path}`);
  const name = () => pick("API_TOKEN", "DB_PASSWORD", "STRIPE_KEY", "JWT_SECRET");
  const dotenv = (secret) => `PORT=80\n${pick("", "export ")}${name()}=${pick(secret, `"${secret}"`, `'${secret}'`)}\n`;
  return {
    "a variable": (secret) => ((env.SERVICE_TOKEN = secret), 'echo "using $SERVICE_TOKEN"'),
    "a URL in a variable": (secret) => ((env.DATABASE_URL = `postgres://app:${secret}@db/app`), "env | tr : ' '"),
    "a loose .env": (secret) => file(pick(".env", ".env.local", "new/api/.env", "prod.env"), dotenv(secret)),
    "an ignored .env": (secret) => `${file("ignored/.env", dotenv(secret))} | cut -d= -f2`,
    "a key file": (secret) => file(pick("id_rsa", "deploy.pem", "keys/ci"), privateKey(secret.repeat(3))),
    "a service account": (secret) =>
      file("account.json", JSON.stringify({ private_key: privateKey(secret.repeat(3)) })),
    "an ignored file of settings": (secret) => file("database.yml", `user: app\npassword: ${secret}\n`),
    "a package manager's token": (secret) => file(".npmrc", `//registry.example/:_authToken=${secret}\n`),
    ".netrc": (secret) => file(".netrc", `machine example login me password ${secret}\n`),
    "an overlooked edit"(secret) {
      project.git("update-index", pick("--skip-worktree", "--assume-unchanged"), "config.json");
      return file("config.json", JSON.stringify({ dbPassword: secret }));
    },
    "the test command": (secret) => ((own.command = `${pick("", "env ")}PGPASSWORD=${secret} `), 'echo "$PGPASSWORD"'),
    "the shell's prefix"(secret) {
      project.write({ profile: `export DEPLOY_TOKEN=${secret}\n` }, project.root);
      own.prefix = `. ${project.root}/profile`;
      return 'echo "$DEPLOY_TOKEN"';
    },
    "the user's words": (secret) => ((own.words = `It fails on redis://:${secret}@cache`), "true"),
  };
}

const under = (dir) =>
  globSync("**", { cwd: dir })
    .map((path) => join(dir, path))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");

test.each([1, 2, 3, 4])("no planted secret leaves, with seed %i", async (seed) => {
  const random = new Random(String(seed), "leaks");
  const { project } = branch({
    [POLICY]: '{"share":true}',
    ".gitignore": "ignored/\ndatabase.yml\n",
    "config.json": "{}\n",
    "lib.sh": "value=1\n",
  });
  const [env, own, secrets] = [{}, {}, new Map()];
  const prints = Object.entries(places({ project, random, env, own })).map(([place, plant]) => {
    secrets.set(place, Array.from({ length: 14 + random.below(16) }, () => LETTERS[random.below(62)]).join(""));
    return `${plant(secrets.get(place))}; echo`;
  });
  project.write({ "test/run.sh": `${prints.join("\n")}\n. ./lib.sh\ntest $value -gt 1\n` });

  const verdicts = [blocker("Not yet"), PASS];
  const looks = [
    { name: "grep", args: { pattern: "." } },
    { name: "read", args: { path: ".env" } },
  ];
  const judging = withReviewer(() => verdicts.shift());
  const script = (request) => (isReview(request) && resultsOf(request).length === 0 ? looks : judging(request));
  const pi = await openPi(project, { script, env, settings: { shellCommandPrefix: own.prefix } });
  const args = { summary: own.words, testCommand: `${own.command}sh test/run.sh` };
  const replies = [];
  // A red run, a reject, and a pass on the increment.
  for (const value of [0, 2, 3]) {
    project.write({ "lib.sh": `value=${value}\n` });
    const { events } = await pi.prompt(`${own.words}\n${order({ name: "cw_submit", args })}`);
    replies.push(...events.flatMap(({ result, partialResult }) => result ?? partialResult ?? []));
  }
  const { data } = replies.at(-1).details;
  expect([data.signed, data.red.outcome]).toEqual([true, "inconclusive"]);
  project.git("add", "lib.sh", ...data.files, ".countersign");
  project.git("commit", "-m", "Fix it");
  const verified = await verify({ cwd: project.cwd, env: project.env });
  expect(verified.ok).toBe(true);

  const exits = {
    "the reviewer's requests": JSON.stringify(pi.requests.filter(isReview)),
    "the replies and the progress": JSON.stringify(replies),
    "git's objects, the record among them": gitObjects(project),
    "the ledger, the logs and the transcripts": under(join(project.cwd, ".git/countersign")),
    "the summary": JSON.stringify(verified),
  };
  // The planting has worked: the log holds every line that the test printed.
  expect(readFileSync(data.checks[0].log, "utf8").match(/\*\*\*/g).length).toBeGreaterThanOrEqual(secrets.size - 1);
  const leaks = Object.entries(exits).flatMap(([exit, text]) =>
    [...secrets].filter(([, secret]) => text.includes(secret.slice(0, 10))).map(([place]) => `${place}: in ${exit}`),
  );
  expect(leaks).toEqual([]);
});
