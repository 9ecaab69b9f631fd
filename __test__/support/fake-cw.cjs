// What the two stand-ins for cw share. They keep the real programs' traps, and transcripts.test.ts holds them to that.
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { join } = require("node:path");

function fail(message, code = 1) {
  fs.writeSync(2, `${message}\n`);
  process.exit(code);
}

/** As cw's parser does it: a value that starts with "-" is lost unless joined by "=", and so is one like a number. */
function parseFlags(args) {
  const flags = {};
  for (const [index, arg] of args.entries()) {
    const [, name, joined] = /^--([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    const value = joined ?? (/^-./.test(args[index + 1] ?? "--") ? true : args[index + 1]);
    if (name) flags[name] = /^\d+(e\d+)?$/.test(value) || value === "" ? undefined : value;
  }
  return flags;
}

/** One file for each unit, in a directory for each project. */
function openStore(project) {
  const dir = join(process.env.HOME, ".cw", createHash("sha1").update(project).digest("hex"));
  fs.mkdirSync(dir, { recursive: true });
  const read = (name) => JSON.parse(fs.readFileSync(join(dir, name), "utf8"));
  const fileOf = (id) => `${encodeURIComponent(id)}.json`;
  const names = () => fs.readdirSync(dir).filter((name) => name.endsWith(".json"));
  return {
    dir,
    all: () => names().map(read),
    get: (id) => (names().includes(fileOf(id)) ? read(fileOf(id)) : undefined),
    save(id, unit) {
      fs.writeFileSync(join(dir, `${process.pid}.tmp`), JSON.stringify(unit));
      fs.renameSync(join(dir, `${process.pid}.tmp`), join(dir, fileOf(id)));
    },
  };
}

module.exports = { fail, openStore, parseFlags };
