// All that a Pi loads when another process has started it as a reviewer.
import { writeSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import bridge from "../../cli/bridge.js";
import { defineTools } from "./tools.ts";

export default async function reviewer(pi: ExtensionAPI): Promise<void> {
  if (!bridge.isOpen) return tellModel(pi);
  for (const tool of defineTools(await bridge.tools(), bridge)) pi.registerTool(tool);
  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role !== "assistant" || !message.errorMessage) return;
    const key = await ctx.modelRegistry.getApiKeyForProvider(message.provider);
    if (key) await bridge.hide(key);
  });
}

/** With no review to join, it says which model would answer, if one could. */
function tellModel(pi: ExtensionAPI): void {
  pi.on("session_start", (_event, { model, modelRegistry }) => {
    if (model && modelRegistry.hasConfiguredAuth(model)) {
      const facts = { reviewerModel: `${model.provider}/${model.id}`, contextWindow: model.contextWindow };
      writeSync(1, `\n${JSON.stringify(facts)}\n`);
    }
    process.exit(0);
  });
}
