//! What a source file says and harec's output does not: its imports, its comments, the names of its
//! variables, and which of its assertions speak of parameters.

use std::collections::BTreeMap;

use super::tokens::{Token, after, group, split, starts_with, statement, tokens};

const WARNINGS: [&str; 7] = ["abort", "assert", "must", "panic", "crash", "programming error", "undefined"];

#[derive(Clone)]
pub struct Source {
    /// As the user could open it.
    pub name: String,
    pub text: String,
}

#[derive(Default)]
pub struct Contract {
    /// The lines of the assertions that say what callers must pass.
    pub lines: Vec<u32>,
    pub warns: bool,
    /// The name and the line of each that the body declares.
    pub variables: Vec<(String, u32)>,
}

/// Without the annotations before it.
fn bare<'a, 't>(mut declaration: &'a [Token<'t>]) -> &'a [Token<'t>] {
    while let Some((_, rest)) = declaration.get(1..).filter(|_| starts_with(declaration, "#")).and_then(group) {
        declaration = rest;
    }
    declaration
}

/// The name of the function that it declares, and what follows that.
fn function<'a, 't>(declaration: &'a [Token<'t>]) -> Option<(&'t str, &'a [Token<'t>])> {
    let keyword =
        declaration.iter().position(|token| matches!(token.text, "fn" | "type" | "def" | "let" | "const" | "use"))?;
    let (name, rest) = declaration[keyword + 1..].split_first().filter(|_| declaration[keyword].text == "fn")?;
    Some((name.text, rest))
}

impl Source {
    pub fn imports(&self) -> Vec<String> {
        let all = tokens(&self.text);
        let paths = split(&all, ";").into_iter().map(bare).filter(|own| starts_with(own, "use"));
        paths.filter_map(|own| after(own, "=").unwrap_or(&own[1..]).first()).map(|name| name.text.into()).collect()
    }

    pub fn has_main(&self) -> bool {
        split(&tokens(&self.text), ";").into_iter().filter_map(function).any(|(name, _)| name == "main")
    }

    /// With its private functions and types exported, so that harec declares those too.
    pub fn opened(&self) -> Source {
        let (all, mut text) = (tokens(&self.text), self.text.clone());
        for declaration in split(&all, ";").into_iter().map(bare).rev() {
            if starts_with(declaration, "fn") || starts_with(declaration, "type") {
                text.insert_str(declaration[0].start, "export ");
            }
        }
        Source { name: self.name.clone(), text }
    }

    /// By the function's name.
    pub fn contracts(&self) -> BTreeMap<String, Contract> {
        let (all, starts) = (tokens(&self.text), Vec::from_iter(self.text.match_indices('\n').map(|(at, _)| at)));
        let line = |token: &Token| starts.partition_point(|&at| at < token.start) as u32 + 1;
        let contract = |declaration: &[Token]| {
            let (name, rest) = function(bare(declaration)).filter(|_| !starts_with(bare(declaration), "@test"))?;
            let (parameters, rest) = group(rest)?;
            let names = Vec::from_iter(split(parameters, ",").into_iter().map(|parameter| parameter[0].text));
            let above =
                self.text[..declaration[0].start].lines().rev().take_while(|line| line.trim_start().starts_with("//"));
            let warns = above.map(str::to_lowercase).any(|line| WARNINGS.iter().any(|word| line.contains(word)));
            let body = after(rest, "=")?;
            let statements =
                split(group(body).filter(|_| starts_with(body, "{")).map_or(body, |(inside, _)| inside), ";");
            let is_stated =
                |statement: &&[Token]| is_check(statement) && statement.iter().any(|token| names.contains(&token.text));
            let candidates = statements.into_iter().take_while(|statement| warns || is_check(statement));
            let lines = candidates.filter(is_stated).flat_map(|own| line(&own[0])..=line(&own[own.len() - 1]));
            let variables = declared_names(body).into_iter().map(|name| (name.text.into(), line(name))).collect();
            Some((name.to_owned(), Contract { lines: lines.collect(), warns, variables }))
        };
        split(&all, ";").into_iter().filter_map(contract).collect()
    }
}

/// In the order of the text. Those in a `defer` are left out, since harec makes them elsewhere.
fn declared_names<'a, 't>(body: &'a [Token<'t>]) -> Vec<&'a Token<'t>> {
    let (mut names, mut deferred_until) = (Vec::<&Token>::new(), 0);
    for (at, token) in body.iter().enumerate() {
        let (before, statement) = (body[at.saturating_sub(1)].text, || statement(&body[at + 1..]));
        match token.text {
            "defer" => deferred_until = deferred_until.max(at + statement().len()),
            "let" | "const" if at > deferred_until && matches!(before, "{" | ";" | "(" | "case" | ">") => {
                // What follows the binding of a case is its body.
                let bindings = split(statement(), ",");
                for binding in bindings.into_iter().take(if before == "case" { 1 } else { usize::MAX }) {
                    let parts = group(binding).filter(|_| starts_with(binding, "(")).map_or(&binding[..1], |own| own.0);
                    names.extend(parts.iter().filter(|own| !matches!(own.text, "," | "_")));
                }
            }
            _ => {}
        }
    }
    names.sort_by_key(|name| name.start);
    names
}

/// Whether it is an assertion, or an `if` that does nothing but abort.
fn is_check(statement: &[Token]) -> bool {
    let aborts = |body: &[Token]| match group(body).filter(|_| starts_with(body, "{")) {
        Some((inside, rest)) => starts_with(inside, "abort") && rest.is_empty(),
        None => starts_with(body, "abort") && group(&body[1..]).is_some_and(|(_, rest)| rest.is_empty()),
    };
    starts_with(statement, "assert")
        || starts_with(statement, "if") && group(&statement[1..]).is_some_and(|(_, body)| aborts(body))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Source { name: String::new(), text: text.into() }
    }

    #[test]
    fn each_form_of_import_names_its_module() {
        let text = "// use no;\nuse a; use b::c; use d = e::f; use g::{h, i}; use j::k::*; def S = \"use l;\";";
        assert_eq!(source(text).imports(), ["a", "b::c", "e::f", "g", "j::k"]);
    }

    #[test]
    fn only_private_functions_and_types_are_opened() {
        let opened =
            source("fn a() void = { f(';'); }; export fn b() void; @test fn c() void = void; type d = *fn() void;")
                .opened();
        assert_eq!(
            opened.text,
            "export fn a() void = { f(';'); }; export fn b() void; @test fn c() void = void; export type d = *fn() void;"
        );
    }

    #[test]
    fn an_assertion_is_a_precondition_if_it_opens_the_function_or_is_documented() {
        let body =
            "fn f(n: int) void = {\nassert(n > 0);\nif (n > 9) abort();\nwork();\nassert(n != 5);\nassert(ready);\n};";
        assert_eq!(source(body).contracts()["f"].lines, [2, 3]);
        assert_eq!(source(&format!("// Aborts on 5.\n{body}")).contracts()["f"].lines, [3, 4, 6]);
    }
}
