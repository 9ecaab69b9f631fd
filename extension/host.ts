// The addon, and the one Pi session that this instance of the extension serves.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import type * as Native from "../index.js";

export const COMMAND = "countersign";
export const BOOTSTRAP_FLAG = "countersign-bootstrap";
export const PACKAGE_DIR = dirname(dirname(fileURLToPath(import.meta.url)));
export const SKILLS_DIR = join(PACKAGE_DIR, "skills");

/** The session entry in which `/countersign on|off` outlasts a resume. */
export const SWITCH_ENTRY = "countersign-bootstrap";

export type Addon = typeof Native;

export interface Host {
  pi: ExtensionAPI;
  addon: Addon;
  /** Made on first use: flags and the system prompt are not ready while an extension loads. */
  session(ctx: ExtensionContext): Native.Session;
  /** For callbacks that get no context. */
  started(): Native.Session | undefined;
  /** Aborted when the session ends, which stops whatever we started. */
  lifetime: AbortController;
  refreshFooter(ctx: ExtensionContext): Promise<void>;
}

export function loadAddon(): Addon | Error {
  try {
    return createRequire(import.meta.url)("../index.js");
  } catch (error) {
    // The loader's own message blames npm. The reason is in its chain of causes, among the places that held no file.
    for (let cause = (error as Error).cause; cause instanceof Error; cause = cause.cause) {
      if (!/Cannot find (module|package)/.test(cause.message)) return cause;
    }
    return new Error("the package has no binary for this system.");
  }
}

/** Tells the user something, in any mode. In JSON mode stdout belongs to the protocol. */
export function say(ctx: ExtensionContext, text: string, level: "info" | "warning" | "error" = "info"): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else process.stderr.write(`${text}\n`);
}

function openSession(pi: ExtensionAPI, addon: Addon, ctx: ExtensionContext): Native.Session {
  const session = new addon.Session({
    cwd: ctx.cwd,
    agentDir: getAgentDir(),
    isProjectTrusted: ctx.isProjectTrusted(),
    bootstrapFlag: pi.getFlag(BOOTSTRAP_FLAG)?.toString(),
    systemPrompt: ctx.getSystemPrompt(),
    skillFile: join(SKILLS_DIR, "using-superpowers", "SKILL.md"),
  });
  for (const entry of ctx.sessionManager.getEntries()) {
    if (entry.type === "custom" && entry.customType === SWITCH_ENTRY) session.switchBootstrap(entry.data === "on");
  }
  return session;
}

export function connect(pi: ExtensionAPI, addon: Addon): Host {
  let session: Native.Session | undefined;
  let footer: string | undefined;
  const host: Host = {
    pi,
    addon,
    lifetime: new AbortController(),
    session: (ctx) => (session ??= openSession(pi, addon, ctx)),
    started: () => session,
    async refreshFooter(ctx) {
      if (!ctx.hasUI) return;
      const reading = host.session(ctx).footer();
      const line = await reading.catch(() => `${COMMAND}: run /${COMMAND} doctor`).then((text) => text ?? undefined);
      if (line !== footer && !host.lifetime.signal.aborted) ctx.ui.setStatus(COMMAND, (footer = line));
    },
  };
  return host;
}
