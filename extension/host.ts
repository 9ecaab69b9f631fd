// The addon, and the one Pi session that this instance of the extension serves.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import type * as Native from "../index.js";
import type * as Views from "./render.ts";

// For `render.ts`. If it imported these itself, an unbundled Pi's `require` would compile a second copy of pi-tui.
export { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

export const COMMAND = "countersign";
export const BOOTSTRAP_FLAG = "countersign-bootstrap";
export const PACKAGE_DIR = dirname(dirname(fileURLToPath(import.meta.url)));
export const SKILLS_DIR = join(PACKAGE_DIR, "skills");

/** The session entry in which `/countersign on|off` outlasts a resume. */
export const SWITCH_ENTRY = "countersign-bootstrap";

/** The session entry in which the files that it has written outlast a resume or a fork. */
const MEMORY_ENTRY = "countersign-files";

/** A report is kept as a session entry, which people see and the model does not. */
export const REPORT_ENTRY = "countersign-report";

/** How to start the `countersign` command. Under Bun, the program that is running is Pi itself. */
export const PROGRAM = {
  node: process.versions.bun ? "node" : process.execPath,
  cli: join(PACKAGE_DIR, "cli", "countersign.js"),
};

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
  /** Reads only the ledger. Never rejects. */
  refreshFooter(ctx: ExtensionContext): Promise<void>;
  /** Queues a look at the worktree, and then refreshes the footer. One that fails, as outside git, gives nothing. */
  watch<T>(
    ctx: ExtensionContext,
    look: (session: Native.Session, signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined>;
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

let views: typeof Views | undefined;

/** Pi draws synchronously, so this cannot be an `import()`. Pi's own loader supplies `require`. */
export function loadViews(): typeof Views {
  return (views ??= require("./render.ts") as typeof Views);
}

/** Tells the user something, in any mode. In JSON mode stdout belongs to the protocol. */
export function say(ctx: ExtensionContext, text: string, level: "info" | "warning" | "error" = "info"): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else process.stderr.write(`${text}\n`);
}

/** Pi calls a folder trusted, without asking, if it holds none of Pi's own files. Ours is not among those. */
export function isTrusted(pi: ExtensionAPI, ctx: ExtensionContext, dir: string): boolean {
  if (!ctx.isProjectTrusted()) return false;
  const needsTrust = hasTrustRequiringProjectResources(dir);
  const isApproved = process.argv.some((argument) => argument === "--approve" || argument === "-a");
  if (isApproved || (needsTrust && dir === ctx.cwd)) return true;
  const byDefault = pi.getSettings().defaultProjectTrust;
  const decision = new ProjectTrustStore(getAgentDir()).get(dir);
  return decision ?? (byDefault === "always" || (byDefault !== "never" && !needsTrust));
}

/** The folders whose settings file applies. */
export function trustedDirs(pi: ExtensionAPI, addon: Addon, ctx: ExtensionContext): string[] {
  return addon.projectSettingsDirs(ctx.cwd).filter((dir) => isTrusted(pi, ctx, dir));
}

function openSession(pi: ExtensionAPI, addon: Addon, ctx: ExtensionContext): Native.Session {
  const entries = ctx.sessionManager.getEntries().filter((entry) => entry.type === "custom");
  const memory = entries.findLast(({ customType }) => customType === MEMORY_ENTRY)?.data;
  const session = new addon.Session({
    sessionId: ctx.sessionManager.getSessionId(),
    memory: typeof memory === "string" ? memory : undefined,
    ...PROGRAM,
    piVersion: VERSION,
    cwd: ctx.cwd,
    agentDir: getAgentDir(),
    trustedDirs: trustedDirs(pi, addon, ctx),
    bootstrapFlag: pi.getFlag(BOOTSTRAP_FLAG)?.toString(),
    systemPrompt: ctx.getSystemPrompt(),
    skillFile: join(SKILLS_DIR, "using-superpowers", "SKILL.md"),
  });
  for (const entry of entries) {
    if (entry.customType === SWITCH_ENTRY) session.switchBootstrap(entry.data === "on");
  }
  return session;
}

export function connect(pi: ExtensionAPI, addon: Addon): Host {
  let session: Native.Session | undefined;
  let footer: string | undefined;
  let [readings, newestShown] = [0, 0];
  let looks: Promise<unknown> = Promise.resolve();

  async function showFooter(ctx: ExtensionContext): Promise<void> {
    const { signal } = host.lifetime;
    if (signal.aborted || !ctx.hasUI) return;
    const own = ++readings;
    const reading = host.session(ctx).footer();
    const line = await reading.catch(() => `${COMMAND}: run /${COMMAND} doctor`).then((text) => text ?? undefined);
    if (own < newestShown || signal.aborted) return;
    newestShown = own;
    if (line !== footer) ctx.ui.setStatus(COMMAND, (footer = line));
  }

  const host: Host = {
    pi,
    addon,
    lifetime: new AbortController(),
    session: (ctx) => (session ??= openSession(pi, addon, ctx)),
    started: () => session,
    // A program that embeds Pi may dispose of a session with no `session_shutdown`, and its context then throws.
    refreshFooter: (ctx) => showFooter(ctx).catch(() => {}),
    watch(ctx, look) {
      const own = host.session(ctx);
      const result = looks.then(() => look(own, host.lifetime.signal)).catch(() => undefined);
      const keep = (): void => {
        const memory = own.newMemory();
        if (memory && !host.lifetime.signal.aborted) pi.appendEntry(MEMORY_ENTRY, memory);
      };
      looks = result.then(keep).then(
        () => host.refreshFooter(ctx),
        () => {},
      );
      return result;
    },
  };
  return host;
}
