//! `verified` speaks of every input: bounds are gaps, globals have a past, and proofs hold for any size.
//! Generated programs test the proofs in `differential`.

mod common;

use std::path::Path;

use common::Run;
use common::c::{files, run_in};
use serde_json::Value;

fn check_in(directory: &Path, line: &str) -> Run {
    run_in(directory, &Vec::from_iter(["check", "--format=json"].into_iter().chain(line.split(' '))), &[])
}

fn check(source: &str, words: &str) -> Run {
    check_in(files(&[("f.c", &format!("#include <stdlib.h>\n{source}\n"))]).path(), &format!("f.c {words}"))
}

fn check_sample(line: &str) -> Run {
    check_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bounds"), line)
}

/// The functions of a file in `tests/bounds` whose names start so.
fn functions(file: &str, prefix: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{}/tests/bounds/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let heads = text.lines().filter(|line| line.starts_with(char::is_alphabetic) && !line.starts_with("static"));
    let names = heads.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let found = Vec::from_iter(names.filter(|name| name.starts_with(prefix)).map(String::from));
    assert!(!found.is_empty(), "{file} has no function that starts with `{prefix}`");
    found
}

fn assert_proved(file: &str, prefix: &str) {
    for name in functions(file, prefix) {
        let summary = check_sample(&format!("{file} {name} --induction-only --effort=30")).summary();
        assert_eq!(summary["verdict"], "verified", "{name}: {}", summary["gaps"]);
    }
}

fn assert_refuted_and_never_proved(file: &str) {
    for name in functions(file, "bad") {
        assert_eq!(check_sample(&format!("{file} {name} --max-faults=1 --effort=20")).status, Some(1), "{name}");
        assert_ne!(check_sample(&format!("{file} {name} --induction-only --effort=1")).status, Some(0), "{name}");
    }
}

macro_rules! samples {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            needs_clang!();
            assert_proved(concat!(stringify!($name), ".c"), "ok");
            assert_refuted_and_never_proved(concat!(stringify!($name), ".c"));
        }
    )*};
}

samples!(strings, buffers, shapes, calls);

#[test]
fn objects_are_proved_for_any_number_of_calls() {
    needs_clang!();
    assert_proved("objects.c", "vector_");
    assert_proved("objects.c", "queue_");
}

#[test]
fn a_proof_shows_that_loops_end_and_that_the_stack_suffices() {
    needs_clang!();
    assert_proved("ending.c", "ok");
    for (name, reason) in [("strides", "termination"), ("stalls", "bound"), ("deep", "stack")] {
        let findings = check_sample(&format!("ending.c {name} --effort=2")).findings();
        assert!(findings.iter().any(|finding| finding == reason), "{name}: {findings:?}");
    }
}

#[test]
fn a_loop_that_may_not_end_is_named_by_its_own_line() {
    needs_clang!();
    let copies = "unsigned a = n, b = a, c = b; n = c;";
    let source = format!("void f(unsigned n) {{\n{}\nwhile (n) n -= 2;\n}}", format!("{{ {copies} }}").repeat(20));
    let directory = common::c::files(&[("a.c", &source)]);
    let summary =
        common::c::run_in(directory.path(), &["check", "a.c", "f", "--effort=2", "--format=json"], &[]).summary();
    let gap = &summary["gaps"][0];
    assert_eq!((&gap["reason"], &gap["location"]["source"]["line"]), (&"termination".into(), &3.into()), "{summary}");
}

/// It is safe, since a square is never 2 more than a multiple of 4, and no invariant that qsym guesses says so.
const BEYOND_PROOF: &str = "void f(const char *s) { unsigned long sum = 0, odd = 1; \
                            for (; *s; s++) sum += odd, odd += 2; if (sum % 4 == 2) abort(); }";

fn bound_of(summary: &Value) -> &str {
    let gaps = summary["gaps"].as_array().unwrap();
    gaps.iter().find(|gap| gap["reason"] == "bound").unwrap_or_else(|| panic!("{summary}"))["up_to"].as_str().unwrap()
}

#[test]
fn a_bound_that_qsym_chose_is_a_gap_and_is_raised() {
    needs_clang!();
    let run = check(BEYOND_PROOF, "f --effort=1");
    let summary = run.summary();
    let bytes: u64 = bound_of(&summary).strip_suffix(" bytes").unwrap().parse().unwrap();
    assert_eq!((run.status, bytes > 8), (Some(3), true), "{summary}");
}

#[test]
fn a_bound_that_the_user_states_is_part_of_the_question() {
    needs_clang!();
    assert_eq!(check(BEYOND_PROOF, "f --length=8").status, Some(0));
}

#[test]
fn a_listing_that_a_bound_cuts_is_incomplete() {
    needs_clang!();
    let run = run_in(
        files(&[("f.c", &format!("void abort(void);{BEYOND_PROOF}"))]).path(),
        &["f.c", "f", "--format=json"],
        &[],
    );
    assert_eq!((run.status, bound_of(&run.summary())), (Some(3), "8 bytes"));
}

#[test]
fn a_fault_shows_the_earlier_calls_that_it_needs() {
    needs_clang!();
    let summary = check_sample("calls.c bad_lookup").summary();
    assert!(summary["faults"][0]["calls"].to_string().contains("ok_widen();"), "{summary}");
    assert_eq!(check_sample("calls.c bad_lookup --initial-globals").status, Some(0));
}

#[test]
fn a_fault_that_an_earlier_call_removes_is_a_precondition() {
    needs_clang!();
    let source = "static int cell, *place; void start(void) { place = &cell; } int get(void) { return *place; }";
    assert_eq!(check(source, "get").findings(), ["precondition"]);
}

#[test]
fn a_function_that_returns_static_text_is_no_earlier_call_of_those_that_take_text() {
    needs_clang!();
    let source = "static char name[2]; const char *version(void) { *name = '1'; return name; } \
                  int f(const char *s) { while (*s == ' ') s++; return *s; }";
    let summary = check(source, "f --length=2 --calls=1").summary();
    assert_eq!(summary["verdict"], "verified");
    assert!(!summary["assumptions"].to_string().contains("own calls"), "{summary}");
}

#[test]
fn what_an_earlier_call_hands_back_is_not_blamed_on_the_entry() {
    needs_clang!();
    let source =
        "static int flag; void sloppy(int *out) { int unset; flag = 1; *out = unset; } int f(void) { return flag; }";
    assert_eq!(check(source, "f").findings(), [""; 0]);
}

#[test]
fn the_entrys_earlier_calls_keep_to_a_declared_range() {
    needs_clang!();
    let source = "static char seen[10]; static unsigned last; void f(unsigned at) { seen[last] = 1; last = at; }";
    assert_eq!(check(source, "f").findings(), ["out-of-bounds"]);
    assert_eq!(check(source, "f --arg=at=0..9").findings(), [""; 0]);
}

#[test]
fn a_fuzzers_entry_is_called_again_and_again() {
    needs_clang!();
    let source = "static char seen[6]; static int count; \
                  int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { \
                  if (size == 1 && *data == 'x') seen[count++] = 1; return 0; }";
    assert_eq!(check(source, "--max-faults=1").status, Some(1));
}

#[test]
fn an_enum_may_have_each_value_that_the_code_tests_for() {
    needs_clang!();
    let source = "enum mode { FAST, SLOW }; void f(enum mode mode) { if (mode == 7) abort(); }";
    assert_eq!(check(source, "f").findings(), ["abort"]);
}

#[test]
fn a_fault_after_many_rounds_over_arrays_is_found() {
    needs_clang!();
    let source = "int __VERIFIER_nondet_int(void); int main(void) { static int a[30000], b[30000]; \
                  for (int i = 0; i < 30000; i++) a[i] = __VERIFIER_nondet_int(); \
                  for (int i = 0; i < 30000; i++) b[i] = a[i - (i == 29999)]; \
                  for (int i = 0; i < 30000; i++) if (a[i] != b[i]) abort(); }";
    assert_eq!(check(source, "main --max-faults=1 --effort=20").status, Some(1));
}

#[test]
fn a_size_that_is_tied_to_a_buffer_may_be_any() {
    needs_clang!();
    let source = "#include <string.h>\nvoid f(const char *p, size_t n) { char b[16]; memcpy(b, p, n); }";
    assert_eq!(check(source, "f --arg=p=buf:n").findings(), ["out-of-bounds"]);
    assert_eq!(check(source, "f --arg=p=buf:n --arg=n=0..16").findings(), [""; 0]);
}

#[test]
fn a_stated_length_does_not_hide_a_far_index() {
    needs_clang!();
    let source = "int f(const int *t, unsigned i) { int v = t[i]; if (i > 100000) abort(); return v; }";
    assert_ne!(check(source, "f --length=8 --effort=1").status, Some(0));
}

#[test]
fn a_count_of_items_may_be_any() {
    needs_clang!();
    let source = "void f(const char *data, size_t size, size_t nmemb) { if (size == 1 && nmemb > 2000000) abort(); }";
    assert_eq!(check(source, "f --effort=1").status, Some(1));
}
