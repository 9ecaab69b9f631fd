//! What Claude Code and Codex give us: a hook's input, a reviewer's events, and Codex's two files.
#![no_main]

mod support;

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::app::plugin::codex::files::{server, with_hooks, with_server};
use pi_countersign::app::plugin::event::{Event, ToolUse};
use pi_countersign::review::hosts::claude::Claude;
use pi_countersign::review::hosts::codex::{Codex, server_entry};
use pi_countersign::review::hosts::headless::{Heard, Host, whole_lines};
use serde_json::{Value, json};
use support::{vary, word};

const WORDS: &[&str] = &["Write", "Bash", "error", "result", "system", "api_retry", "turn.failed", "Stop", "hooks"];
const TOML: &[&str] = &[
    "[mcp_servers]\n",
    "[mcp_servers.countersign]\n",
    "[mcp_servers.a]\n",
    "[[mcp_servers]]\n",
    "[b]\r\n",
    "mcp_servers = { a = 1 }\n",
    "mcp_servers.a.b = 1\n",
    "countersign.args = [1]\n",
    "command = 'x' # c\n",
    "# c\n",
];

static SAMPLES: LazyLock<[Value; 5]> = LazyLock::new(|| {
    let usage = json!({ "input_tokens": 1, "cached_input_tokens": 2, "output_tokens": 3 });
    [
        json!({
            "hook_event_name": "PreToolUse", "session_id": "a", "cwd": "a", "prompt": "a", "duration_ms": 1,
            "tool_name": "apply_patch", "tool_input": { "command": "*** Add File: a", "file_path": "a" },
        }),
        json!({ "type": "assistant", "message": { "id": "a", "content": [{ "text": "a" }], "usage": usage } }),
        json!({ "type": "result", "subtype": "init", "is_error": true, "result": "a", "usage": usage, "total_cost_usd": 1 }),
        json!({ "type": "turn.completed", "usage": usage, "item": { "type": "agent_message", "text": "a" } }),
        json!({ "hooks": { "Stop": [{ "hooks": [{ "command": "a" }] }, { "hooks": [] }], "PreToolUse": [] } }),
    ]
});

/// An edit is done in one go, and can be undone.
fn config(text: &str, path: &str) {
    let entry = server_entry("node", &[path], &[]);
    let Ok(Some(edited)) = with_server(text, Some(&entry)) else { return };
    assert_eq!(server(&edited).unwrap().last().unwrap(), path);
    assert_eq!(with_server(&edited, Some(&entry)), Ok(None));
    assert_eq!(server(&with_server(&edited, None).unwrap().unwrap()), None);
}

fn hooks(text: &str, path: &str) {
    let command = format!("node {path}/cli/countersign-hook.js");
    let Ok(Some(edited)) = with_hooks(text, Some(&command)) else { return };
    assert_eq!(with_hooks(&edited, Some(&command)), Ok(None));
    let removed = with_hooks(&edited, None).unwrap().unwrap();
    let Ok(before) = serde_json::from_str::<Value>(text) else { return };
    for later in [edited, removed].iter().filter(|later| !later.is_empty() && !text.contains("countersign")) {
        let (later, place) = (serde_json::from_str::<Value>(later).unwrap(), "/hooks/Stop/0/hooks/0");
        assert!(before.pointer(place).is_none_or(|users| later.pointer(place) == Some(users)), "no hook moves");
    }
}

fn check(data: &mut Unstructured) -> Result<()> {
    let sample = data.choose(&*SAMPLES)?;
    let (value, path) = (vary(data, sample, WORDS)?, word(data, &["a"])?.replace(char::is_control, ""));
    let text = if data.ratio(7, 8)? { value.to_string() } else { data.arbitrary()? };

    if let Ok(event) = serde_json::from_str::<Event>(&text) {
        assert_ne!(event.tool_use(), ToolUse::Edit(Vec::new()));
    }
    for host in [&Claude::default() as &dyn Host, &Codex::default()] {
        let mut heard = Heard::default();
        host.hear(&value, &mut heard);
        assert!(heard.usage.cost.total >= 0.0);
    }
    let (mut unread, bytes) = (Vec::new(), format!("{text}\n").into_bytes());
    let lines: String = bytes.chunks(data.int_in_range(1..=9)?).map(|chunk| whole_lines(&mut unread, chunk)).collect();
    assert_eq!(lines.as_bytes(), bytes);

    hooks(&text, &path);
    config(&(0..data.int_in_range(0..=6)?).map(|_| word(data, TOML)).collect::<Result<String>>()?, &path);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
