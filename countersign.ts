// Pi's entry. It only connects Pi's events and tools to the addon, where every rule lives.
// Each file that it imports slows Pi's start, so tool calls, the command and the views load on first use.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ReportRow } from "./index.js";
import { registerGuard } from "./extension/guard.ts";
import { registerHooks } from "./extension/hooks.ts";
import {
  BOOTSTRAP_FLAG,
  COMMAND,
  connect,
  type Host,
  loadAddon,
  loadViews,
  PACKAGE_DIR,
  REPORT_ENTRY,
  say,
  SKILLS_DIR,
} from "./extension/host.ts";
import { registerTools } from "./extension/tools.ts";

export default function countersign(pi: ExtensionAPI): void {
  pi.registerFlag(BOOTSTRAP_FLAG, { type: "string", description: "When to send the bootstrap: always, once or off" });

  // As a package, the manifest supplies the skills, and reporting them again would defeat a user's filter.
  pi.on("resources_discover", () => {
    const own = pi.getCommands().find(({ source, name }) => source === "extension" && name.startsWith(COMMAND));
    return own?.sourceInfo.origin === "package" ? undefined : { skillPaths: [SKILLS_DIR] };
  });

  const addon = loadAddon();
  if (addon instanceof Error) return explainMissingAddon(pi, addon);

  const host = connect(pi, addon);
  registerHooks(host);
  registerGuard(host);
  registerTools(host);
  registerCommand(host);
}

function registerCommand(host: Host): void {
  host.pi.registerEntryRenderer<ReportRow[] | string>(REPORT_ENTRY, ({ data = "" }, _options, theme) =>
    loadViews().report(data, theme),
  );
  host.pi.registerCommand(COMMAND, {
    description: "Show the units and who signed them",
    async getArgumentCompletions(typed) {
      const { complete } = await import("./extension/command.ts");
      return complete(host, typed).catch(() => []);
    },
    async handler(args, ctx) {
      const { handle } = await import("./extension/command.ts");
      await handle(host, args, ctx);
    },
  });
}

/** An extension that throws while loading makes Pi exit, so this one stays and explains. */
function explainMissingAddon(pi: ExtensionAPI, error: Error): void {
  const message = [
    `pi-countersign could not load its addon for ${process.platform} ${process.arch}: ${error.message}`,
    "The skills still work. The workflow tools and the bootstrap are off.",
    "To mend it, run `pi install npm:pi-countersign` for a prebuilt addon. For a copy from git, install Rust and run",
    `\`node scripts/build.mjs\` in ${PACKAGE_DIR}. Then restart Pi.`,
  ].join("\n");
  pi.on("session_start", (_event, ctx) => say(ctx, message, "warning"));
  pi.registerCommand(COMMAND, {
    description: "Say why pi-countersign is not working",
    handler: async (_args, ctx) => say(ctx, message, "warning"),
  });
}
