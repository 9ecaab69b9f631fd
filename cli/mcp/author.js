// `countersign mcp`.
const { callMcpTool, mcpTools } = require("../../index.js");
const installation = require("../installation.js");
const { serve } = require("./serve.js");

serve(mcpTools, (call) => callMcpTool(call, installation));
