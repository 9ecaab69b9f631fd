// Where this package and the user's settings are.
const { homedir } = require("node:os");
const { join, resolve } = require("node:path");

// A reviewer starts in another directory.
if (process.env.PI_CODING_AGENT_DIR)
  process.env.PI_CODING_AGENT_DIR = resolve(process.env.PI_CODING_AGENT_DIR.replace(/^~(?=$|[/\\])/, homedir()));

/** @type {import("../index.js").Installation} */
module.exports = {
  agentDir: process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent"),
  node: process.execPath,
  cli: join(__dirname, "countersign.js"),
};
