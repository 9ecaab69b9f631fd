// Each provider's wire, as far as a tool call needs it, and the rules that its documentation gives for a tool's schema.

const sse = (events) =>
  events.map((it) => `${it.type ? `event: ${it.type}\n` : ""}data: ${JSON.stringify(it)}\n\n`).join("");

/** A schema and all that are inside it. */
const nodes = (schema) => [
  schema,
  ...[...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), schema.items ?? []].flat().flatMap(nodes),
];
const fields = (tools) =>
  tools
    .flatMap(({ schema }) => nodes(schema))
    .flatMap(({ properties = {}, required = [] }) =>
      Object.entries(properties).map(([name, field]) => ({ ...field, isOptional: !required.includes(name) })),
    );

/** Gives the rules that each tool breaks. `inStrict` has more for a strict one. */
function faults(tools, { everywhere = {}, inStrict = {} }) {
  return tools.flatMap(({ name, schema, strict }) => {
    const rules = {
      "has a plain name": () => /^[a-zA-Z][\w-]{0,63}$/.test(name),
      "takes an object": () => schema.type === "object" && !schema.anyOf && !schema.oneOf && !schema.allOf,
      "gives each field a type": (node) => node.type || node.anyOf,
      "says what an array holds": (node) => node.type !== "array" || node.items,
      "requires only its own fields": (node) => (node.required ?? []).every((key) => key in node.properties),
      ...everywhere,
      ...(strict && inStrict),
    };
    return Object.entries(rules).flatMap(([rule, holds]) => (nodes(schema).every(holds) ? [] : [`${name} ${rule}`]));
  });
}

const only = (keywords) => ({
  "uses only supported keywords": (node) => Object.keys(node).every((key) => keywords.includes(key)),
});
const BASIC = ["type", "description", "properties", "required", "additionalProperties", "items", "enum", "anyOf"];
const RANGES = ["minimum", "maximum", "minItems", "maxItems"];
const CLOSED = { "closes each object": (node) => node.type !== "object" || node.additionalProperties === false };

/** OpenAI, "Structured model outputs: supported schemas". */
const openAiFaults = (tools) =>
  faults(tools, {
    inStrict: {
      ...CLOSED,
      ...only([...BASIC, ...RANGES]),
      "requires every field": (node) => Object.keys(node.properties ?? {}).every((key) => node.required.includes(key)),
    },
  });

const responses = {
  tools: (body) => body.tools.map(({ name, parameters, strict }) => ({ name, schema: parameters, strict })),
  faults: openAiFaults,
  answer(call) {
    const item = call
      ? { type: "function_call", id: "fc_1", call_id: call.id, name: call.name, arguments: JSON.stringify(call.args) }
      : { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    const usage = { input_tokens: 100, output_tokens: 1, total_tokens: 101 };
    return sse([
      { type: "response.output_item.added", output_index: 0, item },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id: "resp_1", status: "completed", output: [item], usage } },
    ]);
  },
};

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "made-up" } };

export const WIRES = {
  "anthropic-messages": {
    model: { compat: { supportsStrictTools: true } },
    tools: (body) => body.tools.map(({ name, input_schema, strict }) => ({ name, schema: input_schema, strict })),
    /** Anthropic, "Structured outputs: JSON Schema limitations" and "Schema complexity limits". */
    faults(tools) {
      const strict = fields(tools.filter((tool) => tool.strict));
      return [
        ...faults(tools, { inStrict: { ...CLOSED, ...only(BASIC) } }),
        ...(strict.filter((it) => it.isOptional).length > 24 ? ["at most 24 optional fields"] : []),
        ...(strict.filter((it) => it.anyOf || Array.isArray(it.type)).length > 16 ? ["at most 16 unions"] : []),
      ];
    },
    answer: (call) =>
      sse([
        { type: "message_start", message: { id: "msg_1", usage: { input_tokens: 100, output_tokens: 0 } } },
        {
          type: "content_block_start",
          index: 0,
          content_block: call
            ? { type: "tool_use", id: call.id, name: call.name, input: {} }
            : { type: "text", text: "" },
        },
        {
          type: "content_block_delta",
          index: 0,
          delta: call
            ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) }
            : { type: "text_delta", text: "Done." },
        },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
        { type: "message_stop" },
      ]),
  },
  "openai-responses": { ...responses, model: { compat: { supportsStrictMode: true } } },
  "openai-codex-responses": { ...responses, apiKey: `made.${btoa(JSON.stringify(claims))}.up` },
  "google-generative-ai": {
    model: { compat: { supportsStrictMode: true } },
    tools: (body) =>
      body.tools[0].functionDeclarations.map(({ name, parametersJsonSchema }) => ({
        name,
        schema: parametersJsonSchema,
        strict: body.toolConfig?.functionCallingConfig?.mode === "VALIDATED",
      })),
    /** Gemini API, "Structured outputs: JSON schema support". */
    faults: (tools) => faults(tools, { everywhere: only([...BASIC, ...RANGES, "title", "format"]) }),
    answer: (call) =>
      sse([
        {
          candidates: [
            {
              content: { role: "model", parts: [call ? { functionCall: call } : { text: "Done." }] },
              finishReason: "STOP",
            },
          ],
          usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 1, totalTokenCount: 101 },
        },
      ]),
  },
  "openai-completions": {
    model: { compat: { supportsStrictMode: true } },
    tools: (body) =>
      body.tools.map(({ function: it }) => ({ name: it.name, schema: it.parameters, strict: it.strict })),
    faults: openAiFaults,
    answer(call) {
      const named = call && { name: call.name, arguments: JSON.stringify(call.args) };
      const delta = call ? { tool_calls: [{ index: 0, id: call.id, function: named }] } : { content: "Done." };
      const usage = { prompt_tokens: 100, completion_tokens: 1 };
      return `${sse([{ choices: [{ delta, finish_reason: call ? "tool_calls" : "stop" }], usage }])}data: [DONE]\n\n`;
    },
  },
};
