// What Pi knows about the calling session. The addon decides what it means.
import { readFile } from "node:fs/promises";
import {
  type ExtensionContext,
  type FileEntry,
  parseSessionEntries,
  parseSkillBlock,
} from "@earendil-works/pi-coding-agent";
import type { Actor, PastCall, Prompt } from "../index.js";
import type { Host } from "./host.ts";

function modelOf(ctx: ExtensionContext): string | undefined {
  return ctx.model && `${ctx.model.provider}/${ctx.model.id}`;
}

function pastCall(tool: string, args: unknown): PastCall {
  const action = (args as { action?: unknown } | undefined)?.action;
  return { tool, action: typeof action === "string" ? action : undefined };
}

/** Pi runs none of the calls of a message that broke off, or that the output limit cut. */
const UNFINISHED: ReadonlySet<string> = new Set(["error", "aborted", "length"]);

/** Every call in `entries`, but for those that certainly never ran. */
function callsIn(entries: FileEntry[]): PastCall[] {
  const messages = entries.flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  const calls: Array<PastCall & { id?: string }> = [];
  for (const message of messages) {
    if (message.role === "assistant") {
      if (UNFINISHED.has(message.stopReason)) continue;
      for (const part of message.content) {
        if (part.type === "toolCall") calls.push({ id: part.id, ...pastCall(part.name, part.arguments) });
      }
    } else if (message.role === "toolResult") {
      const [first] = message.content;
      const neverRan = message.isError && first?.type === "text" && first.text === `Tool ${message.toolName} not found`;
      const index = neverRan ? calls.findLastIndex(({ id }) => id === message.toolCallId) : -1;
      if (index >= 0) calls.splice(index, 1);
      for (const nested of message.nestedCalls?.calls ?? []) calls.push(pastCall(nested.name, nested.arguments));
    }
  }
  return calls;
}

/** The sessions that this one descends from, nearest first. A file that has gone ends the line. */
async function ancestry(parent: string | undefined): Promise<Map<string, FileEntry[]>> {
  const sessions = new Map<string, FileEntry[]>();
  while (parent) {
    const entries = parseSessionEntries(await readFile(parent, "utf8").catch(() => ""));
    const [header] = entries;
    if (header?.type !== "session" || sessions.has(header.id)) break;
    sessions.set(header.id, entries);
    parent = header.parentSession;
  }
  return sessions;
}

export function actorOf(ctx: ExtensionContext): Actor {
  return { sessionId: ctx.sessionManager.getSessionId(), model: modelOf(ctx) };
}

/** Counts the model's answers. All the calls of one answer share a turn. */
export function turnOf(ctx: ExtensionContext): number {
  return ctx.sessionManager
    .getEntries()
    .filter((entry) => entry.type === "message" && entry.message.role === "assistant").length;
}

/** What the user typed on this branch of the session, oldest first. The addon picks the task's. */
export function promptsOf(ctx: ExtensionContext): Prompt[] {
  return ctx.sessionManager.getBranch().flatMap((entry) => {
    if (entry.type !== "message" || entry.message.role !== "user") return [];
    const { content } = entry.message;
    const typed =
      typeof content === "string" ? content : content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
    // Pi expands `/skill:name` into the skill's whole text, which is not the user's.
    const skill = parseSkillBlock(typed);
    return [{ text: skill ? (skill.userMessage ?? "") : typed, time: Date.parse(entry.timestamp) }];
  });
}

/** The actor with its whole past: every branch, what compaction hid, and what a fork left behind in its source. */
export async function actorWithHistory({ pi, session }: Host, ctx: ExtensionContext): Promise<Actor> {
  const header = ctx.sessionManager.getHeader();
  const entries = ctx.sessionManager.getEntries();
  // pi-subagents names the parent of a fresh child too. Only a forked one has messages older than itself.
  const isCopy = entries.some((entry) => entry.type === "message" && entry.timestamp < (header?.timestamp ?? ""));
  const ancestors = await ancestry(session(ctx).isDelegated && !isCopy ? undefined : header?.parentSession);
  const readOnly = new Set(pi.getAllTools().flatMap((tool) => (tool.annotations?.readOnlyHint ? [tool.name] : [])));
  const history = [entries, ...ancestors.values()]
    .flatMap(callsIn)
    .map((call) => ({ ...call, readOnly: readOnly.has(call.tool) }));
  return { ...actorOf(ctx), ancestors: [...ancestors.keys()], history };
}
