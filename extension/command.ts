// `/countersign` and its subcommands.
import { type ExtensionCommandContext, formatSkillsForPrompt, VERSION } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { COMMAND, type Host, say, SKILLS_DIR, SWITCH_ENTRY } from "./host.ts";
import { report } from "./render.ts";

/** A report is kept as a session entry, which people see and the model does not. */
const REPORT_ENTRY = "countersign-report";

interface Invocation {
  host: Host;
  ctx: ExtensionCommandContext;
  name: string;
  unitId: string;
  comment: string;
}

interface Subcommand {
  description: string;
  /** The units that it can take, if it takes one. */
  units?: "all" | "open";
  run(invocation: Invocation): Promise<string> | string;
}

async function decide({ host, ctx, name, unitId, comment }: Invocation): Promise<string> {
  if (!ctx.hasUI) throw new Error(`${name} needs your confirmation. Run it in an interactive Pi.`);
  const [title = "", ...facts] = (await host.session(ctx).propose(name, unitId)).split("\n");
  if (!(await ctx.ui.confirm(title, facts.join("\n")))) return "Nothing was recorded.";
  return host.session(ctx).decide(name, unitId, comment);
}

function switchBootstrap({ host, ctx, name }: Invocation): string {
  host.session(ctx).switchBootstrap(name === "on");
  host.pi.appendEntry(SWITCH_ENTRY, name);
  return `The bootstrap is ${name} for this session. The skills and the workflow tools stay available.`;
}

function doctor({ host, ctx }: Invocation): Promise<string> {
  const skills = ctx.getSystemPromptOptions().skills?.filter(({ filePath }) => filePath.startsWith(SKILLS_DIR)) ?? [];
  const facts = { piVersion: VERSION, tools: host.pi.getActiveTools(), skillListing: formatSkillsForPrompt(skills) };
  return host.session(ctx).doctor(facts);
}

const SUBCOMMANDS = new Map<string, Subcommand>([
  ["log", { description: "Show a unit's history and evidence", units: "all", run: (it) => board(it, it.unitId) }],
  ["approve", { description: "Approve a unit's design or code yourself", units: "open", run: decide }],
  ["reject", { description: "Reject a unit's design or code yourself", units: "open", run: decide }],
  ["abort", { description: "Give up a unit and all below it", units: "open", run: decide }],
  ["doctor", { description: "Check the set-up", run: doctor }],
  ["on", { description: "Send the bootstrap in this session", run: switchBootstrap }],
  ["off", { description: "Send no bootstrap in this session", run: switchBootstrap }],
]);

function board({ host, ctx }: Invocation, unitId?: string): Promise<string> {
  return host.session(ctx).board(unitId);
}

function run(invocation: Invocation): Promise<string> | string {
  const { name, unitId } = invocation;
  if (!name) return board(invocation);
  const subcommand = SUBCOMMANDS.get(name);
  if (!subcommand) throw new Error(`There is no /${COMMAND} ${name}. Try: ${[...SUBCOMMANDS.keys()].join(", ")}.`);
  if (subcommand.units && !unitId)
    throw new Error(`Name the unit: /${COMMAND} ${name} <unit>. /${COMMAND} lists them.`);
  return subcommand.run(invocation);
}

async function complete(host: Host, typed: string): Promise<AutocompleteItem[]> {
  const [name = "", start, ...rest] = typed.trimStart().split(/\s+/);
  if (start === undefined) {
    return [...SUBCOMMANDS]
      .filter(([own]) => own.startsWith(name.toLowerCase()) && own !== name)
      .map(([own, { description, units }]) => ({ value: units ? `${own} ` : own, label: own, description }));
  }
  const wanted = SUBCOMMANDS.get(name.toLowerCase())?.units;
  const units = (wanted && rest.length === 0 && (await host.started()?.units())) || [];
  // An id that is typed in full needs no menu, which would take the Enter key.
  if (units.some(({ id }) => id === start)) return [];
  return units
    .filter(({ id, isOpen }) => id.includes(start) && (isOpen || wanted === "all"))
    .map(({ id, status }) => ({ value: `${name} ${id}`, label: id, description: status }));
}

export function registerCommand(host: Host): void {
  host.pi.registerEntryRenderer<string>(REPORT_ENTRY, ({ data = "" }, _options, theme) => report(data, theme));
  host.pi.registerCommand(COMMAND, {
    description: "Show the units and who signed them",
    getArgumentCompletions: (typed) => complete(host, typed).catch(() => []),
    async handler(args, ctx) {
      // An id that was made in cw's shell may hold spaces, and is then quoted.
      const [, name = "", quoted, bare = "", comment = ""] =
        /^(\S*)\s*(?:"([^"]*)"|(\S*))\s*(.*)$/s.exec(args.trim()) ?? [];
      try {
        const text = await run({ host, ctx, name: name.toLowerCase(), unitId: quoted ?? bare, comment });
        if (ctx.mode === "tui") host.pi.appendEntry(REPORT_ENTRY, text);
        else say(ctx, text);
      } catch (error) {
        say(ctx, host.addon.printable((error as Error).message), "error");
      }
      await host.refreshFooter(ctx);
    },
  });
}
