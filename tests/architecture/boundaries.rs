//! The kernel is small and knows no feature, and nothing that decides what a run does reads the clock.

use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const KERNEL: &str = "machine/";
const MOST_METHODS: usize = 100;
const FEATURES: [&str; 15] = [
    "c",
    "clang",
    "cproc",
    "llvm",
    "hare",
    "harec",
    "equiv",
    "equivalence",
    "sequence",
    "sequences",
    "property",
    "properties",
    "svcomp",
    "comp",
    "harness",
];
const CLOCK_READERS: [&str; 2] = ["watchdog/", "cli/terminal.rs"];
/// The ways to read the clock or to wait by it, each with the other files that may use it.
const CLOCKS: [(&str, &[&str]); 11] = [
    ("Instant", &[]),
    ("UNIX_EPOCH", &[]),
    // The cache compares the dates of files.
    ("SystemTime", &["frontend/cache.rs"]),
    ("elapsed", &[]),
    ("recv_timeout", &[]),
    ("wait_timeout", &[]),
    ("park_timeout", &[]),
    // A second signal or a stuck output ends the process.
    ("sleep", &["cli/signals.rs"]),
    // The watchdog leaves behind a Z3 that hangs.
    ("wait_at_most", &["solver/z3/thread.rs"]),
    // Unused files of the cache are removed.
    ("is_older_than", &["frontend/cache.rs"]),
    // These times are only printed.
    ("seconds_to_show", &["record/stats.rs", "record/report.rs"]),
];

/// The name below `src` and the text of each file that is no test.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let name = format!("{folder}{}", entry.file_name().to_str().unwrap());
        if entry.path().is_dir() && !name.ends_with("/tests") {
            found.extend(sources(&format!("{name}/")));
        } else if name.ends_with(".rs") && !name.ends_with("/tests.rs") {
            found.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
    found
}

/// The words of names and comments alike, in lower case.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(text.chars()).zip(text.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).map(String::from).collect()
}

fn features_in(text: &str) -> Vec<String> {
    words(text).into_iter().filter(|word| FEATURES.contains(&word.as_str())).collect()
}

/// The names that are called or that start a path, which leaves out variables.
fn used_names(tokens: TokenStream) -> Vec<String> {
    let tokens = Vec::from_iter(tokens);
    let names = tokens.iter().enumerate().flat_map(|(at, token)| match (token, tokens.get(at + 1)) {
        (TokenTree::Group(group), _) => used_names(group.stream()),
        (TokenTree::Ident(name), Some(TokenTree::Group(next))) if next.delimiter() == Delimiter::Parenthesis => {
            vec![name.to_string()]
        }
        (TokenTree::Ident(name), _) if name.to_string().starts_with(char::is_uppercase) => vec![name.to_string()],
        _ => Vec::new(),
    });
    names.collect()
}

fn clocks_in(file: &str, text: &str) -> Vec<String> {
    let is_forbidden = |name: &String| CLOCKS.iter().any(|(clock, users)| clock == name && !users.contains(&file));
    let may_read = CLOCK_READERS.iter().any(|reader| file.starts_with(reader));
    used_names(text.parse().unwrap()).into_iter().filter(|name| !may_read && is_forbidden(name)).collect()
}

fn methods_of_machine(text: &str) -> usize {
    let tokens = Vec::from_iter(text.parse::<TokenStream>().unwrap());
    let is_body = |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    let has = |item: &[TokenTree], word: &str| item.iter().any(|token| token.to_string() == word);
    let blocks = tokens.split_inclusive(|token| is_body(token) || token.to_string() == ";");
    let count = |item: &[TokenTree]| match item.last() {
        Some(TokenTree::Group(body)) => body.stream().into_iter().filter(|token| token.to_string() == "fn").count(),
        _ => 0,
    };
    blocks.filter(|item| has(item, "impl") && has(item, "Machine") && !has(item, "fn")).map(count).sum()
}

#[test]
fn the_kernel_names_no_language_and_no_feature() {
    let kernel = sources(KERNEL);
    assert!(kernel.iter().any(|(_, text)| text.contains("pub struct Machine")));
    for (file, text) in kernel {
        assert_eq!(features_in(&text), [""; 0], "in src/{file}");
    }
}

#[test]
fn only_the_watchdog_and_the_progress_display_read_the_clock() {
    for (file, text) in sources("") {
        assert_eq!(clocks_in(&file, &text), [""; 0], "in src/{file}");
    }
}

#[test]
fn the_machine_has_few_methods() {
    let count: usize = sources("").iter().map(|(_, text)| methods_of_machine(text)).sum();
    assert!((1..=MOST_METHODS).contains(&count), "`Machine` has {count} methods");
}

#[test]
fn each_rule_can_fail() {
    assert_eq!(features_in("fn is_hare(goal: NextSequence) {} // as in C"), ["hare", "sequence", "c"]);
    let timed = "fn f(now: u8) { if Instant::now() > end || start.elapsed() > now { sleep(now) } }";
    assert_eq!(clocks_in("fuzz/turn.rs", timed), ["Instant", "elapsed", "sleep"]);
    assert_eq!(clocks_in("watchdog/alarm.rs", timed), [""; 0]);
    assert_eq!(methods_of_machine("impl<'a> Machine<'a> { fn a() {} pub fn b() {} } impl Log { fn c() {} }"), 2);
}
