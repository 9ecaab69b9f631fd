// A Pi extension that runs the reviewer on a stub assignment, from the command /review or from the tool `review`.
const text = { type: "string" };
const TOOLS = [
  ...["read", "grep", "find", "ls"].map((name) => [name, { path: text }]),
  ["cw_review", { action: text, unitId: text, input: text }],
].map(([name, properties]) => ({ name, description: `Stub ${name}`, parameters: { type: "object", properties } }));

async function answer(name, { path }) {
  if (path === "deaf") await new Promise(() => {});
  if (path === "broken") throw new Error("The tool broke");
  const content = path === "long" ? "word ".repeat(4000) : `Stub ${name} of ${path}`;
  return { text: content, isError: path === "missing", isVerdict: name === "cw_review" };
}

export default function stubReview(pi) {
  async function review(ctx, { isAborted, ...overrides }, signal = new AbortController().signal) {
    const { runReviewer } = await import("../../extension/reviewer/index.ts");
    const [calls, progress] = [[], []];
    const assignment = {
      brief: "The brief.",
      prompt: "Review this.",
      cwd: ctx.cwd,
      timeoutSeconds: 120,
      tools: TOOLS,
      callTool(name, args, reviewer) {
        calls.push({ name, args, ...reviewer });
        return answer(name, args);
      },
      ...overrides,
    };
    const options = { signal: isAborted ? AbortSignal.abort() : signal, onProgress: (line) => progress.push(line) };
    return { ...(await runReviewer(pi, ctx, assignment, options)), calls, progress };
  }

  pi.registerCommand("review", {
    handler: async (json, ctx) => ctx.ui.notify(JSON.stringify(await review(ctx, JSON.parse(json)))),
  });
  pi.registerTool({
    name: "review",
    label: "review",
    description: "Runs the reviewer",
    parameters: { type: "object", properties: {} },
    async execute(_id, overrides, signal, _onUpdate, ctx) {
      const details = await review(ctx, overrides, signal);
      return { content: [{ type: "text", text: details.ending }], details, isError: details.ending !== "verdict" };
    },
  });
}
