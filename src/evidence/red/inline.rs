//! Rust's tests inside a source file. They stay while the code round them is put back.

use std::ops::Range;
use std::thread;

use proc_macro2::{TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::{Attribute, ImplItem, Item};

/// The parser recurses, and a stack that overflows would end the whole process.
const MAX_DEPTH: usize = 200;
const STACK_BYTES: usize = 256 * 1024 * 1024;

/// A file, or a module or an `impl` inside it.
#[derive(Default)]
struct Scope {
    /// Those of the scopes round it, and its own.
    name: String,
    /// Where an item can be added before all others, and after them.
    start: usize,
    end: usize,
    tests: Vec<Range<usize>>,
}

/// A Rust file, parted into its tests and the rest.
pub struct Parted<'a> {
    text: &'a str,
    scopes: Vec<Scope>,
    /// The modules in other files that only tests have. A file that is for tests as a whole has [`ITSELF`].
    pub test_modules: Vec<String>,
}

pub const ITSELF: &str = "self";

impl<'a> Parted<'a> {
    /// None if it is no Rust that we can read.
    pub fn of(text: &'a str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        // A thread of its own also frees what the parser keeps of each file.
        thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || Self::parse(text));
            parser.ok()?.join().ok()?
        })
    }

    fn parse(text: &'a str) -> Option<Self> {
        let tokens: TokenStream = text.parse().ok().filter(|tokens| !is_too_deep(tokens))?;
        let file: syn::File = syn::parse2(tokens).ok()?;
        let test_modules = Vec::from_iter(is_for_tests(&file.attrs).then(|| ITSELF.to_owned()));
        let mut parted = Self { text, scopes: Vec::new(), test_modules };
        parted.add_scope(String::new(), text.len(), &file.items);
        Some(parted)
    }

    fn add_scope(&mut self, name: String, end: usize, items: &[Item]) {
        let mut tests = Vec::new();
        for item in items {
            match item {
                _ if is_for_tests(attributes(item)) => {
                    tests.push(item.span().byte_range());
                    if let Item::Mod(module) = item
                        && module.content.is_none()
                    {
                        self.test_modules.push(module.ident.to_string());
                    }
                }
                Item::Mod(syn::ItemMod { ident, content: Some((braces, items)), .. }) => {
                    self.add_scope(format!("{name}::{ident}"), braces.span.close().byte_range().start, items);
                }
                Item::Impl(block) => {
                    let braces = block.brace_token.span;
                    let header = &self.text[block.impl_token.span.byte_range().start..braces.open().byte_range().start];
                    let tests =
                        block.items.iter().filter(|it| matches!(it, ImplItem::Fn(it) if is_for_tests(&it.attrs)));
                    let tests = tests.map(|it| it.span().byte_range()).collect();
                    let (name, end) = (format!("{name}::{}", squeezed(header)), braces.close().byte_range().start);
                    self.scopes.push(Scope { name, start: end, end, tests });
                }
                _ => {}
            }
        }
        let start = items.first().map_or(end, |item| item.span().byte_range().start);
        self.scopes.push(Scope { name, start, end, tests });
    }

    fn tests(&self) -> impl Iterator<Item = (&str, &str)> {
        self.scopes.iter().flat_map(|scope| scope.tests.iter().map(|at| (&*scope.name, &self.text[at.clone()])))
    }

    /// Whether it has a test that `other` lacks or words otherwise.
    pub fn has_tests_beyond(&self, other: &Parted) -> bool {
        let known: Vec<String> = other.tests().map(|(_, text)| squeezed(text)).collect();
        self.tests().any(|(_, text)| !known.contains(&squeezed(text)))
    }

    /// Whether it has a line of an example in its docs that `other` lacks. Those are tests too, and go with the code.
    pub fn has_examples_beyond(&self, other: &Parted) -> bool {
        let known = examples(other.text);
        examples(self.text).iter().any(|line| !known.contains(line))
    }

    pub fn has_same_code_as(&self, other: &Parted) -> bool {
        let [own, others] = [self, other].map(|it| it.with(Vec::new()));
        let lines =
            |text: &'_ str| text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect::<Vec<_>>();
        lines(&own) == lines(&others)
    }

    /// This file with the tests of `newer` in place of its own, and whether each of those has found its scope.
    pub fn with_tests_of(&self, newer: &Parted) -> (String, bool) {
        let place = |(name, text)| {
            let scope = self.scopes.iter().find(|scope| scope.name == name)?;
            Some((if gives_macros(text) { scope.start } else { scope.end }, text))
        };
        let placed: Vec<(usize, &str)> = newer.tests().filter_map(place).collect();
        let is_whole = placed.len() == newer.tests().count();
        (self.with(placed), is_whole)
    }

    /// Without its own tests, and with each of `added` at its place.
    fn with(&self, added: Vec<(usize, &str)>) -> String {
        let removals = self.scopes.iter().flat_map(|scope| &scope.tests).map(|at| (at.clone(), String::new()));
        let additions = added.into_iter().map(|(at, text)| (at..at, format!("\n{text}\n")));
        let mut edits: Vec<(Range<usize>, String)> = removals.chain(additions).collect();
        edits.sort_by_key(|(at, _)| (at.start, at.end));
        let (mut text, mut done) = (String::new(), 0);
        for (at, new) in edits {
            text.extend([&self.text[done..at.start], &new]);
            done = at.end;
        }
        text + &self.text[done..]
    }
}

/// A macro is known only below its definition.
fn gives_macros(item: &str) -> bool {
    item.split('{').next().is_some_and(|head| head.contains("macro_use") || head.contains("macro_rules!"))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn examples(text: &str) -> Vec<&str> {
    let docs = text.lines().filter_map(|line| line.trim().strip_prefix("///").or(line.trim().strip_prefix("//!")));
    let mut is_code = false;
    docs.filter(|line| {
        is_code ^= line.trim().starts_with("```");
        is_code
    })
    .collect()
}

fn is_too_deep(tokens: &TokenStream) -> bool {
    let mut open = vec![tokens.clone().into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
        if open.len() > MAX_DEPTH {
            return true;
        }
    }
    false
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(it) => &it.attrs,
        Item::Enum(it) => &it.attrs,
        Item::ExternCrate(it) => &it.attrs,
        Item::Fn(it) => &it.attrs,
        Item::Impl(it) => &it.attrs,
        Item::Macro(it) => &it.attrs,
        Item::Mod(it) => &it.attrs,
        Item::Static(it) => &it.attrs,
        Item::Struct(it) => &it.attrs,
        Item::Trait(it) => &it.attrs,
        Item::Type(it) => &it.attrs,
        Item::Use(it) => &it.attrs,
        _ => &[],
    }
}

/// `#[test]` and its kin, `#[cfg(test)]`, and `#[cfg(all(test, …))]`.
fn is_for_tests(attributes: &[Attribute]) -> bool {
    let names_test =
        |tokens: TokenStream| tokens.into_iter().any(|it| matches!(it, TokenTree::Ident(it) if it == "test"));
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg") => match &Vec::from_iter(list.tokens.clone())[..] {
            [TokenTree::Ident(name), TokenTree::Group(all)] => name == "all" && names_test(all.stream()),
            _ => names_test(list.tokens.clone()),
        },
        meta => meta.path().segments.last().is_some_and(|it| it.ident == "test" || it.ident == "rstest"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grafted(old: &str, new: &str) -> (String, bool) {
        let (text, is_whole) = Parted::of(old).unwrap().with_tests_of(&Parted::of(new).unwrap());
        (squeezed(&text), is_whole)
    }

    #[test]
    fn tests_go_to_their_own_scope_in_the_old_code() {
        let old = "\u{feff}fn é() { 1 }\r\nimpl A { fn a() {} } mod m { #[test] fn gone() {} } // end";
        let new = "fn é() { 2 } impl A { #[cfg(test)] fn b() {} } mod m { #[tokio::test] fn t() {} }\n\
                   /// Doc\n#[cfg(all(unix, test))] mod tests { const S: &str = \"}\"; }";
        let expected = "fn é() { 1 } impl A { fn a() {} #[cfg(test)] fn b() {} } mod m { #[tokio::test] fn t() {} } \
                        // end /// Doc #[cfg(all(unix, test))] mod tests { const S: &str = \"}\"; }";
        assert_eq!(grafted(old, new), (expected.into(), true));
    }

    #[test]
    fn a_macro_for_tests_stays_above_those_that_use_it() {
        let file = "#![no_std] #[cfg(test)] #[macro_use] mod a; #[cfg(test)] macro_rules! b { () => {} } mod user;";
        assert_eq!(grafted(file, &format!("{file} fn new() {{}}")), (file.into(), true));
    }

    #[test]
    fn what_only_looks_like_a_test_is_code() {
        let new = r##"#[cfg(not(test))] fn a() {} #[cfg(any(test, unix))] fn b() {} #[cfg(feature = "test")] fn c() {}
            const S: &str = "#[test] fn d() {}"; // #[cfg(test)]"##;
        assert_eq!(grafted("", new), (String::new(), true));
    }

    #[test]
    fn a_test_in_a_new_scope_is_missed_openly() {
        assert_eq!(grafted("", "mod new { #[test] fn t() {} }"), (String::new(), false));
    }

    #[test]
    fn what_is_no_rust_or_nests_without_end_is_not_read() {
        let deep = format!("const A: u8 = {}1{};", "(".repeat(100_000), ")".repeat(100_000));
        assert!(Parted::of(&deep).is_none() && Parted::of("fn {").is_none());
    }
}
