// Checks the package in a compiled Pi: one `cw_submit`, with a scripted model as the author and as the reviewer.
// Usage: node scripts/smoke-pi.mts <Pi's executable>
//
// To compile one, run the `bun build --compile` of Pi's build:binary script in its installed folder, with dist/**/*.js
// for the two workers. Copy its package.json and its theme, assets and export-html folders beside the result.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { isReview, withReviewer } from "./support/model.mts";
import { startPi } from "./support/pi.mts";
import { createProject } from "./support/project.mts";

const executable = resolve(process.argv[2] ?? assert.fail("Usage: node scripts/smoke-pi.mts <Pi's executable>"));

using project = createProject();
project.write({
  "two.cjs": "module.exports = 2;\n",
  "two.test.cjs": 'require("node:assert").equal(require("./two.cjs"), 2);\n',
});
await using pi = await startPi(project, { executable, script: withReviewer(() => ({ verdict: "pass" })) });

const { details, text } = await pi.call("cw_submit", { summary: "Add two", testCommand: "node two.test.cjs" });
assert.ok(details.ok && details.data.signed, text);
assert.match(JSON.stringify(pi.requests.find(isReview)), /\+module\.exports = 2;/);
console.log(`ok  ${executable}\n${text}`);
