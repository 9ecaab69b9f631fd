// What a review costs.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { answeringModelId, type ModelResponse } from "./runtime.ts";
import type { Usage } from "./types.ts";

const USAGE_KIND = "countersign-review";
const PARTS = ["input", "output", "cacheRead", "cacheWrite"] as const;
const SHARES = ["cacheWrite1h", "reasoning", "imageOutput"] as const;

export function noUsage(): Usage {
  const parts = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { ...parts, totalTokens: 0, cost: { ...parts, total: 0 } };
}

export function addUsage(total: Usage, usage: Usage): void {
  for (const part of PARTS) {
    total[part] += usage[part];
    total.cost[part] += usage.cost[part];
    // Pi counts a session's tokens this way too, since a provider may leave `totalTokens` at 0.
    total.totalTokens += usage[part];
  }
  for (const share of SHARES) {
    if (usage[share] !== undefined) total[share] = (total[share] ?? 0) + usage[share];
  }
  total.cost.total += usage.cost.total;
}

/** Adds one request to the caller's session cost, under its own model. A tool result must not carry it again. */
export function bookUsage(pi: ExtensionAPI, response: ModelResponse): void {
  const { provider, usage } = response;
  if (usage.cost.total === 0 && PARTS.every((part) => usage[part] === 0)) return;
  try {
    pi.appendUsage({ kind: USAGE_KIND, provider, model: answeringModelId(response), usage });
  } catch {
    // The caller's session has been replaced or reloaded. The attempt still reports the cost.
  }
}
