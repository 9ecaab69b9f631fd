// Each hook of Claude Code and Codex. It runs around every edit, so it loads nothing but the addon.
// If it throws, Node exits with 1, which blocks nothing in either host.
const { readFileSync } = require("node:fs");
const { runHook } = require("../index.js");

const output = runHook(process.argv[2] ?? "", readFileSync(0, "utf8"), process.uptime(), require("./installation.js"));
if (output) console.log(output);
