// What checks need from Pi: the shell in which it runs the agent's own commands, and who may run what.
import { join } from "node:path";
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  getShellConfig,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { AgentShell, LeaveQuestion, ToolCall } from "../index.js";
import { isTrusted } from "./host.ts";

type Confirm = (question: LeaveQuestion) => Promise<boolean>;

/** For any call that may run checks. `confirm` takes the place of Pi's own dialog. */
export function toolCall(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { signal, onProgress }: Pick<ToolCall, "signal" | "onProgress">,
  confirm: Confirm = ({ title, facts }) => ctx.ui.confirm(title, facts, { signal }),
): ToolCall {
  async function ask(question: LeaveQuestion): Promise<void> {
    let isAllowed = false;
    try {
      isAllowed = await confirm(question);
    } catch {
      // The session has ended, and nobody has said yes.
    }
    question.answer(isAllowed);
  }
  const leave = {
    isProjectTrusted: isTrusted(pi, ctx, ctx.cwd),
    tools: pi.getActiveTools(),
    ask: ctx.hasUI ? ask : undefined,
  };
  return { signal, onProgress, shell: agentShell(pi), leave };
}

/** Pi's settings in force hold a project's own only if the project is trusted. */
function agentShell(pi: ExtensionAPI): AgentShell {
  const settings = SettingsManager.inMemory(pi.getSettings());
  return {
    program: settings.getShellPath() || defaultShell(),
    prefix: settings.getShellCommandPrefix(),
    binDir: join(getAgentDir(), "bin"),
  };
}

function defaultShell(): string | undefined {
  try {
    return getShellConfig().shell;
  } catch {
    // Windows without bash. The addon then uses the system's shell.
    return undefined;
  }
}
