// One review while it runs: who answered, what it has spent, and why it stops.
import type { AgentSession, AgentSessionEvent, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ReviewerToolAnswer } from "../../index.js";
import { answeringModelId, type ModelResponse, type RequestWatcher } from "./runtime.ts";
import type { Assignment, Ending, Usage } from "./types.ts";
import { addUsage, bookUsage, noUsage } from "./usage.ts";

export class Review implements RequestWatcher {
  readonly usage: Usage = noUsage();
  readonly failedProviders: Set<string> = new Set();
  model: string | undefined;
  /** The failure that no answer has followed yet. */
  cause: string | undefined;
  ending: Ending | undefined;

  readonly #pi: ExtensionAPI;
  readonly #assignment: Assignment;
  readonly #sessionId: string;
  readonly #stopper: AbortController = new AbortController();
  #turn = 0;
  #lastResponse: ModelResponse | undefined;

  constructor(pi: ExtensionAPI, assignment: Assignment, sessionId: string) {
    this.#pi = pi;
    this.#assignment = assignment;
    this.#sessionId = sessionId;
  }

  get stopped(): AbortSignal {
    return this.#stopper.signal;
  }

  /** The first reason stands, unless a verdict that was under way arrives: that one is on record. */
  stop(ending: Ending, cause: string | undefined = this.cause): void {
    if (this.ending && ending !== "verdict") return;
    this.ending = ending;
    this.cause = cause;
    this.#stopper.abort();
  }

  async run(session: AgentSession): Promise<void> {
    if (this.ending) return;
    session.subscribe((event) => this.#observe(event));
    this.stopped.addEventListener("abort", () => void session.abort().catch(() => {}));
    // An abort alone lets Pi start another turn, and a tool's `terminate` counts only if all its siblings set it.
    const { finishTurn } = session.agent;
    session.agent.finishTurn = async (turn, signal) => {
      const decision = await finishTurn?.(turn, signal);
      // Otherwise Pi may pay to compact a session that is over.
      if (turn.message.stopReason === "stop" && turn.toolResults.length === 0) this.stop("no-verdict");
      return this.ending ? { action: "end" } : (decision ?? undefined);
    };

    await session.prompt(this.#assignment.prompt, { expandPromptTemplates: false });
    const last = this.#lastResponse;
    if (last?.stopReason === "length") this.stop("no-verdict", last.stopReason);
    else this.stop("error", last?.errorMessage);
  }

  async callTool(name: string, args: Record<string, unknown>): Promise<ReviewerToolAnswer> {
    this.stopped.throwIfAborted();
    const reviewer = { sessionId: this.#sessionId, model: this.model, turn: this.#turn };
    const answer = await this.#assignment.callTool(name, args, reviewer, this.stopped);
    if (answer.isVerdict) this.stop("verdict");
    return answer;
  }

  beforeRequest(): void {
    if (this.usage.totalTokens >= (this.#assignment.maxTokens ?? Infinity)) this.stop("tokens");
    this.stopped.throwIfAborted();
  }

  afterRequest(response: ModelResponse): void {
    addUsage(this.usage, response.usage);
    bookUsage(this.#pi, response);
    if (response.stopReason === "error") this.failedProviders.add(response.provider);
    if (!this.ending) this.cause = response.errorMessage;
  }

  #observe(event: AgentSessionEvent): void {
    // A retry that has begun to answer is no longer held up by the failure before it.
    if (event.type === "message_update" && !this.ending) this.cause = undefined;
    if (event.type !== "message_end" || event.message.role !== "assistant") return;
    const response = event.message;
    this.#lastResponse = response;
    if (response.stopReason === "error" || response.stopReason === "aborted") {
      // A router's failure comes this way only, since it makes no request.
      if (!this.ending) this.cause = response.errorMessage;
      return;
    }
    this.#turn += 1;
    this.model = `${response.provider}/${answeringModelId(response)}`;
  }
}
