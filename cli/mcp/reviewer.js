// A review's tools, for a Claude Code or a Codex that was started to give it. An author's server has none of them.
const bridge = require("../bridge.js");
const { serve } = require("./serve.js");

serve(bridge.tools, async ({ name, args, meta }) => {
  // Codex tells its model nowhere else.
  const model = meta["x-codex-turn-metadata"]?.model;
  const { text, isError } = await bridge.call(name, args, model && `codex/${model}`);
  return { blocks: [text], isError };
});
