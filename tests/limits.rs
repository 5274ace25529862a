//! Programs that would use up memory or time end in a verdict, and input past a limit in a refusal.

mod common;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use common::{Run, qsym_on};

const HUGE: &str = "data $huge = { z 4000000000 }\n";
const ENDLESS: &str = "@loop; jmp @loop";
/// One instruction takes four more megabytes.
const HOARDING: &str = "%source =l call $malloc(l 4000000); @loop; %copy =l call $malloc(l 4000000); \
                        call $memcpy(l %copy, l %source, l 4000000); jmp @loop";
/// Asks for the factors of a prime.
const FACTORING: &str = "%low =l and %x, 4294967295; %high =l shr %x, 32; %product =l mul %low, %high; \
                         %is_found =w ceql %product, 9223372036854775783; jnz %is_found, @yes, @no; @yes; hlt; @no; ret 0";

fn function(header: &str, body: &str) -> String {
    format!("{HUGE}export function w ${header} {{\n@start\n{}\n}}\n", body.replace("; ", "\n"))
}

fn main_of(body: &str) -> String {
    function("main()", body)
}

/// With at most 1 GiB of addresses, which counts stacks and libraries too.
fn capped(text: &str, words: &[&str]) -> Run {
    let mut shell = Command::new("sh");
    let cap = if cfg!(target_os = "linux") { "ulimit -v 1048576 && " } else { "" };
    shell.args(["-c", &format!("{cap}exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_qsym")]).args(words);
    common::run(shell, text.as_bytes())
}

/// The status and the findings of `check`.
fn check(text: &str, options: &[&str]) -> (Option<i32>, String) {
    let run = capped(text, &[&["check", "-", "main", "--format=json"], options].concat());
    (run.status, run.findings().join(" "))
}

fn gap(reason: &str) -> (Option<i32>, String) {
    (Some(3), reason.into())
}

#[test]
fn an_object_costs_only_what_is_written() {
    let fill = "call $memset(l $huge, w 7, l 4000000000); ";
    let read = |offset: u64| format!("%at =l add $huge, {offset}; %byte =w loadub %at; ret %byte");
    assert_eq!(capped(&main_of(&read(3_999_999_999)), &["run", "-"]).status, Some(0));
    assert_eq!(capped(&main_of(&(fill.to_owned() + &read(3_999_999_999))), &["run", "-"]).status, Some(7));
    assert_eq!(check(&main_of(&read(4_000_000_000)), &[]), (Some(1), "out-of-bounds".into()));
}

#[test]
fn a_stack_object_past_the_limit_is_a_gap() {
    let body = |size: u64| main_of(&format!("%p =l alloc8 {size}; %q =l add %p, 8; storew 1, %q; ret 0"));
    let endless_stack = ["--allow=stack-overflow"];
    assert_eq!(check(&body(1 << 40), &endless_stack), (Some(0), String::new()));
    assert_eq!(check(&body((1 << 40) + 1), &endless_stack), gap("too-large"));
    assert_eq!(check(&body(1 << 60), &endless_stack), gap("too-large"));
    assert_eq!(check(&body(1 << 60), &[]), (Some(1), "stack-overflow".into()));
}

#[test]
fn a_heap_block_past_the_limit_is_not_given() {
    let body = "%p =l call $malloc(l 1152921504606846976); storeb 1, %p; ret 0";
    assert_eq!(check(&main_of(body), &[]), (Some(1), "null-dereference".into()));
}

#[test]
fn a_comparison_past_the_limit_is_a_gap() {
    assert_eq!(
        check(&main_of("%order =w call $memcmp(l $huge, l $huge, l 4000000000); ret %order"), &[]),
        gap("too-large")
    );
}

#[test]
fn deep_recursion_returns_and_endless_recursion_ends() {
    let down = "jnz %n, @more, @end; @more; %m =w sub %n, 1; %r =w call $main(w %m); ret %r; @end; ret 0";
    assert_eq!(check(&function("main(w %n)", down), &["--arg=n=199000"]), (Some(0), String::new()));
    let endless = main_of("%frame =l alloc8 100000; %at =l add %frame, 8; storew 1, %at; %r =w call $main(); ret %r");
    assert_eq!(check(&endless, &[]), (Some(1), "stack-overflow".into()));
    assert_eq!(check(&endless, &["--allow=stack-overflow"]), gap("call-depth"));
    assert!(
        capped(&endless, &["run", "--allow=stack-overflow", "-"]).stderr.contains("calls nest more than 2^20 deep")
    );
}

#[test]
fn paths_that_wait_share_the_inputs_that_a_loop_has_made() {
    let summing = |name: &str, sum: &str| {
        let round = format!("%r =w call $outside(w %i); %t =w add {sum}; %i =w add %i, 1; %on =w csltw %i, %n");
        let body = format!("%i =w copy 0; %t =w copy 0; @loop; {round}; jnz %on, @loop, @end; @end; ret %t");
        function(&format!("{name}(w %n)"), &body).replace(HUGE, "")
    };
    let text = summing("left", "%t, %r") + &summing("right", "%r, %t");
    let directory = common::c::files(&[("a.qbe", &text)]);
    let line = "equiv a.qbe left a.qbe right --effort=0.7 --max-memory=200M --max-paths=100000 --format=json";
    assert_eq!(common::c::run_in(directory.path(), &Vec::from_iter(line.split(' ')), &[]).findings(), ["effort"]);
}

#[test]
fn an_endless_loop_spends_a_budget() {
    assert_eq!(check(&main_of(ENDLESS), &["--max-steps=100000"]), gap("termination"));
    assert_eq!(check(&main_of(ENDLESS), &["--max-steps=100000", "--max-paths=9"]), gap("max-steps"));
    assert_eq!(check(&main_of(ENDLESS), &["--max-time=50ms", "--max-paths=9"]), gap("max-time"));
    assert!(capped(&main_of(ENDLESS), &["run", "-", "--max-time=50ms"]).stderr.contains("time ran out"));
    let counting = function("main(w %x)", "@loop; %x =w add %x, 3; jnz %x, @loop, @end; @end; ret 0");
    assert_eq!(check(&counting, &["--max-branches=50", "--no-merge", "--max-paths=99"]), gap("max-branches"));
}

#[test]
fn a_term_that_grows_without_end_is_a_gap() {
    let squaring = function("main(w %x, w %y)", "@loop; %x =w mul %x, %x; %x =w add %x, %y; jmp @loop");
    assert_eq!(check(&squaring, &["--max-paths=9"]), gap("too-complex"));
}

#[test]
fn a_hard_query_spends_a_budget() {
    let factoring = function("main(l %x)", FACTORING);
    assert_eq!(check(&factoring, &["--max-time=200ms", "--solver-timeout=1h"]), gap("max-time"));
    assert_eq!(check(&factoring, &["--solver-timeout=50ms"]), gap("solver-unknown"));
}

#[test]
fn memory_that_grows_without_end_spends_the_budget() {
    assert_eq!(check(&main_of(HOARDING), &["--max-memory=64M"]), gap("max-memory"));
    assert!(capped(&main_of(HOARDING), &["run", "-", "--max-memory=64M"]).stderr.contains("memory ran out"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_budget_keeps_within_the_systems_cap() {
    for jobs in [&[][..], &["--jobs=4"]] {
        assert_eq!(check(&main_of(HOARDING), jobs), gap("max-memory"));
    }
}

#[test]
fn an_interrupt_prints_what_is_known() {
    let text = function("main(w %x)", &format!("jnz %x, @bad, @loop; @bad; call $abort(); hlt; {ENDLESS}"));
    let mut command = common::command();
    command.args(["check", "-", "main", "--max-steps", &u64::MAX.to_string()]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let (mut stdout, mut fault) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    stdout.read_line(&mut fault).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    stdout.read_to_string(&mut fault).unwrap();
    let ended = child.wait_with_output().unwrap();
    let closing = String::from_utf8(ended.stderr).unwrap();
    assert_eq!(ended.status.code(), Some(1), "{closing}");
    assert!(fault.contains("abort") && closing.contains("the run was interrupted"), "{fault}{closing}");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((1 << 30) + 1).unwrap();
    let run = capped("", &["validate", file.path().to_str().unwrap()]);
    assert_eq!(run.status, Some(2));
    assert!(run.stderr.contains("is larger than the limit of 1 GiB"), "{}", run.stderr);
}

#[test]
fn definitions_past_a_limit_are_refused_at_their_place() {
    let nested = |levels: usize| {
        let outer = (1..levels).map(|level| format!("type :t{level} = {{ :t{} }}\n", level - 1));
        "type :t0 = { w }\n".to_owned() + &outer.collect::<String>()
    };
    let zeros = |size: u64| format!("data $d = {{ z {size} }}");
    let array = |size: u64| format!("type :t = {{ b {size} }}");
    let most = 1 << 40;
    for (within, past, place) in [
        (nested(256), nested(257), ":257:"),
        (zeros(most), zeros(most + 1), ":1:"),
        (array(most), array(most + 1), ":1:"),
    ] {
        assert_eq!(qsym_on(within, &["validate", "-"]).status, Some(0));
        let run = qsym_on(past, &["validate", "-"]);
        assert!(run.status == Some(2) && run.stderr.contains(&format!("<stdin>{place}")), "{run:#?}");
    }
}
