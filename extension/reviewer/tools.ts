// The assignment's tools, as Pi takes them.
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { ReviewerToolAnswer } from "../../index.js";
import { tidy } from "../tools.ts";
import type { Assignment } from "./types.ts";

type CallTool = (name: string, args: Record<string, unknown>) => Promise<ReviewerToolAnswer>;

export function defineTools(specs: Assignment["tools"], call: CallTool): ToolDefinition[] {
  return specs.map(({ name, description, parameters }) => ({
    name,
    label: name,
    description,
    parameters,
    prepareArguments: tidy,
    // Which calls come before a verdict must not depend on timing.
    executionMode: "sequential",
    async execute(_id, args) {
      const { text, isError } = await call(name, args as Record<string, unknown>);
      return { content: [{ type: "text", text }], details: undefined, isError };
    },
  }));
}
