// What goes into a review, and what comes out.

/** Who makes a tool call. */
export interface Reviewer {
  sessionId: string;
  /** The model that wrote the call, as provider/id. */
  model?: string;
  /** Counts the model's answers from 1. The calls of one answer share it, and a failed request has none. */
  turn: number;
}

export interface ToolAnswer {
  text: string;
  isError: boolean;
  /** Ends the review: no later call runs, and no further request is made. */
  isVerdict: boolean;
}

export interface Assignment {
  /** The system prompt. Pi adds only the model's name and the directory. */
  brief: string;
  /** The first user message. */
  prompt: string;
  cwd: string;
  /** As Pi's `--model` takes it. Without it, the caller's model and thinking level. */
  model?: string;
  timeoutSeconds: number;
  /** No further request is made once this many tokens are spent. */
  maxTokens?: number;
  /** All that the reviewer has. None of Pi's own tools is active. */
  tools: Array<{ name: string; description: string; parameters: object }>;
  callTool(name: string, args: Record<string, unknown>, reviewer: Reviewer, signal: AbortSignal): Promise<ToolAnswer>;
}

export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** Shares of the counts above, where the provider reports them. */
  cacheWrite1h?: number;
  reasoning?: number;
  imageOutput?: number;
  totalTokens: number;
  cost: { input: number; output: number; cacheRead: number; cacheWrite: number; total: number };
}

export type Ending = "verdict" | "no-verdict" | "error" | "timeout" | "aborted" | "tokens";

export interface Attempt {
  sessionId: string;
  /** The model that answered last, as provider/id. Never a virtual model, and absent if none answered. */
  model?: string;
  /** Of every request, failed ones and compaction included. It is booked in the caller's session already. */
  usage: Usage;
  durationMs: number;
  ending: Ending;
  /** In the words of the provider or of Pi. */
  cause?: string;
  /** The session, as JSON lines in Pi's format. */
  transcript: string;
}

export interface ReviewOptions {
  signal: AbortSignal;
  onProgress(text: string): void;
}
