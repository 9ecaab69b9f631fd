// A reviewer's way to its review, which another process holds. `src/review/hosts/bridge.rs` is the other end.
const { connect } = require("node:net");
const { json } = require("node:stream/consumers");

/** @typedef {{ name: string, description: string, parameters: object, strict: boolean }} ToolSpec */
/** @typedef {{ text: string, isError: boolean, isOver: boolean }} ToolAnswer */

const [port, token] = (process.env.COUNTERSIGN_BRIDGE ?? "").split(":");

/**
 * @param {object} request
 * @returns {Promise<any>}
 */
function ask(request) {
  const socket = connect(Number(port), "127.0.0.1");
  socket.write(`${token}${JSON.stringify(request)}\n`);
  return json(socket);
}

module.exports = {
  isOpen: Boolean(token),
  /** @type {() => Promise<ToolSpec[]>} */
  tools: () => ask({ ask: "tools" }),
  /** @type {(tool: string, args: object, model?: string) => Promise<ToolAnswer>} */
  call: (tool, args, model) => ask({ ask: "call", tool, arguments: args, model }),
  /** @type {(key: string) => Promise<void>} */
  hide: (key) => ask({ ask: "hide", key }),
};
