//! The way into [`plugin`] for the hooks and the MCP server of Claude Code and Codex.

use std::time::{Duration, SystemTime};

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};

use super::{convert, task};
use crate::app::plugin::submit::{self, ToolCall, ToolResult};
use crate::app::plugin::{self, hooks};
use crate::process::{Context, Program};

/// @internal
#[napi(object, object_to_js = false)]
pub struct Installation {
    pub agent_dir: String,
    /// How to start the `countersign` command.
    pub node: String,
    pub cli: String,
}

impl From<Installation> for plugin::Installation {
    fn from(Installation { agent_dir, node, cli }: Installation) -> Self {
        Self { agent_dir: agent_dir.into(), program: Program { node, cli } }
    }
}

/// Gives the JSON to print, if any. It blocks, as a hook's process has nothing else to do.
/// @internal
#[napi(catch_unwind)]
pub fn run_hook(
    env: &Env,
    host: String,
    input: String,
    uptime_seconds: f64,
    ours: Installation,
) -> Result<Option<String>> {
    let (context, _) = convert::context(env, None, None, Value::Null)?;
    let host = convert::word("The host", &host, "claude or codex")?;
    let called = SystemTime::now() - Duration::from_secs_f64(uptime_seconds);
    Ok(hooks::run(host, &input, called, &ours.into(), context).map(|output| output.to_string()))
}

/// @internal
#[napi(catch_unwind, ts_return_type = "Array<{ name: string; description: string; parameters: object }>")]
pub fn mcp_tools() -> Value {
    json!([submit::spec()])
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct McpCall<'env> {
    pub name: String,
    pub args: Value,
    pub meta: Value,
    #[napi(ts_type = "AbortSignal")]
    pub signal: Object<'env>,
    #[napi(ts_type = "(text: string) => void")]
    pub on_progress: task::Listener,
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct McpResult {
    pub blocks: Vec<String>,
    pub is_error: bool,
}

/// @internal
#[napi(catch_unwind, ts_return_type = "Promise<McpResult>")]
pub fn call_mcp_tool<'env>(env: &'env Env, call: McpCall<'env>, ours: Installation) -> Result<Object<'env>> {
    let McpCall { name, args, meta, signal, on_progress } = call;
    let (context, _) = convert::context(env, None, None, Value::Null)?;
    let context = Context { progress: task::progress(Some(on_progress)), ..context };
    task::spawn(env, Some(signal), move |cancel| {
        let call = ToolCall { name, arguments: args, meta };
        let ToolResult { blocks, is_error } = submit::call(&call, &ours.into(), Context { cancel, ..context });
        McpResult { blocks, is_error }
    })
}
