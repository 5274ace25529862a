//! Gives the symbols in harec's IL their names in Hare, and joins the runtime to qsym's models of it.

use std::collections::BTreeMap;

use logos::Logos;
use rustc_hash::FxHashMap;

use super::modules::UNNAMED;
use crate::source::description::TEST_SUFFIX;

/// The runtime's own versions of these are left unused, since the models check what they are given.
const MODELLED: [&str; 12] = [
    "rt.abort",
    "rt.abort_fixed",
    "rt.malloc",
    "rt.realloc",
    "rt.free",
    "rt.ensure",
    "rt.unensure",
    "rt.memcpy",
    "rt.memmove",
    "rt.memset",
    "rt.strcmp",
    "rt.fini",
];

/// Does what the runtime's entry point does before any `@init` function.
pub const START: &str = "
function $qsym.start() {
@start
	call $qsym.command_line(l $rt.argc, l $rt.argv, l $rt.envp)
	ret
}
section \".init_array.0\"
data $qsym.starts = { l $qsym.start }
";

/// Has the two functions of `os` that look a variable up first make it an input. `os` keeps them in `envp`, once `getenvs` has run.
pub fn ask_for_variables(il: &str) -> String {
    let head = |name: &str| il.lines().find(|line| defined(line) == Some(name));
    let Some(getenvs) = head("os.envp").and(head("os.getenvs")) else { return il.into() };
    let result = getenvs.split_whitespace().find(|word| word.starts_with(':')).unwrap_or("l");
    let (mut text, mut parameter) = (String::with_capacity(il.len()), None);
    for line in il.split_inclusive('\n') {
        text.push_str(line);
        if matches!(defined(line), Some("os.getenv" | "os.unsetenv")) {
            parameter = line.split_once('%').and_then(|(_, rest)| rest.split(')').next());
        } else if let Some(name) = parameter.take_if(|_| line.starts_with('@')) {
            text += &format!("\tcall $qsym.before_lookup(l %{name})\n");
        }
    }
    // It comes last, where the type of the result has been defined.
    text + &format!(
        "
function $qsym.before_lookup(l %name) {{
@start
	%all ={result} call $os.getenvs()
	call $qsym.ask_variable(l %name, l $os.envp)
	ret
}}
"
    )
}

#[derive(Logos, PartialEq)]
enum Lexeme {
    #[regex(r"\$[A-Za-z0-9_.]+")]
    Symbol,
    #[regex(r":[A-Za-z][A-Za-z0-9_.]*")]
    Type,
    #[regex(r#""([^"\\\n]|\\.)*""#)]
    #[regex(r"#[^\n]*", allow_greedy = true)]
    #[regex(r##"[^$:"#]+"##)]
    Other,
}

/// The symbol that a line defines.
pub fn defined(line: &str) -> Option<&str> {
    let rest = line
        .split_once('$')
        .filter(|(head, _)| ["function ", "data ", "thread "].iter().any(|word| head.starts_with(word)))?
        .1;
    rest.split(['(', ' ']).next()
}

/// For those of a module's symbols that other modules could see, their names in Hare.
pub fn public_names<'a>(module: &str, il: &'a str) -> impl Iterator<Item = (String, String)> + use<'a> {
    let (prefix, qualifier) =
        (module.replace("::", ".") + ".", if module == UNNAMED { String::new() } else { format!("{module}::") });
    il.lines()
        .filter_map(defined)
        .filter_map(move |symbol| Some((symbol.to_owned(), format!("{qualifier}{}", symbol.strip_prefix(&prefix)?))))
}

/// A test's function has a number, and a table gives its name.
fn test_names(il: &str) -> BTreeMap<&str, String> {
    let strings: BTreeMap<&str, &str> =
        il.lines().filter_map(|line| Some((defined(line)?, line.split('"').nth(1)?))).collect();
    let named = |line| {
        let mut symbols = str::split(line, '$').skip(2).filter_map(|rest| rest.split([',', ' ']).next());
        let name = strings.get(symbols.next()?)?;
        Some((symbols.next()?, format!("{}{TEST_SUFFIX}", name.strip_prefix(&format!("{UNNAMED}::")).unwrap_or(name))))
    };
    il.lines().filter(|line| line.starts_with("data $.test.")).filter_map(named).collect()
}

pub struct Names {
    pub public: FxHashMap<String, String>,
    /// The numbers for the reasons of an abort changed in 0.25.
    pub has_new_reasons: bool,
}

impl Names {
    /// `suffix` goes after each private name that harec has made up.
    pub fn rename(&self, il: &str, suffix: &str) -> String {
        let (tests, mut text) = (test_names(il), String::with_capacity(il.len()));
        let is_numbered = |symbol: &str| symbol.rsplit_once('.').is_some_and(|(_, last)| last.parse::<u32>().is_ok());
        for line in il.split_inclusive('\n') {
            for (lexeme, span) in Lexeme::lexer(line).spanned() {
                let (whole, symbol) = (&line[span.clone()], line.get(span.start + 1..span.end).unwrap_or_default());
                match lexeme {
                    Ok(Lexeme::Symbol)
                        if symbol == "rt.abort_fixed" && self.has_new_reasons && defined(line).is_none() =>
                    {
                        text.push_str("$qsym.abort_fixed")
                    }
                    Ok(Lexeme::Symbol) if MODELLED.contains(&symbol) && defined(line) != Some(symbol) => {
                        text.push_str(whole)
                    }
                    Ok(Lexeme::Symbol) if let Some(name) = self.public.get(symbol).or(tests.get(symbol)) => {
                        text.extend(["$\"", name, "\""])
                    }
                    Ok(Lexeme::Symbol | Lexeme::Type) if is_numbered(symbol) => text.extend([whole, suffix]),
                    _ => text.push_str(whole),
                }
            }
        }
        text
    }
}
