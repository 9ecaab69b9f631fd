// An MCP server on standard input and output, through the protocol's own SDK.
const { Server } = require("@modelcontextprotocol/server");
const { serveStdio } = require("@modelcontextprotocol/server/stdio");
const { version } = require("../../package.json");

/**
 * @typedef {{ name: string, description: string, parameters: object }} ToolSpec
 * @typedef {object} Call
 * @property {string} name
 * @property {object} args
 * @property {Record<string, any>} meta What the host tells of the call.
 * @property {AbortSignal} signal
 * @property {(text: string) => void} onProgress
 * @typedef {(call: Call) => Promise<{ blocks: string[], isError: boolean }>} Answer
 */

/**
 * Serves until its input ends or a signal comes. Either aborts the calls that are under way.
 * @param {() => ToolSpec[] | Promise<ToolSpec[]>} tools
 * @param {Answer} answer
 */
function serve(tools, answer) {
  const connection = serveStdio(() => {
    const server = new Server({ name: "countersign", version }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", async () => ({
      tools: (await tools()).map(({ name, description, parameters }) => ({
        name,
        description,
        inputSchema: { ...parameters, type: /** @type {const} */ ("object") },
      })),
    }));
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { _meta: meta = {}, signal, notify } }) => {
      const { progressToken } = meta;
      let [progress, hasEnded] = [0, false];
      /** @param {string} message */
      function onProgress(message) {
        if (progressToken === undefined || hasEnded || signal.aborted) return;
        const report = { progressToken, progress: ++progress, message };
        // A host that has gone needs no report.
        notify({ method: "notifications/progress", params: report }).catch(() => {});
      }
      const call = { name: params.name, args: params.arguments ?? {}, meta, signal, onProgress };
      const { blocks, isError } = await answer(call).finally(() => (hasEnded = true));
      return { content: blocks.map((text) => ({ type: /** @type {const} */ ("text"), text })), isError };
    });
    return server;
  });
  const close = () => void connection.close().finally(() => process.stdin.destroy());
  process.stdin.once("end", close);
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.once(signal, close);
}

module.exports = { serve };
