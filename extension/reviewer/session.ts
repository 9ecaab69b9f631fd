// Opens a session that has the brief and the given tools, and nothing of the user's or the project's but settings.
import {
  type AgentSession,
  createAgentSession,
  createExtensionRuntime,
  type CreateAgentSessionOptions,
  type ExtensionAPI,
  type ExtensionContext,
  type ModelRuntime,
  resolveCliModel,
  type ResourceLoader,
  type SessionManager,
  SettingsManager,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { ReviewOpening } from "../../index.js";
import { callersRuntime } from "./runtime.ts";

interface SessionParts extends ModelChoice {
  modelRuntime: ModelRuntime;
  sessionManager: SessionManager;
  customTools: ToolDefinition[];
}

export type ModelChoice = Pick<CreateAgentSessionOptions, "model" | "thinkingLevel">;

/** Pi's default loader resolves the user's packages even when it is told to load nothing from them. */
function onlyBrief(brief: string): ResourceLoader {
  const extensions = { extensions: [], errors: [], runtime: createExtensionRuntime() };
  return {
    getExtensions: () => extensions,
    getSkills: () => ({ skills: [], diagnostics: [] }),
    getPrompts: () => ({ prompts: [], diagnostics: [] }),
    getThemes: () => ({ themes: [], diagnostics: [] }),
    getAgentsFiles: () => ({ agentsFiles: [] }),
    getSystemPrompt: () => brief,
    getSystemPromptSource: () => undefined,
    getAppendSystemPrompt: () => [],
    getAppendSystemPromptSources: () => [],
    extendResources: () => {},
    reload: async () => {},
  };
}

/** An error waits until a review is due, since a submit may need none. */
export function chooseModel(ctx: ExtensionContext, wanted: string | null): ModelChoice | Error {
  if (!wanted) return { model: ctx.model, thinkingLevel: ctx.thinkingLevel };
  const { model, thinkingLevel, error } = resolveCliModel({ cliModel: wanted, modelRuntime: callersRuntime(ctx) });
  return model ? { model, thinkingLevel } : new Error(error);
}

export async function openSession(
  pi: ExtensionAPI,
  opening: ReviewOpening,
  parts: SessionParts,
): Promise<AgentSession> {
  const settings = pi.getSettings();
  // The user's own sizes are for their own model, and may be larger than this one's window.
  const compaction = opening.compaction ? { enabled: true, ...opening.compaction } : settings.compaction;
  const { session } = await createAgentSession({
    ...parts,
    cwd: opening.cwd,
    tools: parts.customTools.map(({ name }) => name),
    resourceLoader: onlyBrief(opening.brief),
    // The caller's settings hold a project's only if it is trusted. A review never idles, so it needs no warm cache.
    settingsManager: SettingsManager.inMemory({ ...settings, compaction, cacheWarming: "off" }),
  });
  return session;
}
