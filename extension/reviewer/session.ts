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

interface SessionParts {
  modelRuntime: ModelRuntime;
  sessionManager: SessionManager;
  customTools: ToolDefinition[];
}

type ModelChoice = Pick<CreateAgentSessionOptions, "model" | "thinkingLevel">;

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

function chooseModel(ctx: ExtensionContext, modelRuntime: ModelRuntime, wanted: string | undefined): ModelChoice {
  if (!wanted) return { model: ctx.model, thinkingLevel: ctx.thinkingLevel };
  const { model, thinkingLevel, error } = resolveCliModel({ cliModel: wanted, modelRuntime });
  if (!model) throw new Error(error);
  return { model, thinkingLevel };
}

export async function openSession(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  opening: ReviewOpening,
  parts: SessionParts,
): Promise<AgentSession> {
  const { session } = await createAgentSession({
    ...parts,
    ...chooseModel(ctx, parts.modelRuntime, opening.model),
    cwd: opening.cwd,
    tools: parts.customTools.map(({ name }) => name),
    resourceLoader: onlyBrief(opening.brief),
    // The caller's settings hold a project's only if it is trusted. A review never idles, so it needs no warm cache.
    settingsManager: SettingsManager.inMemory({ ...pi.getSettings(), cacheWarming: "off" }),
  });
  return session;
}
