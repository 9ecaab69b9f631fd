//! Editing Codex's two files. The user's entries, comments and layout stay.
//!
//! Each edit gives the new text, nothing if the old one is right, or why the file cannot be read.

use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use toml_edit::{DocumentMut, InlineTable, Item, Table, Value};

use crate::app::plugin::NAME;
use crate::app::plugin::event::Moment;

pub const HOOK_SCRIPT: &str = "cli/countersign-hook.js";
pub const HOOKS: [Moment; 6] = [
    Moment::SessionStart,
    Moment::UserPromptSubmit,
    Moment::PreToolUse,
    Moment::PostToolUse,
    Moment::Stop,
    Moment::SessionEnd,
];

const SERVERS: &str = "mcp_servers";
const WRITING_TOOLS: &str = "^(Bash|apply_patch|mcp__.*)$";

pub fn is_our_hook(command: &str) -> bool {
    command.contains(HOOK_SCRIPT)
}

/// The command and the arguments of the server that has our name.
pub fn server(config: &str) -> Option<Vec<String>> {
    let document: DocumentMut = config.parse().ok()?;
    let server = document.get(SERVERS)?.get(NAME)?;
    let args = server.get("args").and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_str);
    Some(server.get("command").and_then(Item::as_str).into_iter().chain(args).map(str::to_owned).collect())
}

/// In an entry that is there already only `args` is set anew, since the user may have tuned the rest.
pub fn with_server(config: &str, entry: Option<&InlineTable>) -> Result<Option<String>, String> {
    // The error's full text quotes the line, which may hold a key.
    let mut document: DocumentMut = config.parse().map_err(|error: toml_edit::TomlError| {
        let start = error.span().map_or(0, |span| span.start);
        format!("line {}: {}", config.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1, error.message())
    })?;
    let before = document.to_string();
    let no_table = || format!("{SERVERS} and {SERVERS}.{NAME} must be tables");
    if let Some(entry) = entry {
        let mut unwritten = Table::new();
        unwritten.set_implicit(true);
        let is_inline = document.entry(SERVERS).or_insert(unwritten.into()).is_inline_table();
        if document[SERVERS].get(NAME).is_none() {
            let new = if is_inline { InlineTable::new().into() } else { table_at_end(&mut document).into() };
            document[SERVERS].as_table_like_mut().ok_or_else(no_table)?.insert(NAME, new);
        }
        let own = document[SERVERS][NAME].as_table_like_mut().ok_or_else(no_table)?;
        for (key, value) in entry {
            let bare = |value: &Value| value.clone().decorated("", "").to_string();
            let item = own.entry(key).or_insert(value.clone().into());
            if key == "args" && item.as_value().map(bare) != Some(bare(value)) {
                *item = value.clone().into();
            }
        }
    } else if let Some(own) = document.get_mut(SERVERS).and_then(|servers| servers.as_table_like_mut()?.remove(NAME)) {
        // What stands above our table is the user's, but for the blank line that we added.
        let above = own.as_table().and_then(|table| table.decor().prefix()?.as_str()).unwrap_or_default();
        let above = above
            .strip_suffix("\r\n")
            .or(above.strip_suffix('\n'))
            .filter(|rest| rest.is_empty() || rest.ends_with('\n'))
            .unwrap_or(above);
        document.set_trailing(format!("{above}{}", document.trailing().as_str().unwrap_or_default()));
    }
    let after = Some(document.to_string()).filter(|after| *after != before);
    Ok(after.map(|text| if config.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }))
}

/// One that follows all else, the last comments too.
fn table_at_end(document: &mut DocumentMut) -> Table {
    let mut table = Table::new();
    table.set_position(Some(isize::MAX));
    table
        .decor_mut()
        .set_prefix(format!("{}\n", document.trailing().as_str().unwrap_or_default().trim_end_matches([' ', '\t'])));
    document.set_trailing("");
    table
}

/// Codex keeps the user's trust by a hook's place in its list, so no hook of theirs may move.
pub fn with_hooks(text: &str, command: Option<&str>) -> Result<Option<String>, String> {
    if command.is_none() && !is_our_hook(text) {
        return Ok(None);
    }
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let top = root.object_value_or_create().ok_or("it must hold a JSON object")?;
    let events = top.object_value_or_create("hooks").ok_or("\"hooks\" must be an object")?;
    for moment in HOOKS {
        let name = &moment.to_string();
        let groups = events.array_value_or_create(name).ok_or(format!("\"{name}\" must be a list"))?;
        let ours: Vec<CstNode> = groups
            .elements()
            .iter()
            .flat_map(handlers)
            .filter(|it| command_of(it).is_some_and(|it| is_our_hook(&it)))
            .collect();
        match (command, ours.first().and_then(CstNode::as_object).and_then(|own| own.get("command"))) {
            (Some(command), None) => drop(groups.append(group(moment, command))),
            (Some(command), Some(own)) if ours.first().and_then(command_of).as_deref() != Some(command) => {
                own.set_value(json!(command))
            }
            (Some(_), Some(_)) => {}
            (None, _) => {
                ours.into_iter().for_each(CstNode::remove);
                // An emptied group stays if another follows it.
                groups
                    .elements()
                    .into_iter()
                    .rev()
                    .take_while(|group| handlers(group).is_empty())
                    .for_each(CstNode::remove);
                events.get(name).filter(|_| groups.elements().is_empty()).into_iter().for_each(|event| event.remove());
            }
        }
    }
    let after = root.to_string();
    let holds_nothing = after.split_whitespace().collect::<String>() == r#"{"hooks":{}}"#;
    Ok(Some(if holds_nothing { String::new() } else { after }).filter(|after| after != text))
}

fn handlers(group: &CstNode) -> Vec<CstNode> {
    group.as_object().and_then(|group| group.array_value("hooks")).map(|list| list.elements()).unwrap_or_default()
}

fn command_of(handler: &CstNode) -> Option<String> {
    handler.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
}

fn group(moment: Moment, command: &str) -> CstInputValue {
    match moment {
        Moment::PreToolUse | Moment::PostToolUse => {
            json!({ "matcher": WRITING_TOOLS, "hooks": [{ "type": "command", "command": command }] })
        }
        _ => json!({ "hooks": [{ "type": "command", "command": command }] }),
    }
}
