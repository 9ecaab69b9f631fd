// `/countersign` and its subcommands.
import { type ExtensionCommandContext, formatSkillsForPrompt, VERSION } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { Report } from "../index.js";
import { COMMAND, type Host, REPORT_ENTRY, say, SKILLS_DIR, SWITCH_ENTRY } from "./host.ts";
import type { Invocation } from "./invocation.ts";
import { plain } from "./render.ts";
import { toolCall } from "./shell.ts";
import { TEAM_SUBCOMMANDS } from "./team.ts";

interface Subcommand {
  description: string;
  /** The units that it can take, if it takes one. */
  units?: "all" | "open";
  isUnitOptional?: boolean;
  /** Gives nothing if it has shown its answer itself. */
  run(invocation: Invocation): Promise<Report | undefined> | Report;
}

async function review({ host, ctx, rest }: Invocation): Promise<Report> {
  const { reviewBranch } = await import("./branch-review.ts");
  return reviewBranch(host, ctx, rest);
}

async function diff({ host, ctx, unitId }: Invocation): Promise<Report | undefined> {
  const shown = await host.session(ctx).diff(unitId || undefined);
  if (ctx.mode !== "tui" || shown.rows.length === 1) return shown;
  const { page } = await import("./pager.ts");
  await page(ctx, shown.rows);
}

async function decide({ host, ctx, name, unitId: typed, comment }: Invocation): Promise<Report> {
  if (!ctx.hasUI) throw new Error(`${name} needs your confirmation. Run it in an interactive Pi.`);
  const unitId = await host.session(ctx).findUnit(typed);
  const { title, facts } = await host.session(ctx).propose(name, unitId);
  if (!(await ctx.ui.confirm(title, facts))) return plain("Nothing was recorded.");
  const call = toolCall(host.pi, ctx, { signal: host.lifetime.signal, onProgress() {} });
  return host.session(ctx).decide(name, unitId, comment, call);
}

async function waive({ host, ctx, rest }: Invocation): Promise<Report> {
  if (!ctx.hasUI) throw new Error("waive needs your confirmation. Run it in an interactive Pi.");
  const question = await host.session(ctx).proposeWaiver(rest);
  if (!(await ctx.ui.confirm(question.title, question.facts))) return plain("Nothing was recorded.");
  return host.session(ctx).waive(question);
}

function switchBootstrap({ host, ctx, name }: Invocation): Report {
  host.session(ctx).switchBootstrap(name === "on");
  host.pi.appendEntry(SWITCH_ENTRY, name);
  return plain(`The bootstrap is ${name} for this session. The skills and the workflow tools stay available.`);
}

function doctor({ host, ctx }: Invocation): Promise<Report> {
  const skills = ctx.getSystemPromptOptions().skills?.filter(({ filePath }) => filePath.startsWith(SKILLS_DIR)) ?? [];
  const facts = { piVersion: VERSION, tools: host.pi.getActiveTools(), skillListing: formatSkillsForPrompt(skills) };
  return host.session(ctx).doctor(facts);
}

const SUBCOMMANDS = new Map<string, Subcommand>([
  ["review", { description: "Check and review the current branch's work", run: review }],
  ["diff", { description: "Show a change with its findings", units: "all", isUnitOptional: true, run: diff }],
  ["log", { description: "Show a unit's history and evidence", units: "all", run: (it) => board(it, it.unitId) }],
  ["approve", { description: "Approve a unit's design or code yourself", units: "open", run: decide }],
  ["reject", { description: "Reject a unit's design or code yourself", units: "open", run: decide }],
  ["waive", { description: "Let one check fail for this change: waive <check> <reason>", run: waive }],
  ["abort", { description: "Give up a unit and all below it", units: "open", run: decide }],
  ...TEAM_SUBCOMMANDS,
  ["doctor", { description: "Check the set-up", run: doctor }],
  ["on", { description: "Send the bootstrap in this session", run: switchBootstrap }],
  ["off", { description: "Send no bootstrap in this session", run: switchBootstrap }],
]);

function board({ host, ctx }: Invocation, unitId?: string): Promise<Report> {
  return host.session(ctx).board(unitId);
}

function run(invocation: Invocation): Promise<Report | undefined> | Report {
  const { name } = invocation;
  if (!name) return board(invocation);
  const subcommand = SUBCOMMANDS.get(name);
  if (!subcommand) throw new Error(`There is no /${COMMAND} ${name}. Try: ${[...SUBCOMMANDS.keys()].join(", ")}.`);
  return subcommand.run(invocation);
}

export async function complete(host: Host, typed: string): Promise<AutocompleteItem[]> {
  const [name = "", start, ...rest] = typed.trimStart().split(/\s+/);
  if (start === undefined) {
    return [...SUBCOMMANDS]
      .filter(([own]) => own.startsWith(name.toLowerCase()) && own !== name)
      .map(([own, { description, units }]) => ({ value: units ? `${own} ` : own, label: own, description }));
  }
  const { units: wanted, isUnitOptional } = SUBCOMMANDS.get(name.toLowerCase()) ?? {};
  if (isUnitOptional && !start) return [];
  const units = (wanted && rest.length === 0 && (await host.started()?.units())) || [];
  // An id that is typed in full needs no menu, which would take the Enter key.
  if (units.some(({ id }) => id === start)) return [];
  return units
    .filter(({ id, isOpen }) => id.includes(start) && (isOpen || wanted === "all"))
    .map(({ id, status }) => ({
      value: `${name} ${id.includes(" ") ? `"${id}"` : id}`,
      label: id,
      description: status,
    }));
}

export async function handle(host: Host, args: string, ctx: ExtensionCommandContext): Promise<void> {
  // An id that was made in cw's shell may hold spaces, and is then quoted.
  const [, name = "", quoted, bare = "", comment = ""] =
    /^(\S*)\s*(?:"([^"]*)"|(\S*))\s*(.*)$/s.exec(args.trim()) ?? [];
  try {
    const rest = args.trim().slice(name.length).trim();
    const shown = await run({ host, ctx, name: name.toLowerCase(), unitId: quoted ?? bare, comment, rest });
    if (shown && ctx.mode === "tui") host.pi.appendEntry(REPORT_ENTRY, shown.rows);
    else if (shown) say(ctx, shown.text);
  } catch (error) {
    // The context of a session that has ended throws.
    if (host.lifetime.signal.aborted) return;
    say(ctx, host.addon.printable((error as Error).message), "error");
  }
  void host.watch(ctx, (session, signal) => session.look(signal));
  await host.refreshFooter(ctx);
}
