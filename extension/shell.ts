// The shell in which Pi runs the agent's own commands, so that checks run the same way.
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir, getShellConfig, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { AgentShell } from "../index.js";

/** Pi's settings in force hold a project's own only if the project is trusted. */
export function agentShell(pi: ExtensionAPI): AgentShell {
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
