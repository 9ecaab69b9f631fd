// The seven tools. Their names, schemas and descriptions come from the addon.
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Host, loadViews } from "./host.ts";

/** Models often send `input` as the object itself, one path in place of a list, and `null` for what they leave out. */
export function tidy(args: unknown): Record<string, unknown> {
  const given = Object.entries(args ?? {}).filter(([, value]) => value !== null);
  return Object.fromEntries(
    given.map(([key, value]) => {
      if (key === "paths" && typeof value === "string") return [key, [value]];
      return [key, key === "input" && typeof value === "object" ? JSON.stringify(value) : value];
    }),
  );
}

export function registerTools(host: Host): void {
  for (const { name, description, parameters } of host.addon.toolSpecs()) {
    const tool: ToolDefinition = {
      name,
      label: name,
      description,
      parameters,
      prepareArguments(args) {
        const tidied = tidy(args);
        if (typeof tidied.action === "string") host.addon.checkAction(name, tidied.action);
        return tidied;
      },
      // A model that sends a commit and its `execute` together means them in that order.
      executionMode: "sequential",
      renderCall: (...args) =>
        loadViews()
          .renderers(host.addon, name)
          .renderCall(...args),
      renderResult: (...args) =>
        loadViews()
          .renderers(host.addon, name)
          .renderResult(...args),
      async execute(...args) {
        const { executor } = await import("./call.ts");
        return executor(host, name)(...args);
      },
    };
    host.pi.registerTool(tool);
  }
}
