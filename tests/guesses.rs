//! Inputs from C's types, objects from a library's own calls, callbacks, and a fuzzer's harness.
//! Sanitizers are the judge of whether a finding is real.

mod common;

use std::fs;

use common::c::{built, files, findings, run_in};
use common::{Run, tool};
use tempfile::TempDir;

const HEADERS: &str = "#include <assert.h>\n#include <stdarg.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n";
const FAULT: &[&str] = &["out-of-bounds"];
const CLEAN: &[&str] = &[];

fn project(source: &str) -> TempDir {
    files(&[("a.c", &format!("{HEADERS}{source}\n"))])
}

fn qsym(directory: &TempDir, line: &str) -> Run {
    run_in(directory.path(), &Vec::from_iter(line.split(' ')), &[])
}

/// Each reproducer must fail under the sanitizers, and the unit tests must pass under them.
fn assert_native_runs_agree(directory: &TempDir, line: &str) {
    let run = qsym(directory, &format!("check {line} --emit-tests out --format json"));
    assert!(!run.stderr.contains("no test for"), "{}", run.stderr);
    let sanitized = |file: &str| {
        built(directory.path(), &["-fsanitize=address,undefined", "-fno-sanitize-recover=all", file, "a.c"])
    };
    let tests = sanitized("out/tests.c");
    assert_eq!(tests.status, Some(0), "{line}: {}", tests.stderr);
    let names = fs::read_dir(directory.path().join("out"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let reproducers = Vec::from_iter(names.filter(|name| name.starts_with("fault-")));
    assert!(reproducers.len() >= run.summary()["faults"].as_array().unwrap().len(), "{line}");
    for name in reproducers {
        let stderr = sanitized(&format!("out/{name}")).stderr;
        assert!(stderr.contains("Sanitizer") || stderr.contains("runtime error"), "{name}: {stderr}");
    }
}

fn assert_cases(cases: &[(&str, &[&str])], line: &str) {
    for &(source, expected) in cases {
        let directory = project(source);
        assert_eq!(findings(&directory, line), expected, "{source}");
        if expected == FAULT {
            assert_native_runs_agree(&directory, line);
        }
    }
}

#[test]
fn a_pointer_ends_where_its_type_or_its_length_says() {
    needs_clang!();
    #[rustfmt::skip]
    assert_cases(&[
        ("int f(const char *s) { int n = 0; while (*s) s += 3, n++; return n; }", FAULT),
        ("int f(const char *s) { return s[0] && s[1] ? s[2] : 0; }", CLEAN),
        ("int f(const char *s) { return s[1] ? 1 + s[0] : 0; }", FAULT),
        ("int f(const char *text, size_t text_len) { return text_len < 2 ? text[0] : 0; }", FAULT),
        ("int f(size_t n, const short *a) { return n > 100 ? a[n - 1] : 0; }", CLEAN),
        ("int f(size_t n, const short *a) { return n > 100 ? a[n] : 0; }", FAULT),
        ("int f(const int p[4], unsigned i) { return p[i % 4]; }", CLEAN),
        ("int f(const int p[4], unsigned i) { return p[i % 5]; }", FAULT),
        ("int f(const uint8_t *p, const uint8_t *end) { return p < end ? end[-1] : 0; }", CLEAN),
        ("int f(const uint8_t *p, const uint8_t *end) { return p < end ? p[1] : 0; }", FAULT),
        ("struct v { int *items; size_t count; }; int f(const struct v *v) { return v->count > 1 ? v->items[1] : 0; }", CLEAN),
        ("struct v { int *items; size_t count; }; int f(const struct v *v) { return v->count ? v->items[1] : 0; }", FAULT),
        ("int f(const char *buf, size_t len, size_t prev_len) { return prev_len ? buf[prev_len - 1] : 0; }", CLEAN),
        ("enum e { A, B, E_COUNT }; int f(enum e e, bool b) { int t[2][2] = {0}; return t[e][b]; }", CLEAN),
        ("void f(char *to, const char *from, size_t n) { memcpy(to, from, n); }", CLEAN),
        ("enum e { A, B, C }; int f(enum e e) { int t[2] = {0}; return t[e]; }", FAULT),
    ], "a.c f");
}

#[test]
fn a_guess_is_printed_and_can_be_overruled() {
    needs_clang!();
    let directory = project("int f(const char *s) { return s[1]; }");
    assert!(qsym(&directory, "check a.c f").stderr.contains("assumed: `s` is a string (guessed)"));
    assert_eq!(findings(&directory, "a.c f --arg s=buf:2"), CLEAN);
    assert_eq!(findings(&directory, "a.c f --no-guesses"), CLEAN);
}

#[test]
fn main_has_a_command_line() {
    needs_clang!();
    let unchecked = project("int main(int argc, char **argv) { return argv[1][0]; }");
    assert_eq!(findings(&unchecked, "a.c main"), ["null-dereference"]);
    let checked = project("int main(int argc, char **argv) { return argc > 1 ? argv[1][0] : argv[argc] != 0; }");
    assert_eq!(findings(&checked, "a.c main"), CLEAN);
    let unused = project("int main(int argc, char **argv) { return 0; }");
    assert!(qsym(&unused, "check a.c main").stderr.ends_with("verified: 1 path\n"));
}

#[test]
fn a_finding_is_a_sequence_of_public_calls() {
    needs_clang!();
    let directory = files(&[("a.c", include_str!("../examples/history.c"))]);
    let run = qsym(&directory, "check --all a.c --format json");
    let calls = ["history *h = history_new();", "history_visit(h, 0);", "history_forget(h);", "history_current(h);"];
    assert_eq!(run.summary()["faults"][0]["calls"], serde_json::json!(calls));
    assert_eq!(run.findings(), ["use-after-free"]);
    assert_eq!(findings(&directory, "a.c history_current --calls 1"), CLEAN);
    assert_native_runs_agree(&directory, "--all a.c");
    assert!(!qsym(&directory, "check a.c history_current --calls 1 --coverage").stderr.contains("dead"));

    fs::write(directory.path().join("report.json"), run.stdout).unwrap();
    assert_eq!(qsym(&directory, "replay report.json a.c history_current --format json").findings(), ["use-after-free"]);
}

#[test]
fn each_way_to_make_an_object_gives_a_program_that_fails() {
    needs_clang!();
    let changes =
        "void b_add(struct b *b) { b->n++; } int b_get(const struct b *b) { int t[2] = {0}; return t[b->n]; }";
    for maker in [
        "struct b { int n; }; struct b b_make(void) { return (struct b){0}; }",
        "struct b { long n, more[5]; }; struct b b_make(void) { return (struct b){0}; }",
        "struct b { int n; char *p; }; void b_init(struct b *b) { b->n = 0; }",
        "struct b { int n; }; int b_open(struct b **b) { *b = calloc(1, sizeof **b); return 0; } void b_close(struct b *b) { free(b); }",
        "struct b { int n; }; void b_reset(struct b *b) { if (b->n) b->n = 0; }",
    ] {
        assert_cases(&[(&format!("{maker} {changes}"), FAULT)], "--all a.c");
    }
}

#[test]
fn an_object_that_moves_is_followed_and_one_that_grows_late_is_filled() {
    needs_clang!();
    let moving = "typedef struct v { size_t n; char c[]; } v; v *v_new(void) { return calloc(1, sizeof(v)); } void v_free(v *o) { free(o); }
        v *v_push(v *o, char c) { o = realloc(o, sizeof *o + o->n + 1); o->c[o->n++] = c; return o; }";
    let late = "typedef struct v { int n, *a; } v; v *v_new(void) { v *o = calloc(1, sizeof(v)); o->a = malloc(64); return o; }
        void v_free(v *o) { free(o->a); free(o); } void v_push(v *o, int x) { if (o->n <= 16) o->a[o->n++] = x; }";
    assert_cases(&[(moving, CLEAN), (late, FAULT)], "--all a.c");
    assert_native_runs_agree(&project(moving), "--all a.c");
}

#[test]
fn misuse_is_a_precondition_and_no_fault() {
    needs_clang!();
    let base = "typedef struct t { int mode; size_t len; char *p; } t; t *t_new(void) { t *o = calloc(1, sizeof(t)); o->p = calloc(4, 1); return o; }
        void t_free(t *o) { free(o->p); free(o); }";
    for function in [
        "int f(const t *o) { return o->mode == 7 ? 10 / (int)o->len : 0; }",
        "void t_set_len(t *o, size_t len) { o->p[o->len = len] = 0; }",
        "int put(char *buffer, size_t size) { if (!buffer) t_free(t_new()); return size ? *buffer = 1 : 0; }",
        "int f(int n, ...) { va_list l; va_start(l, n); n = va_arg(l, int); va_end(l); return n; }",
    ] {
        let mut found = findings(&project(&format!("{base} {function}")), "--all a.c");
        found.dedup();
        assert_eq!(found, ["precondition"], "{function}");
    }
    assert!(
        qsym(&project("void f(char *s) { strcat(s, \"x\"); }"), "check a.c f")
            .stderr
            .starts_with("precondition at a.c:7")
    );
}

#[test]
fn only_an_opening_assertion_under_all_is_trusted() {
    needs_clang!();
    let opening = project("int f(int n) { assert(n > 0); return 9 / n; }");
    assert_eq!(findings(&opening, "--all a.c"), CLEAN);
    assert_eq!(findings(&opening, "a.c f"), ["assertion"]);
    assert_eq!(
        findings(&project("int f(int n) { int m = n / 2; assert(m != 4); return m; }"), "--all a.c"),
        ["assertion"]
    );
    assert_eq!(
        findings(&project("int f(int n) { assert(n > 0); return n; } int g(int n) { return f(n); }"), "--all a.c"),
        ["assertion"]
    );
}

#[test]
fn sequences_pass_nothing_that_a_caller_would_not() {
    needs_clang!();
    let base =
        "typedef struct t { char *p; } t; t *t_new(void) { t *o = malloc(sizeof *o); o->p = calloc(8, 1); return o; }
        void t_free(t *o) { free(o->p); free(o); } size_t t_length(const t *o) { return strlen(o->p); }";
    for function in [
        "t *t_adopt(char *text, size_t size) { t *o = malloc(sizeof *o); o->p = text; return o; }",
        "void t_add_none(t *o, const char *text, size_t size) { if (!size) strncat(o->p, text, size); }",
        "char *first(char *text) { return strtok(text, \" \"); }",
        "const char *RAW = \"\"; t *t_new_from(const void *kind) { t *o = t_new(); if (kind == RAW) o->p = realloc(o->p, 0); return o; }",
    ] {
        assert_cases(&[(&format!("{base} {function}"), CLEAN)], "--all a.c --no-failures");
    }
    let header = "typedef struct t t; t *t_new(void); void t_free(t *); size_t t_length(const t *);";
    let source = format!("{HEADERS}#include \"t.h\"\n{base} void t_release_text(t *o, int why) {{ free(o->p); }}");
    assert_eq!(findings(&files(&[("a.c", &source), ("t.h", header)]), "--all a.c"), CLEAN);
}

#[test]
fn a_callback_does_what_its_type_allows() {
    needs_clang!();
    #[rustfmt::skip]
    assert_cases(&[
        ("int f(int (*pick)(double)) { int t[4] = {0}; return pick(1.5) == 7 ? t[pick(2.5) & 7] : 0; }", FAULT),
        ("int f(bool (*ask)(void)) { int t[2] = {0}; return t[ask()]; }", CLEAN),
        ("int f(void (*get)(int *)) { int t[2] = {0}, i = 0; get(&i); return t[i & 3]; }", FAULT),
        ("int f(void (*see)(const int *)) { int t[2] = {0}, i = 0; see(&i); return t[i & 3]; }", CLEAN),
        ("void f(void *(*alloc)(size_t), void (*release)(void *)) { char *p = alloc(4); p[3] = 0; release(p); }", CLEAN),
        ("void f(void *(*alloc)(size_t), void (*release)(void *)) { char *p = alloc(4); p[4] = 0; release(p); }", FAULT),
    ], "a.c f");
}

#[test]
fn havoc_changes_what_it_could_reach() {
    needs_clang!();
    for (declaration, call, expected) in [
        ("void g(int *);", "g(&i)", FAULT),
        ("void g(const int *);", "g(&i)", CLEAN),
        ("void g(int **);", "int *p = &i; g(&p)", FAULT),
        ("void g(int);", "g(i)", CLEAN),
    ] {
        let directory =
            project(&format!("{declaration} int f(void) {{ int t[2] = {{0}}, i = 0; {call}; return t[i]; }}"));
        assert_eq!(findings(&directory, "a.c f --unknown-calls havoc"), expected, "{declaration}");
    }
}

const FUZZED: &str = "static int limit; int LLVMFuzzerInitialize(int *c, char ***v) { limit = 3; return 0; }
    int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
        size_t at = 0; while (at < n && d[at] == 'x') at++;
        return at == SIZE + limit && at == n ? d[at] : 0; }";

#[test]
fn a_fuzzers_harness_needs_no_flag_and_gives_raw_files() {
    needs_clang!();
    let directory = project(&FUZZED.replace("SIZE", "17"));
    assert_eq!(findings(&directory, "a.c --emit-inputs crashes"), FAULT);
    let crashes =
        Vec::from_iter(fs::read_dir(directory.path().join("crashes")).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(Vec::from_iter(crashes.iter().map(|file| fs::read(file).unwrap())), [[b'x'; 20]]);
    assert_native_runs_agree(&directory, "a.c");
    if tool(directory.path(), "clang", &["-fsanitize=fuzzer,address", "a.c", "-o", "fuzzer"]).unwrap().status != Some(0)
    {
        return common::skipped("replaying in libFuzzer", "libclang-rt");
    }
    assert!(
        tool(directory.path(), "fuzzer", &[common::text(&crashes[0])]).unwrap().stderr.contains("heap-buffer-overflow")
    );
}

#[test]
fn a_corpus_leads_past_the_sizes_that_are_tried() {
    needs_clang!();
    let directory = project(&FUZZED.replace("SIZE", "97"));
    assert!(!findings(&directory, "a.c --length 8").contains(&FAULT[0].into()));
    fs::create_dir(directory.path().join("seeds")).unwrap();
    fs::write(directory.path().join("seeds/near"), "x".repeat(99) + "y").unwrap();
    assert_eq!(findings(&directory, "a.c --length 8 --corpus seeds"), FAULT);
}

#[test]
fn code_that_only_a_long_input_reaches_is_checked() {
    needs_clang!();
    let harness = |body: &str| {
        project(&format!("int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {{ if (n < 5000) return 0; {body} }}"))
    };
    assert_eq!(findings(&harness("return d[5000];"), "a.c"), FAULT);
    assert_eq!(findings(&harness("return d[4999];"), "a.c"), CLEAN);
    assert_eq!(findings(&harness("size_t at = 0; while (at < n && d[at]) at++; return 0;"), "a.c"), CLEAN);
}

#[test]
fn a_type_that_no_header_names_is_made_by_its_own_functions() {
    needs_clang!();
    let names = ["a", "b", "c", "d", "e", "f"];
    let header = String::from_iter(names.map(|name| format!("int {name}(void);\n")));
    let bodies = String::from_iter(names.map(|name| format!("int {name}(void) {{ return 0; }}\n")));
    let directory = files(&[
        ("other.h", &header),
        ("other.c", &format!("#include \"other.h\"\n{bodies}")),
        ("history.c", include_str!("../examples/history.c")),
    ]);
    assert_eq!(findings(&directory, "other.c history.c history_current"), ["use-after-free"]);
}
