// The subcommands that `/countersign` shares with the `countersign` command.
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { CommandLine, CommandResult, Report } from "../index.js";
import { PROGRAM, trustedDirs } from "./host.ts";
import type { Invocation } from "./invocation.ts";

type Request = Pick<CommandLine, "args" | "input" | "answers">;
type Output = Extract<CommandResult, { kind: "Output" }>;

async function send(invocation: Invocation, request: Request): Promise<Output> {
  const { host, ctx } = invocation;
  const line: CommandLine = {
    ...request,
    canAsk: ctx.hasUI,
    cwd: ctx.cwd,
    agentDir: getAgentDir(),
    trustedDirs: trustedDirs(host.pi, host.addon, ctx),
    isShell: false,
    ...PROGRAM,
  };
  const result = await host.addon.runCommand(line, host.lifetime.signal);
  // Standard input belongs to Pi.
  if (result.kind !== "Output") return send(invocation, { ...request, input: "" });
  if (result.isError) throw new Error(result.report.text);
  return result;
}

async function run(invocation: Invocation): Promise<Report> {
  const { ctx, name, unitId, comment } = invocation;
  const args = [name, unitId, ...comment.split(/\s+/)].filter(Boolean);
  const answers: Request["answers"] = [];
  for (;;) {
    const { question, report } = await send(invocation, { args, answers });
    if (!question) return report;
    answers.push({ ...question, isYes: await ctx.ui.confirm(question.question, report.text) });
  }
}

export const TEAM_SUBCOMMANDS: Array<[string, { description: string; run: typeof run }]> = [
  ["verify", { description: "Check that all this branch adds is signed", run }],
  ["summary", { description: "Show the sign-offs as Markdown for a pull request", run }],
  ["export", { description: "Write the sign-offs into the project", run }],
  ["prune", { description: "Remove the records of merged work", run }],
  ["init", { description: "Propose a policy for this project", run }],
  ["hook", { description: "install or remove the pre-push hook", run }],
  ["setup", { description: "Prepare claude or codex", run }],
];
