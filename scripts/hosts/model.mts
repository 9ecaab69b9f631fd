// A scripted model for Claude Code and Codex, on loopback. It puts their requests into the form that Pi's has, so the
// same scripts play in all three.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type Message, type Request, textOf, type ToolUse } from "../support/model.mts";

type Json = Record<string, any>;

export interface HostRequest extends Request {
  /** As the host sent it. */
  body: Json;
}

export type HostReply = string | ToolUse[] | { status: number; error: object };
export type HostScript = (request: HostRequest) => HostReply | Promise<HostReply>;

export interface HostModel {
  url: string;
  requests: HostRequest[];
  close(): void;
}

interface Protocol {
  tools(body: Json): Json[];
  messages(body: Json): Message[];
  /** `tool` gives one of the request's tools by its short name. */
  events(reply: string | ToolUse[], id: string, body: Json, tool: (name: string) => Json): Json[];
}

/** Without the name of its server. */
const shortName = ({ name }: Json): string => String(name).replace(/^mcp__.*__/, "");

const messagesApi: Protocol = {
  tools: (body) => body.tools ?? [],
  messages: (body) => [
    { role: "system", content: body.system },
    ...body.messages.flatMap(({ role, content }: Json) =>
      (typeof content === "string" ? [{ text: content }] : content).map((part: Json) =>
        part.type === "tool_result" ? { role: "tool", content: textOf(part) } : { role, content: part.text ?? "" },
      ),
    ),
  ],
  events(reply, id, { model }, tool) {
    const blocks =
      typeof reply === "string"
        ? [
            [
              { type: "text", text: "" },
              { type: "text_delta", text: reply },
            ],
          ]
        : reply.map(({ name, args }, index) => [
            { type: "tool_use", id: `toolu_${id}_${index}`, name: tool(name).name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(args) },
          ]);
    const usage = { input_tokens: 100, output_tokens: 1 };
    return [
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
      },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: typeof reply === "string" ? "end_turn" : "tool_use" }, usage },
      { type: "message_stop" },
    ];
  },
};

const responsesApi: Protocol = {
  // Newer models get them as items of the conversation.
  tools: (body) =>
    [body, ...body.input]
      .flatMap((holder) => holder.tools ?? [])
      .flatMap((tool) => tool.tools?.map((inner: Json) => ({ ...inner, namespace: tool.name })) ?? tool),
  messages: (body) => [
    { role: "system", content: body.instructions },
    ...body.input.map((item: Json) =>
      "output" in item
        ? { role: "tool", content: textOf({ content: item.output }) }
        : { role: item.role ?? "assistant", content: textOf(item) },
    ),
  ],
  events(reply, id, _body, tool) {
    const call = (use: ToolUse, index: number): Json => {
      const { type, name, namespace } = tool(use.name);
      const common = { call_id: `call_${id}_${index}`, name, namespace };
      // A custom tool takes plain text, which a script gives as `input`.
      return type === "custom"
        ? { type: "custom_tool_call", ...common, ...use.args }
        : { type: "function_call", ...common, arguments: JSON.stringify(use.args) };
    };
    const items =
      typeof reply === "string"
        ? [{ type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text: reply }] }]
        : reply.map(call);
    const usage = { input_tokens: 100, output_tokens: 1, total_tokens: 101 };
    return [
      { type: "response.created", response: { id } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

const PROTOCOLS: Record<string, Protocol> = { "/v1/messages": messagesApi, "/v1/responses": responsesApi };

export async function serveHostModel(script: HostScript, onError: (error: unknown) => void): Promise<HostModel> {
  const requests: HostRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const protocol = PROTOCOLS[incoming.url?.split("?")[0] ?? ""];
    if (!protocol || incoming.method !== "POST") return void response.writeHead(404).end();
    try {
      const body = (await json(incoming)) as Json;
      const offered = protocol.tools(body);
      const tools = offered.map((tool) => ({ function: { name: shortName(tool) } }));
      const request = { model: body.model, messages: protocol.messages(body), tools, body };
      const serial = requests.push(request);
      const reply = await script(request);
      if (typeof reply === "object" && "status" in reply) {
        response.writeHead(reply.status, { "content-type": "application/json" });
        return void response.end(JSON.stringify({ type: "error", error: reply.error }));
      }
      const tool = (name: string): Json => {
        const found = offered.find((it) => shortName(it) === name);
        if (!found) throw new Error(`The host offers no tool ${name}, only ${offered.map(shortName).join(", ")}`);
        return found;
      };
      const events = protocol.events(reply, `${Date.now()}_${serial}`, body, tool);
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
    } catch (error) {
      response.writeHead(400).end();
      onError(error);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
