//! A budget of work ends a run in the same way each time, and the engines share it.

mod common;

use std::fs;

use common::c::{files, findings, run_in};
use common::{Run, qsym, qsym_on};
use tempfile::TempDir;

/// Neither `mix` nor `tally` can be explored to its end, and each of the others has one fault.
const TABLE: &str = r#"
#include <string.h>
unsigned mix(unsigned state, unsigned rounds) {
    while (rounds--) { if (state % 7 == 3) state = state * 2654435761u + 1; else if (state % 5) state ^= state >> 7; else break; }
    return 1000 / (state != 0x12345679 || rounds != 12345 ? 1 : state);
}
int share(int total, int people) { return total % 1000 / people; }
int tally(const char *text) {
    int counts[4] = {0};
    for (; *text; text++) if (strchr("abcd", *text)) counts[*text - 'a']++; else if (*text == '!') counts[0] = 0;
    return counts[0];
}
int last(const int *numbers, int index) { static const int squares[3] = {0, 1, 4}; return squares[index & 3] + !numbers; }
"#;

fn check(directory: &TempDir, line: &str) -> Run {
    run_in(directory.path(), &Vec::from_iter(["check", "--format=json"].into_iter().chain(line.split(' '))), &[])
}

/// It has a path for each value of the lowest `bits` bits.
fn branching(bits: u32) -> String {
    let test =
        |bit| format!("%bit =w and %n, {}\njnz %bit, @set{bit}, @next{bit}\n@set{bit}\n@next{bit}\n", 1u32 << bit);
    format!("export function w $f(w %n) {{\n@start\n{}ret 0\n}}\n", String::from_iter((0..bits).map(test)))
}

#[test]
fn a_run_that_spends_its_effort_prints_the_same_on_any_number_of_threads() {
    for line in [["check", "-", "f", "--no-merge", "--unroll=1"], ["-", "f", "--quiet", "--search", "random"]] {
        let run = |jobs| qsym_on(branching(30), &[&line[..], &["--effort=0.05", "--format=json", jobs]].concat());
        let first = run("--jobs=1");
        assert!(first.findings().contains(&"effort".into()), "{first:?}");
        assert_eq!(run("--jobs=3").stdout, first.stdout);
    }
}

#[test]
fn a_table_that_spends_its_effort_prints_the_same_on_any_number_of_threads() {
    needs_clang!();
    let directory = files(&[("f.c", TABLE)]);
    let first = check(&directory, "--all f.c --effort=0.8 --jobs=1");
    assert_eq!(first.findings()[..2], ["division-by-zero", "out-of-bounds"]);
    assert!(first.findings().contains(&"effort".into()), "{first:?}");
    for jobs in ["2", "5"] {
        assert_eq!(check(&directory, &format!("--all f.c --effort=0.8 --jobs={jobs}")).stdout, first.stdout);
    }
}

#[test]
fn more_effort_finishes_what_less_did_not() {
    let run = |effort| qsym_on(branching(14), &["-", "f", "--quiet", "--format=json", effort]);
    assert_eq!(run("--effort=0.01").findings(), ["effort"]);
    assert_eq!(run("--effort=50").summary()["paths"], 1 << 14);
}

#[test]
fn an_effort_must_be_a_positive_number() {
    for effort in ["0", "-1", "nan", "inf", "much"] {
        let run = qsym(&["check", "tests/scaled/sort.qbe", "main", &format!("--effort={effort}")]);
        assert!(run.status == Some(2) && run.stderr.contains("--effort"), "{run:?}");
    }
}

#[test]
fn the_shards_of_a_table_combine_to_the_whole() {
    let function = |(name, divisor)| {
        format!("export function w ${name}(w %n) {{\n@start\n\t%r =w udiv 9, {divisor}\n\tret %r\n}}\n")
    };
    let text = [("a", "2"), ("b", "%n"), ("c", "%n"), ("d", "3"), ("e", "%n")].map(function).concat();
    let directory = files(&[("f.qbe", &text)]);
    for index in 1..=3 {
        let shard = check(&directory, &format!("--all f.qbe --shard={index}/3"));
        assert_eq!(shard.records().len() - 1, [2, 2, 1][index - 1]);
        fs::write(directory.path().join(format!("{index}.json")), shard.stdout).unwrap();
    }
    let combine = |parts: &[&str]| run_in(directory.path(), &[&["combine", "--format=json"], parts].concat(), &[]);
    assert_eq!(combine(&["3.json", "1.json", "2.json"]).records(), check(&directory, "--all f.qbe").records());
    let partial = combine(&["1.json", "3.json"]);
    assert_eq!(partial.findings(), ["division-by-zero", "shard-missing"]);
}

/// Exploring would need a path for each way to fill the list.
const CHAIN: &str = r#"
#include <stdlib.h>
struct stack { int count; unsigned items[20]; };
struct stack *stack_new(void) { return calloc(1, sizeof(struct stack)); }
void stack_push(struct stack *stack, unsigned item) { stack->items[stack->count++] = item; }
void stack_free(struct stack *stack) { free(stack); }
struct message { const char *text; };
int depth(const struct message *message) {
    char open[40];
    int count = 0;
    for (const char *at = message->text; *at; at++)
        if (*at == '(' || *at == '[' || *at == '{') open[count++] = *at;
        else if (count && *at == open[count - 1] + 1) count--;
        else if (*at != ' ') return -1;
    return count;
}
"#;

#[test]
fn the_rows_of_a_table_get_long_strings_and_long_sequences() {
    needs_clang!();
    let run = check(&files(&[("f.c", CHAIN)]), "--all f.c --effort=20 --max-faults=1");
    let mut places = Vec::from_iter(run.summary()["faults"].as_array().unwrap().iter().map(|fault| {
        format!("{} in {}", fault["kind"].as_str().unwrap(), fault["location"]["function"].as_str().unwrap())
    }));
    places.sort();
    assert_eq!(places, ["out-of-bounds in depth", "out-of-bounds in stack_push"]);
}

#[test]
fn the_late_elements_of_a_mutated_array_of_pointers_are_not_random_bytes() {
    needs_clang!();
    let source = "unsigned sum(char **words, int count) {
        unsigned sum = 0;
        while (count-- > 0) if (words[count]) sum = sum % 3 ? sum * 31 + *words[count] : sum + 1;
        return sum;
    }";
    let found = findings(&files(&[("f.c", source)]), "f.c sum --effort=1.5");
    assert!(found.iter().all(|reason| reason == "effort" || reason == "input-pointer"), "{found:?}");
}

#[test]
fn a_mutated_format_is_no_fault_of_the_function_that_passes_it_on() {
    needs_clang!();
    let source = "#include <stdarg.h>
        #include <stdio.h>
        int say(unsigned seed, const char *format, ...) {
            for (int round = 0; round < 30; round++) if (seed >> round & 1) putchar('x');
            va_list values;
            va_start(values, format);
            int length = vsnprintf(NULL, 0, format, values);
            va_end(values);
            return length;
        }";
    let mut found = findings(&files(&[("f.c", source)]), "f.c say --no-merge --effort=1");
    found.sort();
    assert_eq!(found, ["effort", "unmodelled"]);
}

#[test]
fn a_mutated_object_that_is_called_is_no_bad_call() {
    needs_clang!();
    let source = "struct variable { const void *address; int is_function; };
        int value(unsigned seed, const struct variable *variable) {
            volatile int count = *(const char *)variable->address;
            for (int round = 0; round < 30; round++) if (seed >> round & 1) count++;
            return variable->is_function ? ((int (*)(void))variable->address)() : count;
        }";
    let found = findings(&files(&[("f.c", source)]), "f.c value --no-merge --effort=1");
    assert!(found.contains(&"effort".into()) && !found.contains(&"bad-call".into()), "{found:?}");
}
