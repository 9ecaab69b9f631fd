// A scripted model: an OpenAI-compatible server on loopback whose replies come from a function.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Message {
  role: string;
  content?: string | Array<{ text?: string }> | null;
}

export interface Request {
  model: string;
  messages: Message[];
  tools?: Array<{ function: { name: string } }>;
}

export interface ToolUse {
  name: string;
  args: object;
}

/** Text, tool calls, or an HTTP error. */
export type Reply = string | ToolUse[] | { status: number };
export type Script = (request: Request) => Reply | Promise<Reply>;

export interface Model {
  baseUrl: string;
  requests: Request[];
  close(): void;
}

export function textOf(message: Pick<Message, "content"> | undefined): string {
  const content = message?.content ?? [];
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
}

/** The results of the tool calls since the last prompt. */
export function resultsOf({ messages }: Request): string[] {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  return turn.filter(({ role }) => role === "tool").map(textOf);
}

export function promptOf({ messages }: Request): string {
  return textOf(messages.findLast(({ role }) => role === "user"));
}

/** A prompt that makes `obey` call these tools, one after another. */
export function order(...uses: ToolUse[]): string {
  return `Make these calls: ${JSON.stringify(uses)}`;
}

/** The script of a model that does what `order` says, and otherwise just answers. */
export function obey(request: Request): Reply {
  const ordered = request.tools?.length ? /Make these calls: (.*)/.exec(promptOf(request))?.[1] : undefined;
  const results = resultsOf(request);
  const next = (JSON.parse(ordered ?? "[]") as ToolUse[])[results.length];
  return next ? [next] : (results.at(-1) ?? "Done.");
}

/** Plays the reviewers that `cw_request_review` starts: each reads the dossier, and `judge` gives its verdict. */
export function withReviewer(judge: (dossier: string) => object, others: Script = obey): Script {
  return (request) => {
    const [, unit, action] =
      /^Review the \w+ of the unit whose unitId is (".*"), with (.*)\./.exec(promptOf(request)) ?? [];
    if (!unit) return others(request);
    const [unitId, [dossier, recorded]] = [JSON.parse(unit), resultsOf(request)];
    if (dossier === undefined) return [{ name: "cw_review", args: { action: "status", unitId } }];
    return recorded ?? [{ name: "cw_review", args: { action, unitId, input: JSON.stringify(judge(dossier)) } }];
  };
}

function send(response: ServerResponse, reply: Reply, serial: number): void {
  if (typeof reply === "object" && "status" in reply) {
    response.writeHead(reply.status, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: { message: "scripted failure" } }));
    return;
  }
  const call = ({ name, args }: ToolUse, index: number): object => ({
    index,
    id: `call_${serial}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  });
  const isText = typeof reply === "string";
  const delta = { role: "assistant", ...(isText ? { content: reply } : { tool_calls: reply.map(call) }) };
  const chunks = [
    { choices: [{ index: 0, delta }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: isText ? "stop" : "tool_calls" }],
      usage: { prompt_tokens: 100, completion_tokens: 1, total_tokens: 101 },
    },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const chunk of chunks) response.write(`data: ${JSON.stringify({ id: `reply_${serial}`, ...chunk })}\n\n`);
  response.end("data: [DONE]\n\n");
}

export async function serveModel(script: Script, onError: (error: unknown) => void): Promise<Model> {
  const requests: Request[] = [];
  const server = createServer(async (incoming, response) => {
    try {
      const request = (await json(incoming)) as Request;
      const serial = requests.push(request);
      send(response, await script(request), serial);
    } catch (error) {
      response.writeHead(400).end();
      onError(error);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
