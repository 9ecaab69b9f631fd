// Calls and their whole replies, as text for a snapshot.
//
//   > a call, a command or a person's answer     = the result that a program reads
//   # what happens between calls                 --- a further text, such as a dossier
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { PACKAGE_DIR } from "../../scripts/support/project.mts";
import { apiSession } from "./fixtures.ts";

const CLI = join(PACKAGE_DIR, "cli/countersign.js");
/** The id of a Pi session, or its last six digits. A file's mode is neither. */
const SESSION = /\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<!mode )[0-9a-f]{6})\b/g;

/** Numbers the values in the order of their first appearance. */
function numbering() {
  const numbers = new Map();
  return (value) => numbers.get(value) ?? numbers.set(value, numbers.size + 1).get(value);
}

/** A hash has one number however it is shortened, and its label keeps its length: `<hash3:12>`. */
function normalise(text) {
  const [hash, session, log] = [numbering(), numbering(), numbering()];
  return text
    .replaceAll(/(?<=countersign\/logs\/)[\w.-]+(?=\.log)/g, (name) => `<log${log(name)}>`)
    .replaceAll(/^\d\d-\d\d \d\d:\d\d/gm, "<time>")
    .replaceAll(/\b\d+\.\d s\b/g, "<n> s")
    .replaceAll(/(?<="durationMs":)\d+/g, "<n>")
    .replaceAll(SESSION, (id) => `<session${session(id.slice(-6))}:${id.length}>`)
    .replaceAll(/\b[0-9a-f]{10,64}\b/g, (id) => `<hash${hash(id.slice(0, 10))}:${id.length}>`);
}

/** Leaves out of a result what the text above it says already. */
function compact(details, text) {
  const { stdout, error, dossier: _, ...rest } = details;
  const isShown = (words) => words === undefined || text.includes(words);
  const isData = details.parsed && JSON.stringify(JSON.parse(stdout)) === JSON.stringify(details.data);
  return JSON.stringify({
    ...rest,
    ...(isData && isShown(stdout) && { data: "<the JSON above>" }),
    ...(!isData && !isShown(stdout) && { stdout }),
    ...(!isShown(error) && { error }),
  });
}

export function transcript(project) {
  const lines = [];
  const it = {
    note: (text) => lines.push(`# ${text}`, ""),
    show: (title, text) => lines.push(`--- ${title}`, text, ""),
    reply(call, outcome) {
      const { text, details } = outcome;
      lines.push(`> ${call}`, text, `= ${compact(details, text)}`, "");
      if (details.dossier) it.show("dossier", text.includes(details.dossier) ? "(as above)" : details.dossier);
      return outcome;
    },
    /** The same session, with its calls written down. */
    record: (session, name) => ({
      call: async (tool, args) =>
        it.reply(`${name ? `${name}: ` : ""}${tool} ${JSON.stringify(args)}`, await session.call(tool, args)),
    }),
    /** A session of the typed API. `quiet` is the same one, unrecorded. */
    api(sessionId, options) {
      const quiet = apiSession(project, sessionId, options);
      const write = (call, details) => it.reply(call, { details, text: details.ok ? details.stdout : details.error });
      return {
        ...it.record(quiet, sessionId),
        quiet,
        submit: async (args) =>
          write(`${sessionId}: submit ${JSON.stringify(args)}`, await quiet.workflow.submit({ sessionId }, args)),
        decide: async (args) => write(`decide ${JSON.stringify(args)}`, await quiet.workflow.decide(args)),
      };
    },
    /** Runs a slash command in Pi. `confirm` answers its dialog. */
    async command(pi, line, confirm = false) {
      const { events } = await pi.prompt(line, confirm);
      lines.push(`> ${line}`);
      for (const { method, title, message, notifyType } of events) {
        if (method === "confirm") lines.push("--- dialog", title, message, `> ${confirm ? "yes" : "no"}`);
        if (method === "notify") lines.push(`--- ${notifyType}`, message);
      }
      lines.push("");
    },
    /** Pi does not wait for the footer, so `words` tell the new one from the last. */
    async footer(pi, words) {
      const read = () => pi.events.findLast(({ method }) => method === "setStatus")?.statusText ?? "(none)";
      await expect.poll(read).toContain(words);
      it.show("footer", read());
    },
    cli(...words) {
      const { cwd, env } = project;
      const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...words], { cwd, env, encoding: "utf8" });
      const output = `${stdout}${stderr && `--- stderr\n${stderr}`}= exit ${status}`;
      lines.push(`> countersign ${words.join(" ")}`, output, "");
      return stdout;
    },
    /** `exact` keeps hashes, times and durations, for replies in which they do not vary. */
    matches(name, { exact = false } = {}) {
      const text = lines.join("\n").replaceAll(project.root, "<root>");
      return expect(exact ? text : normalise(text)).toMatchFileSnapshot(`replies/${name}.txt`);
    },
  };
  return it;
}
