//! Holds the source to the order of the table of modules in docs/architecture.md.
//!
//! 1. A top-level module names only those before it in the table.
//! 2. The files of one top-level folder do not import each other in a circle. A name counts for the
//!    file that defines it, however it is re-exported.
//! 3. An inherent `impl` stands in the top-level module of its type. Elsewhere it would let an
//!    earlier module call a later one without naming it.
//!
//! The source is read as tokens, so paths in macro calls count too. Code under `#[cfg(test)]` does not.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Pairs of a top-level module and a type from another, to which it may add public methods.
const ALLOWED_IMPLS: &[(&str, &str)] = &[("api", "Options")];
const UNORDERED: [&str; 3] = ["lib", "main", "fuzzing"];
const ITEM_WORDS: [&str; 9] = ["const", "enum", "fn", "static", "struct", "trait", "type", "union", "mod"];

/// The segments of a path. For a module they start below `crate`.
type Segments = Vec<String>;
/// The text of a file below `src`.
type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Import,
    Reexport,
    Impl,
}

struct Mention {
    path: Segments,
    role: Role,
    line: usize,
}

#[derive(Default)]
struct Module {
    file: String,
    defined: BTreeSet<String>,
    imported: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    mentions: Vec<Mention>,
}

/// Where a path leads.
struct Target {
    module: Segments,
    is_item: bool,
    /// The top-level modules that it passes through.
    through: BTreeSet<String>,
}

struct Crate<'a> {
    read: Read<'a>,
    modules: BTreeMap<Segments, Module>,
}

fn word(token: Option<&TokenTree>) -> String {
    match token {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => "{}".into(),
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Bracket => "[]".into(),
        Some(TokenTree::Group(_)) => "()".into(),
        Some(token) => token.to_string(),
        None => String::new(),
    }
}

fn inside(token: &TokenTree) -> Vec<TokenTree> {
    if let TokenTree::Group(group) = token { group.stream().into_iter().collect() } else { Vec::new() }
}

fn child(module: &[String], name: &str) -> Segments {
    [module, &[name.to_owned()]].concat()
}

/// How many tokens come before the first of `ends`.
fn until(tokens: &[TokenTree], ends: &[&str]) -> usize {
    tokens.iter().position(|token| ends.contains(&&*word(Some(token)))).unwrap_or(tokens.len())
}

/// The path that the tokens start with.
fn leading_path(tokens: &[TokenTree]) -> Segments {
    let mut path = Vec::new();
    for step in tokens.chunks(3) {
        let TokenTree::Ident(name) = &step[0] else { break };
        path.push(name.to_string());
        if word(step.get(1)) + &word(step.get(2)) != "::" {
            break;
        }
    }
    path
}

/// Each path of a `use`, with the name that it binds or `*`, and its line.
fn use_paths(tokens: &[TokenTree], prefix: &[String]) -> Vec<(Segments, String, usize)> {
    let branch = |tokens: &[TokenTree]| {
        let Some(last) = tokens.last() else { return Vec::new() };
        let mut path = [prefix, &leading_path(tokens)].concat();
        if path.len() > 1 {
            path.pop_if(|name| name == "self");
        }
        match word(Some(last)).as_str() {
            "{}" => use_paths(&inside(last), &path),
            "self" => vec![(path.clone(), path[path.len() - 1].clone(), last.span().start().line)],
            name => vec![(path, name.into(), last.span().start().line)],
        }
    };
    tokens.split(|token| word(Some(token)) == ",").flat_map(branch).collect()
}

/// The type of an inherent `impl`, from the tokens after that word.
fn implemented_type(tokens: &[TokenTree]) -> Option<Segments> {
    let (mut depth, mut outside) = (0, Vec::new());
    for (at, token) in tokens[..until(tokens, &["{}", "where"])].iter().enumerate() {
        match word(Some(token)).as_str() {
            "<" => depth += 1,
            ">" if word(tokens.get(at - 1)) != "-" => depth -= 1,
            "for" if depth == 0 => return None,
            "dyn" => {}
            _ if depth == 0 => outside.push(token.clone()),
            _ => {}
        }
    }
    Some(leading_path(&outside))
}

/// How many tokens an attribute applies to.
fn attributed_length(tokens: &[TokenTree]) -> usize {
    let head = &tokens[..until(tokens, &[",", ";", "{}", ":"])];
    // A comma ends a field or an arm, but not an item, which may have generic parameters.
    let is_item = until(head, &ITEM_WORDS).min(until(head, &["impl"])) < head.len();
    until(tokens, if is_item { &[";", "{}"] } else { &[";", "{}", ","] }) + 1
}

impl Crate<'_> {
    fn load(&mut self, module: &[String]) {
        let stem = if module.is_empty() { "lib".into() } else { module.join("/") };
        let mut files = [format!("{stem}.rs"), format!("{stem}/mod.rs")].into_iter();
        let (text, file) = files.find_map(|file| Some(((self.read)(&file)?, file))).expect(&stem);
        let tokens: Vec<_> = text.parse::<TokenStream>().expect(&file).into_iter().collect();
        self.modules.insert(module.into(), Module { file, ..Module::default() });
        self.scan(module, &tokens, true);
    }

    fn scan(&mut self, module: &[String], tokens: &[TokenTree], is_outermost: bool) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let before = |count: usize| word(at.checked_sub(count).map(|at| &tokens[at]));
            let (rest, line) = (&tokens[at + 1..], token.span().start().line);
            let (own, next) = (self.modules.get_mut(module).unwrap(), word(rest.first()));
            let mut skipped = 0;
            match word(Some(token)).as_str() {
                "#" if next == "[]" && rest[0].to_string().replace(' ', "") == "[cfg(test)]" => {
                    skipped = attributed_length(rest);
                }
                "mod" if word(rest.get(1)) == ";" => {
                    self.load(&child(module, &next));
                    skipped = 1;
                }
                "mod" => {
                    let inline = Module { file: own.file.clone(), ..Module::default() };
                    self.modules.insert(child(module, &next), inline);
                    self.scan(&child(module, &next), &inside(&rest[1]), true);
                    skipped = 2;
                }
                "use" if next != "<" => {
                    skipped = until(rest, &[";"]);
                    let is_public = before(1) == "pub" || before(1) == "()" && before(2) == "pub";
                    let role = if is_public { Role::Reexport } else { Role::Import };
                    for (mut path, name, line) in use_paths(&rest[..skipped], &[]) {
                        if name == "*" {
                            own.globs.push(path.clone());
                            path.push(name);
                        } else {
                            own.imported.insert(name, path.clone());
                        }
                        own.mentions.push(Mention { path, role, line });
                    }
                }
                "impl" if ["", ";", "{}", "[]"].contains(&&*before(1)) => {
                    own.mentions.extend(implemented_type(rest).map(|path| Mention { path, role: Role::Impl, line }));
                }
                "{}" | "[]" | "()" => self.scan(module, &inside(token), false),
                keyword if ITEM_WORDS.contains(&keyword) && is_outermost => {
                    own.defined.insert(next);
                }
                name if matches!(token, TokenTree::Ident(_)) => {
                    let path = leading_path(&tokens[at..]);
                    skipped = 3 * (path.len() - 1);
                    let is_member = before(1) == "fn" || before(1) == "." && before(2) != ".";
                    // A lone word in lower case is a variable unless it is called.
                    if !is_member && (path.len() > 1 || name.starts_with(char::is_uppercase) || next == "()") {
                        own.mentions.push(Mention { path, role: Role::Import, line });
                    }
                }
                _ => {}
            }
            at += 1 + skipped;
        }
    }

    /// `None` for what lies outside the crate. `depth` bounds globs that lead to each other.
    fn resolve(&self, from: &[String], path: &[String], depth: u8) -> Option<Target> {
        let Some((name, rest)) = path.split_first() else {
            return Some(Target {
                module: from.into(),
                is_item: false,
                through: from.iter().take(1).cloned().collect(),
            });
        };
        let (own, deeper) = (&self.modules[from], depth.checked_sub(1)?);
        let is_module = self.modules.contains_key(&child(from, name));
        let mut target = match name.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "self" => self.resolve(from, rest, depth),
            "super" => self.resolve(from.split_last()?.1, rest, depth),
            // A module and a function may share a name.
            _ if is_module && !rest.is_empty() => self.resolve(&child(from, name), rest, depth),
            _ if name == "*" || own.defined.contains(name) => {
                Some(Target { module: from.into(), is_item: true, through: BTreeSet::new() })
            }
            _ if own.imported.contains_key(name) => self.resolve(from, &[&own.imported[name], rest].concat(), deeper),
            _ if is_module => self.resolve(&child(from, name), rest, depth),
            _ => own.globs.iter().find_map(|glob| {
                let source = self.resolve(from, glob, deeper / 2).filter(|source| !source.is_item)?;
                self.resolve(&source.module, path, deeper / 2)
            }),
        }?;
        target.through.extend(from.first().cloned());
        Some(target)
    }

    fn quote(&self, file: &str, line: usize) -> String {
        format!("src/{file}:{line}: {}", (self.read)(file).unwrap().lines().nth(line - 1).unwrap().trim())
    }
}

/// For each file, the files that it imports and the first line that does so.
type Imports<'a> = BTreeMap<&'a str, BTreeMap<&'a str, usize>>;

/// The shortest circle through a file, from that file back to it.
fn circle<'a>(imports: &Imports<'a>, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut routes, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(route) = routes.pop_front() {
        for &next in imports.get(route[route.len() - 1]).into_iter().flat_map(BTreeMap::keys) {
            let longer = [&route[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            routes.extend(seen.insert(next).then_some(longer));
        }
    }
    None
}

/// The backquoted names in the first column of the table under `## Modules`.
fn documented_order(page: &str) -> Vec<&str> {
    let section = page.lines().skip_while(|line| *line != "## Modules").skip(1);
    let rows = section.skip_while(|line| !line.starts_with(['|', '#'])).take_while(|line| line.starts_with('|'));
    let names = rows.filter_map(|row| row.split('|').nth(1)).flat_map(|cell| cell.split('`').skip(1).step_by(2));
    names.filter(|name| !UNORDERED.contains(name)).collect()
}

fn complaints(page: &str, read: Read, allowed_impls: &[(&str, &str)]) -> BTreeSet<String> {
    let mut source = Crate { read, modules: BTreeMap::new() };
    source.load(&[]);
    let (order, mut found, mut imports) = (documented_order(page), BTreeSet::new(), Imports::new());
    let rank = |name: &str| order.iter().position(|listed| *listed == name);
    for name in order.iter().filter(|name| !source.modules.contains_key(&child(&[], name))) {
        found.insert(format!("`{name}` is in the table of modules, but not in src/"));
    }
    for (path, module) in &source.modules {
        let Some(top) = path.first().filter(|top| !UNORDERED.contains(&top.as_str())) else { continue };
        if rank(top).is_none() {
            found.insert(format!("`{top}` is in src/, but not in the table of modules"));
        }
        for mention in &module.mentions {
            let Some(target) = source.resolve(path, &mention.path, 16) else { continue };
            let quote = || source.quote(&module.file, mention.line);
            // What was imported is reported at its `use` alone.
            let is_repeat = module.imported.contains_key(&mention.path[0]);
            for later in target.through.iter().filter(|name| rank(top).is_some() && rank(name) > rank(top)) {
                found
                    .extend((!is_repeat).then(|| format!("`{top}` names `{later}`, which comes later\n  {}", quote())));
            }
            let (Some(owner), file) = (target.module.first(), &source.modules[&target.module].file) else { continue };
            let name = &mention.path[mention.path.len() - 1];
            if mention.role == Role::Impl && owner != top && !allowed_impls.contains(&(top, name)) {
                found.insert(format!("`{top}` adds methods to `{name}`, which belongs to `{owner}`\n  {}", quote()));
            }
            if mention.role != Role::Reexport && target.is_item && owner == top && *file != module.file {
                imports.entry(&module.file).or_default().entry(file).or_insert(mention.line);
            }
        }
    }
    let mut reported = BTreeSet::new();
    for files in imports.keys().filter_map(|file| circle(&imports, file)) {
        if reported.insert(BTreeSet::from_iter(files.clone())) {
            let lines: Vec<_> = files.windows(2).map(|step| source.quote(step[0], imports[step[0]][step[1]])).collect();
            found.insert(format!("a circle: {}\n  {}", files.join(" -> "), lines.join("\n  ")));
        }
    }
    found
}

#[test]
fn modules_import_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let found = complaints(&page, &|file| fs::read_to_string(root.join("src").join(file)).ok(), ALLOWED_IMPLS);
    assert!(found.is_empty(), "\n{}\n", Vec::from_iter(found).join("\n"));
}

/// The complaints about a crate of `low` and then `high`, in which `changes` replace files.
fn sample(changes: &[(&str, &str)]) -> Vec<String> {
    let page =
        "| `other` |\n## Modules\n\nSee `this`.\n\n| Module |\n|---|\n| `low`, `high` | Not `that`. |\n\n| `other` |";
    let files = [
        ("lib.rs", "mod high; mod low; pub use high::High;"),
        ("high.rs", "use crate::low::A; pub struct High(A); impl High {} impl Clone for A {}"),
        ("low/mod.rs", "mod a; mod b; pub use a::A; pub use b::*; pub const SHARED: u8 = 0;"),
        ("low/a.rs", "use super::SHARED; pub struct A; pub struct Allowed;"),
        ("low/b.rs", "use super::A; pub struct B; impl A {}"),
    ];
    let read = |name: &str| changes.iter().chain(&files).find(|file| file.0 == name).map(|file| file.1.to_owned());
    Vec::from_iter(complaints(page, &read, &[("high", "Allowed")]))
}

#[test]
fn a_crate_in_order_passes() {
    assert_eq!(sample(&[]), [""; 0]);
}

#[test]
fn the_table_lists_exactly_the_modules() {
    let found = sample(&[("lib.rs", "mod low; mod new; mod fuzzing;"), ("new.rs", ""), ("fuzzing.rs", "")]);
    let expected =
        ["`high` is in the table of modules, but not in src/", "`new` is in src/, but not in the table of modules"];
    assert_eq!(found, expected);
}

#[test]
fn naming_a_later_module_fails() {
    for line in [
        "use crate::high::High; fn f(_: High) {}",
        "use crate::{low::A, high::{self as other}};",
        "pub use crate::high::*;",
        "use crate::High;",
        "fn f() -> super::super::high::High {}",
        "fn f() { assert!(matches!(x, crate::high::High(_))) }",
        "mod inner { use super::super::super::high; }",
        "struct S { #[cfg(test)] a: u8, b: crate::High }",
        "#[cfg(test)] use std::{env, fs}; #[cfg(not(test))] use crate::High;",
    ] {
        let expected = format!("`low` names `high`, which comes later\n  src/low/b.rs:2: {line}");
        assert_eq!(sample(&[("low/b.rs", &format!("\n{line}"))]), [expected]);
    }
}

#[test]
fn tests_comments_and_strings_are_exempt() {
    for text in [
        "#[cfg(test)] mod tests;",
        "#[cfg(test)] mod tests { use crate::High; }",
        "#[cfg(test)] pub fn f<T, U>(_: crate::High) {}",
        "/// [`crate::High`]\nconst S: &str = \"crate::High\"; // crate::High",
    ] {
        assert_eq!(sample(&[("low/b.rs", text), ("low/b/tests.rs", "use crate::High;")]), [""; 0], "{text}");
    }
}

#[test]
fn a_circle_of_files_fails() {
    for import in ["use super::b::B;", "use super::B;", "use super::b; type T = b::B;", "type T = crate::low::B;"] {
        let line = format!("{import} pub struct A;");
        let expected = format!(
            "a circle: low/a.rs -> low/b.rs -> low/a.rs\n  src/low/a.rs:1: {line}\n  \
             src/low/b.rs:1: use super::A; pub struct B; impl A {{}}"
        );
        assert_eq!(sample(&[("low/a.rs", &line)]), [expected]);
    }
}

#[test]
fn a_circle_through_the_folders_own_file_fails() {
    for (usage, files) in [("A", "low/a.rs -> low/mod.rs"), ("b::B", "low/a.rs -> low/mod.rs -> low/b.rs")] {
        let text = format!("mod a; mod b; pub use a::A; const SHARED: {usage} = 0;");
        let found = sample(&[("low/mod.rs", &text)]);
        let title = format!("a circle: {files} -> low/a.rs\n");
        assert!(matches!(&found[..], [only] if only.starts_with(&title)), "{found:#?}");
    }
}

#[test]
fn methods_on_another_modules_type_fail() {
    for line in ["use crate::low::A; impl A {}", "impl<F: Fn() -> u8> crate::low::A<F> where for<'a> F: Copy {}"] {
        let expected = format!("`high` adds methods to `A`, which belongs to `low`\n  src/high.rs:1: {line}");
        assert_eq!(sample(&[("high.rs", line)]), [expected]);
    }
    assert_eq!(sample(&[("high.rs", "impl crate::low::a::Allowed {}")]), [""; 0]);
}
