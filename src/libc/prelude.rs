//! The part of the library that is written in C, as the IL that `scripts/build-il` makes of it.
//! Like an archive's, a member is parsed only for a program that needs one of its symbols.

macro_rules! members {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("prelude/", $name, ".qbe")))),*]
    };
}

const MEMBERS: &[(&str, &str)] = members![
    "calendar",
    "calendar_text",
    "case_tables",
    "complain",
    "ctype",
    "descriptors",
    "directories",
    "divide",
    "duplicate",
    "environment",
    "errno",
    "files",
    "hare_slices",
    "hare_system",
    "locks",
    "mappings",
    "memory_extras",
    "options",
    "paths",
    "power",
    "random",
    "scan",
    "signals",
    "sort",
    "standard_streams",
    "status",
    "stream_extensions",
    "stream_input",
    "stream_scan",
    "stream_state",
    "system",
    "threads",
    "tokens",
    "wide"
];

/// The name and IL of the member that defines a symbol.
pub fn find_member(symbol: &str) -> Option<(&'static str, &'static str)> {
    let exports = |il: &str| {
        let list = il.lines().next().and_then(|line| line.strip_prefix("# exports: "));
        list.expect("a member starts with its exports").split(' ').any(|name| name == symbol)
    };
    MEMBERS.iter().copied().find(|(_, il)| exports(il))
}
