// The subcommands that `/countersign` shares with the `countersign` command.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { CommandLine, CommandResult, Report } from "../index.js";
import { PACKAGE_DIR, trustedDirs } from "./host.ts";
import type { Invocation } from "./invocation.ts";

type Request = Pick<CommandLine, "words" | "base" | "head" | "yes">;

async function send({ host, ctx }: Invocation, request: Request): Promise<CommandResult> {
  const line: CommandLine = {
    ...request,
    cwd: ctx.cwd,
    agentDir: getAgentDir(),
    trustedDirs: trustedDirs(host.pi, host.addon, ctx),
    // Under Bun, the program that is running is Pi itself.
    node: process.versions.bun ? "node" : process.execPath,
    cli: join(PACKAGE_DIR, "cli", "countersign.js"),
  };
  const result = await host.addon.runCommand(line, host.lifetime.signal);
  if (result.isError) throw new Error(result.report.text);
  return result;
}

async function run(invocation: Invocation): Promise<Report> {
  const { ctx, name, unitId, comment } = invocation;
  const typed = [name, unitId, ...comment.split(/\s+/)].filter(Boolean);
  const { values, positionals } = parseArgs({
    args: typed,
    allowPositionals: true,
    options: { base: { type: "string" }, head: { type: "string" }, yes: { type: "boolean" } },
  });
  const request = { ...values, words: positionals };
  const { question, report } = await send(invocation, request);
  if (!question) return report;
  if (!ctx.hasUI) throw new Error(`${report.text}\n${name} needs your confirmation. Add --yes to give it.`);
  return (await send(invocation, { ...request, yes: await ctx.ui.confirm(question, report.text) })).report;
}

export const TEAM_SUBCOMMANDS: Array<[string, { description: string; run: typeof run }]> = [
  ["verify", { description: "Check that all this branch adds is signed", run }],
  ["summary", { description: "Show the sign-offs as Markdown for a pull request", run }],
  ["export", { description: "Write the sign-offs into the project", run }],
  ["prune", { description: "Remove the records of merged work", run }],
  ["init", { description: "Propose a policy for this project", run }],
  ["hook", { description: "install or remove the pre-push hook", run }],
];
