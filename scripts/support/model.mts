// A scripted model: an OpenAI-compatible server on loopback whose replies come from a function.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Message {
  role: string;
  content?: string | Array<{ text?: string }> | null;
  tool_calls?: unknown[];
}

export interface Request {
  model: string;
  messages: Message[];
  max_completion_tokens?: number;
  tools?: Array<{ function: { name: string } }>;
}

export interface ToolUse {
  name: string;
  args: object;
}

/** Text, tool calls, an HTTP error, or one of these with the size that it reports for the request. */
export type Reply = string | ToolUse[] | { status: number } | { reply: Reply; promptTokens: number };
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

/** The last user message, less any bootstrap that opens it. */
export function promptOf({ messages }: Request): string {
  const text = textOf(messages.findLast(({ role }) => role === "user"));
  return text.replace(/^<EXTREMELY_IMPORTANT>.*?<\/EXTREMELY_IMPORTANT>\n/s, "");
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

/** Whether a request comes from a reviewer that the package started. */
export const isReview = ({ tools }: Request): boolean => tools?.at(-1)?.function.name === "verdict";

/** Plays the started reviewers: each reads every page of its dossier, and `judge` gives its verdict. */
export function withReviewer(judge: (dossier: string) => object, others: Script = obey): Script {
  return (request) => {
    if (!isReview(request)) return others(request);
    const pages = [promptOf(request), ...resultsOf(request)];
    const page = /Call dossier with \{"page":(\d+)\}\.\]$/.exec(pages.at(-1) ?? "")?.[1];
    if (page) return [{ name: "dossier", args: { page: Number(page) } }];
    return [{ name: "verdict", args: judge(pages.join("\n")) }];
  };
}

/**
 * Plays `script` as a model with a window of so many tokens, at 3.5 bytes each. It reports each request's size. One
 * that is too long, or leaves no room for an answer, gets HTTP 400 and fails the test.
 */
export function windowed(tokens: number, script: Script): Script {
  return async (request) => {
    const promptTokens = Math.ceil(JSON.stringify([request.messages, request.tools]).length / 3.5);
    const forAnswer = request.max_completion_tokens ?? tokens;
    if (promptTokens > tokens || forAnswer < 500) {
      throw new Error(`A request has ${promptTokens} tokens of ${tokens}, and leaves ${forAnswer} for the answer`);
    }
    return { reply: await script(request), promptTokens };
  };
}

/**
 * Plays `script` behind a strict chat template: after any system message, and tool calls and their results aside,
 * user and assistant must take turns. Any other request gets HTTP 400, and fails the test.
 */
export function alternating(script: Script = obey): Script {
  return (request) => {
    const turns = request.messages.filter(({ role, tool_calls }) => role !== "tool" && !tool_calls?.length);
    const roles = turns.map(({ role }) => role);
    if (roles[0] === "system" || roles[0] === "developer") roles.shift();
    if (roles.some((role, index) => role !== (index % 2 === 0 ? "user" : "assistant"))) {
      throw new Error(`Roles must alternate between user and assistant, but were: ${roles.join(", ")}`);
    }
    return script(request);
  };
}

function send(response: ServerResponse, reply: Reply, serial: number, promptTokens = 100): void {
  if (typeof reply === "object" && "reply" in reply) return send(response, reply.reply, serial, reply.promptTokens);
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
      usage: { prompt_tokens: promptTokens, completion_tokens: 1, total_tokens: promptTokens + 1 },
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
