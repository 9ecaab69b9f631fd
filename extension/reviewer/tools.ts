// The review's tools, as Pi takes them.
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { ReviewOpening, ReviewToolAnswer } from "../../index.js";
import { tidy } from "../tools.ts";

interface Line {
  call(tool: string, args: object): Promise<ReviewToolAnswer & { isOver?: boolean }>;
}

export function defineTools(specs: ReviewOpening["tools"], line: Line): ToolDefinition[] {
  return specs.map(({ name, description, parameters, strict }) => ({
    name,
    label: name,
    description,
    parameters,
    constrainedSampling: strict && { type: "json_schema", strict: "prefer" },
    prepareArguments: tidy,
    // Which calls come before a verdict must not depend on timing.
    executionMode: "sequential",
    async execute(_id, args) {
      const { text, isError, isOver } = await line.call(name, args as object);
      return { content: [{ type: "text", text }], details: undefined, isError, terminate: isOver };
    },
  }));
}
