// The two things that most rows compare: our tools as Pi calls them, and a child process as Node starts it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Session, ToolParameters } from "../../index.js";
import type { Project } from "../support/project.mts";
import { createSession, leadReply } from "../support/session.mts";
import { succeeded } from "../support/wave.mts";

type Place = Pick<Project, "cwd" | "agentDir" | "env">;

/** A session reads `process.env` on each call, so the project's PATH and HOME go there. */
export function openSession({ cwd, agentDir, env }: Place): Session {
  Object.assign(process.env, { PATH: env.PATH, HOME: env.HOME });
  return createSession({ cwd, agentDir });
}

export async function callLead(session: Session, parameters: ToolParameters): Promise<void> {
  succeeded((await leadReply(session, parameters)).details);
}

/** Runs a program to its end and collects its output, as a wrapper in JavaScript would. */
export async function runDirectly(
  program: string,
  args: string[],
  { cwd, env }: Omit<Place, "agentDir">,
): Promise<void> {
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const [code] = await once(child, "close");
  assert.equal(code, 0, output);
}
