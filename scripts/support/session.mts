// A Pi session's side of the addon, called as the extension calls it but with no Pi.
import { join } from "node:path";
import { Session, type ToolCall, type ToolParameters } from "../../index.js";
import { PACKAGE_DIR, type Project } from "./project.mts";
import { AUTHOR } from "./wave.mts";

export function createSession({ cwd, agentDir }: Pick<Project, "cwd" | "agentDir">): Session {
  const skillFile = join(PACKAGE_DIR, "skills/using-superpowers/SKILL.md");
  return new Session({
    piVersion: "1.11.0",
    cwd,
    agentDir,
    trustedDirs: [],
    systemPrompt: "",
    skillFile,
    node: process.execPath,
    cli: join(PACKAGE_DIR, "cli/countersign.js"),
    sessionId: "author",
  });
}

/** A call that is never aborted, from an agent with a shell in a trusted project. */
export function toolCall(): ToolCall {
  return { signal: new AbortController().signal, onProgress() {}, leave: { isProjectTrusted: true, tools: ["bash"] } };
}

export function leadReply(session: Session, parameters: ToolParameters): ReturnType<Session["callTool"]> {
  return session.callTool("cw_lead", parameters, toolCall(), AUTHOR, 0);
}
