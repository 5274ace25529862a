//! The part of the library that is written in C, as the IL that `scripts/build-il` makes of it.
//! Like an archive's, a member is parsed only for a program that needs one of its symbols.

macro_rules! members {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("prelude/", $name, ".qbe")))),*]
    };
}

const MEMBERS: &[(&str, &str)] = members![
    "addresses",
    "c11_threads",
    "calendar",
    "calendar_parse",
    "calendar_text",
    "case_tables",
    "children",
    "clocks",
    "complain",
    "conditions",
    "contents",
    "ctype",
    "descriptors",
    "directories",
    "divide",
    "duplicate",
    "environment",
    "errno",
    "files",
    "hare_environment",
    "hare_slices",
    "hare_system",
    "listing",
    "locale",
    "locks",
    "mappings",
    "memory_extras",
    "multibyte",
    "names",
    "newlib",
    "options",
    "outside",
    "paths",
    "patterns",
    "power",
    "random",
    "regex",
    "regex_match",
    "scan",
    "signals",
    "sockets",
    "sort",
    "standard_streams",
    "status",
    "stream_extensions",
    "stream_input",
    "stream_open",
    "stream_output",
    "stream_scan",
    "stream_state",
    "system",
    "terminal",
    "threads",
    "tokens",
    "transfer",
    "users",
    "waiting",
    "wide",
    "wide_classes",
    "wide_streams"
];

/// The name and IL of the member that defines a symbol.
pub fn find_member(symbol: &str) -> Option<(&'static str, &'static str)> {
    let exports = |il: &str| {
        let list = il.lines().next().and_then(|line| line.strip_prefix("# exports: "));
        list.expect("a member starts with its exports").split(' ').any(|name| name == symbol)
    };
    MEMBERS.iter().copied().find(|(_, il)| exports(il))
}
