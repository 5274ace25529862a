//! A finding rests on evidence: the project's own tests, what the user requires, and what the code shows.

mod common;

use std::fs;

use common::c::{files, findings, run_in};
use common::{Run, has_tool, tool};
use serde_json::Value;
use tempfile::TempDir;

const CLEAN: &[&str] = &[];
const BOUNDS: &[&str] = &["out-of-bounds"];
const PRECONDITION: &[&str] = &["precondition"];
const HEADERS: &str = "#include <assert.h>\n#include <stdlib.h>\n#include <string.h>\n";

fn qsym(directory: &TempDir, line: &str) -> Run {
    run_in(directory.path(), &Vec::from_iter(line.split(' ')), &[])
}

fn library(source: &str, others: &[(&str, &str)]) -> TempDir {
    files(&[&[("a.c", &*format!("{HEADERS}{source}\n"))], others].concat())
}

fn row(run: &Run, name: &str) -> Value {
    run.records().into_iter().find(|record| record["function"] == name).unwrap_or_else(|| panic!("{name}: {run:#?}"))
}

fn assert_cases(cases: &[(&str, &[&str])], line: &str) {
    for &(source, expected) in cases {
        let mut found = findings(&library(source, &[]), line);
        found.retain(|finding| finding != "bound");
        found.dedup();
        assert_eq!(found, expected, "{source}");
    }
}

#[test]
fn a_name_alone_does_not_refute() {
    needs_clang!();
    let cases = [
        ("int f(const char *word, size_t len) { return strlen(word) > len; }", PRECONDITION),
        ("int f(const char *word, size_t len) { return len ? word[len] : 0; }", BOUNDS),
        ("unsigned f(const char *tag) { return (unsigned char)tag[0] * 256u + (unsigned char)tag[1]; }", PRECONDITION),
        ("int f(const char *text) { return *text == '%' ? text[2] : 0; }", BOUNDS),
        ("struct s { size_t size, other; char *data; }; void f(struct s *s) { memset(s->data, 0, s->other); }", CLEAN),
        (
            "struct s { char *data; size_t size, other; }; void f(struct s *s) { memset(s->data, 0, s->other & 7); }",
            PRECONDITION,
        ),
        ("struct s { char *data; size_t size; }; void f(struct s *s) { s->data[s->size & 7] = 0; }", BOUNDS),
        ("struct s { unsigned sum; }; void f(struct s *items, unsigned count) { items->sum += count; }", CLEAN),
        ("int f(const unsigned char *packet) { return packet[*packet]; }", PRECONDITION),
    ];
    assert_cases(&cases, "a.c f --effort=2");
}

#[test]
fn the_code_shows_what_it_expects() {
    needs_clang!();
    let cases = [
        ("int f(int *p) { int first = *p; return p ? first : 0; }", &["null-dereference"][..]),
        ("int f(int *p, int is_given) { int first = is_given ? *p : 0; return p ? first : 0; }", CLEAN),
        ("void f(void (*keep)(void *)) { keep(malloc(1)); }", CLEAN),
        ("void f(void (*show)(const void *)) { show(calloc(1, 1)); }", &["leak"]),
        ("static int t[2]; int f(void (*get)(void *, int)) { unsigned char b[2]; get(b, 2); return t[*b]; }", BOUNDS),
        ("int f(const char *entry, size_t size) { return entry[size]; }", BOUNDS),
    ];
    assert_cases(&cases, "a.c f --effort=2");
}

#[test]
fn a_maker_is_known_by_what_it_writes() {
    needs_clang!();
    let source = "struct tank { const int *rate; int level; };
        int tank_hook(struct tank *t, const int *rate) { if (*rate < 1) return -1; t->rate = rate; t->level = 9; return 0; }
        int tank_drain(struct tank *t) { return t->level /= *t->rate; }
        void tank_unhook(struct tank *t) { t->rate = 0; }
        struct dial { int turns, place; };
        void dial_init(struct dial *d) { d->turns = 0, d->place = 0; }
        void dial_reinit(struct dial *d) { d->place = 0; }
        int dial_turn(struct dial *d) { return d->turns = d->turns < 3; }";
    assert_eq!(qsym(&library(source, &[]), "check --all a.c --effort=4").status.map(|status| status == 1), Some(false));
}

#[test]
fn under_evidence_only_plain_arguments_refute() {
    needs_clang!();
    let cases = [
        ("int f(int a, int b) { return a + b; }", PRECONDITION),
        ("int f(int a) { return 9 / a; } int g(void) { return f(3); }", &["division-by-zero"]),
        ("int f(const char *format, ...) { return *format == '%' ? format[2] : 0; }", PRECONDITION),
        ("struct s { int unit; }; int f(const struct s *s) { return 9 / s->unit; }", PRECONDITION),
        (
            "struct s { int unit; }; int f(struct s *s, const char *t) { s->unit = *t; return 9 / s->unit; }",
            &["division-by-zero"],
        ),
        (
            "static int t[4]; int f(unsigned at) { return at > 9 ? 0 : t[at]; } int g(void) { return f(0) + f(3); }",
            PRECONDITION,
        ),
        (
            "static int t[4]; int f(unsigned at) { return at > 9 ? 0 : t[at]; } int g(void) { return f(0) + f(10); }",
            BOUNDS,
        ),
        ("struct s { int unit; }; int f(struct s s) { return 9 / s.unit; }", PRECONDITION),
        ("static int t[4]; int f(unsigned at) { return t[at]; }", PRECONDITION),
        ("static int t[4]; int f(unsigned at) { return at > 4 ? 0 : t[at]; }", BOUNDS),
    ];
    assert_cases(&cases, "--all a.c --evidence --effort=2");
}

#[test]
fn a_finding_suggests_the_requirement_that_silences_it() {
    needs_clang!();
    let directory =
        library("#define SLOTS 4\nstatic int t[SLOTS]; int f(unsigned at) { return at > 9 ? 0 : t[at]; }", &[]);
    let check = |rest: &str| {
        fs::write(directory.path().join("qsym.toml"), format!("sources = [\"a.c\"]\nevidence = true\n{rest}")).unwrap();
        qsym(&directory, "check --format=json")
    };
    assert_eq!(check("").summary()["faults"][0]["requires"], "at < 4");
    assert_eq!(check("[function.f]\nrequires = [\"at < SLOTS\"]").status, Some(0));
    assert_eq!(check("[function.f]\nrequires = [\"at <= SLOTS\"]").findings(), BOUNDS);
    let wrong = check("[function.f]\nrequires = [\"place < 4\"]");
    assert!(wrong.status == Some(2) && wrong.stderr.contains("qsym.toml:4"), "{wrong:#?}");
}

#[test]
fn faults_with_one_cause_are_one_finding_and_outside_bytes_come_first() {
    needs_clang!();
    let source = "int share(unsigned char n) { return n > 9 ? 0 : 9 / n; }
        static int pair(const unsigned char *data, size_t size) { if (size < 1) return 0;
            if (*data) return data[1];
            return data[2]; }
        int first(const unsigned char *data, size_t size) { return pair(data, size); }
        int second(const unsigned char *data, size_t size) { return pair(data, size); }";
    let summary = qsym(&library(source, &[]), "check --all a.c --evidence --format=json").summary();
    let faults = summary["faults"].as_array().unwrap();
    assert_eq!(Vec::from_iter(faults.iter().map(|fault| &fault["entry"])), ["first", "share"]);
    assert_eq!((faults[0]["alike"].as_array().unwrap().len(), &faults[0]["other_entries"][0]), (1, &"second".into()));
    assert!(faults[0]["facts"][0].as_str().unwrap().starts_with("`data` has `size` bytes, as the code"), "{summary}");
}

/// Only a test gets past the long name.
const GUARDED: &str = r#"int lookup(const char *key, const unsigned char *record, size_t size) {
    static const int widths[4] = {1, 2, 4, 8};
    unsigned long hash = 1;
    while (*key) hash = hash * 1000003 + *key++;
    return hash == HASH && size > 1 ? widths[record[1] % 5] : -1; }"#;
const DECLARED: &str = "#include <stddef.h>\nint lookup(const char *, const unsigned char *, size_t);\n";
const CALL: &str = r#"lookup("a long name of a table", (const unsigned char *)"\7\2", 2)"#;

fn guarded(test: &str) -> TempDir {
    let hash =
        "a long name of a table".bytes().fold(1u64, |hash, byte| hash.wrapping_mul(1000003).wrapping_add(byte.into()));
    let source = GUARDED.replace("*key++", "(unsigned char)*key++").replace("HASH", &format!("{hash}ul"));
    library(&source, &[("t.c", &format!("{DECLARED}{}\n", test.replace("CALL", CALL)))])
}

#[test]
fn a_finding_is_a_small_change_to_a_test_in_each_framework() {
    needs_clang!();
    for test in [
        "#include <assert.h>\nint main(void) { assert(CALL == 4); }",
        "#include <check.h>\nSTART_TEST(fails) { ck_assert_int_eq(1, 2); } END_TEST START_TEST(t) { ck_assert_int_eq(CALL, 4); } END_TEST
         int main(void) { Suite *s = suite_create(\"s\"); TCase *c = tcase_create(\"c\"); tcase_add_test(c, fails); tcase_add_test(c, t);
         suite_add_tcase(s, c); srunner_run_all(srunner_create(s), CK_NORMAL); }",
        "#include <cmocka.h>\nstatic void fails(void **s) { fail(); } static void t(void **s) { assert_int_equal(CALL, 4); }
         int main(void) { struct CMUnitTest all[] = {cmocka_unit_test(fails), cmocka_unit_test(t)}; return cmocka_run_group_tests(all, 0, 0); }",
    ] {
        let run = qsym(&guarded(test), "check --all a.c --from=t.c --format=json --effort=4");
        let faults = row(&run, "t.c")["faults"].clone();
        assert_eq!(faults.as_array().unwrap().len(), 1, "{test}: {faults}");
        let lines = faults[0]["source_inputs"].as_array().unwrap();
        assert!(lines.len() == 2 && lines[1].as_str().unwrap().starts_with("record = "), "{faults}");
    }
}

#[test]
fn a_test_may_include_the_source_that_it_tests() {
    needs_clang!();
    let directory = guarded("#include \"a.c\"\nint main(void) { return CALL != 4; }");
    let run = qsym(&directory, "check --all a.c --from=t.c --format=json --effort=4");
    assert_eq!(row(&run, "t.c")["faults"][0]["kind"], "out-of-bounds");
}

#[test]
fn a_call_that_changes_an_object_is_repeated() {
    needs_clang!();
    let source = "struct pile { int count; void *items[20]; }; struct pile *pile_new(void) { return calloc(1, sizeof(struct pile)); }
        void pile_push(struct pile *p, void *item) { if (p->count <= 20) p->items[p->count++] = item; }";
    let test = "struct pile *pile_new(void); void pile_push(struct pile *, void *); int main(void) { pile_push(pile_new(), 0); }";
    let run = qsym(&library(source, &[("t.c", test)]), "check --all a.c --from=t.c --format=json --effort=4");
    let lines = row(&run, "t.c")["faults"][0]["source_inputs"].clone();
    assert_eq!(lines[1], "that call made 21 times", "{lines}");
}

#[test]
fn a_limit_that_cuts_the_changes_to_a_test_is_a_gap() {
    needs_clang!();
    let source = "struct pile { int count; void *items[40]; }; struct pile *pile_new(void) { return calloc(1, sizeof(struct pile)); }
        void pile_push(struct pile *p, void *item) { if (p->count <= 40) p->items[p->count++] = item; }
        int first(const char *text) { return *text; } int share(int parts) { return parts < 2000 ? 0 : 1 / (parts - 2000); }";
    let long_text = format!("first(\"{}\");", "a".repeat(1025));
    for (calls, limit) in [
        ("pile_push(pile_new(), 0);", "34 calls in a row"),
        ("for (int i = 0; i < 14; i++) first(\"a\");", "12 calls after the changed one"),
        ("for (int i = 0; i < 49; i++) first(\"a\");", "the first 48 calls at one place and 4000 in all"),
        (&long_text, "the first 1024 bytes of a buffer"),
        ("static char text[70000]; __builtin_memset(text, 'a', 69999); first(text);", "buffers of 65536 bytes"),
        ("share(1);", "1024 in place of a number"),
    ] {
        let test = format!(
            "struct pile *pile_new(void); void pile_push(struct pile *, void *); int first(const char *), share(int);
            int main(void) {{ {calls} }}"
        );
        let run = qsym(&library(source, &[("t.c", &test)]), "check --all a.c --from=t.c --format=json --effort=2");
        let row = row(&run, "t.c");
        let names_limit = |gap: &Value| gap["reason"] == "bound" && gap["up_to"] == limit;
        assert!(row["verdict"] == "incomplete" && row["gaps"].as_array().unwrap().iter().any(names_limit), "{row}");
    }
}

#[test]
fn a_changed_call_gets_every_set_of_its_flags_and_no_other_bit() {
    needs_clang!();
    let flags = "enum style { BOLD = 1, WIDE = 2, THIN = 8 };";
    let test = format!("{flags} int width(enum style); int main(void) {{ width(BOLD); }}");
    for (divisor, verdict) in [("style - (WIDE | THIN)", "refuted"), ("style - 4", "verified")] {
        let source = format!("{flags} int width(enum style style) {{ return 100u / ({divisor}); }}");
        let run = qsym(&library(&source, &[("t.c", &test)]), "check --all a.c --from=t.c --format=json --effort=2");
        assert_eq!(row(&run, "t.c")["verdict"], verdict, "{run:#?}");
    }
}

#[test]
fn a_finding_in_a_test_can_be_seen_again() {
    needs_clang!();
    let directory = guarded("int main(void) { return CALL != 4; }");
    let inputs =
        row(&qsym(&directory, "check --all a.c --from=t.c --format=json --effort=4"), "t.c")["faults"][0]["inputs"]
            .to_string();
    let again = run_in(directory.path(), &["check", "--all", "a.c", "--from=t.c", "--inputs", &inputs], &[]);
    assert!(again.status == Some(1) && again.stdout.contains("in place of"), "{again:#?}");
}

#[test]
fn what_a_test_was_not_written_for_is_no_finding() {
    needs_clang!();
    let source = "void fill(char *room, int rows, int columns) { if (rows > 0 && columns > 0) memset(room, 0, (size_t)rows * columns); }
        char *copy(const char *text) { return *text == '#' ? NULL : strdup(text); }
        int first(const char *text) { return *text; }";
    let test = "#include <stdlib.h>\nvoid fill(char *, int, int); char *copy(const char *); int first(const char *);
        int main(void) { char room[6]; fill(room, 2, 3); char *own = copy(\"a\"); if (first(own) != 'a') abort(); malloc(1); }";
    let run = qsym(&library(source, &[("t.c", test)]), "check --all a.c --from=t.c --format=json --effort=4");
    assert_eq!(row(&run, "t.c")["verdict"], "verified");
}

#[test]
fn a_number_that_the_library_has_a_rule_for_is_no_finding() {
    needs_clang!();
    let source = "static int *modes[8] = {&(int){1}}; int level(unsigned mode) { return mode < 8 ? *modes[mode] : 0; }
        int pairs(const char *data, size_t size) { assert(size % 2 == 0); int sum = 0; for (size_t at = 0; at < size; at++) sum += data[at]; return sum; }";
    let test =
        "int level(unsigned); int pairs(const char *, unsigned long); int main(void) { level(0); pairs(\"ab\", 2); }";
    let run = qsym(&library(source, &[("t.c", test)]), "check --all a.c --from=t.c --format=json --effort=4");
    let row = row(&run, "t.c");
    let reasons = Vec::from_iter(row["gaps"].as_array().unwrap().iter().map(|gap| &gap["reason"]));
    assert_eq!(row["verdict"], "incomplete");
    assert_eq!(reasons, ["precondition", "precondition", "bound"], "{row}");
}

#[test]
fn in_hare_an_empty_or_a_huge_slice_is_not_plain() {
    if !has_tool("harec") {
        return;
    }
    let source = "export fn first(n: []u8) u8 = n[0]; export fn second(n: []u8) u8 = if (len(n) > 0) n[1] else 0;
        export fn far(n: []u8) u8 = if (len(n) > 100000) n[len(n)] else 0;";
    let run = qsym(&files(&[("lib/lib.ha", source)]), "check --all lib --evidence --format=json --effort=4");
    let verdicts = ["lib::first", "lib::second", "lib::far"].map(|name| row(&run, name)["verdict"].clone());
    assert_eq!(verdicts, ["incomplete", "refuted", "incomplete"]);
}

#[test]
fn a_leak_within_the_changed_call_is_a_finding() {
    needs_clang!();
    let source =
        "int count(const char *text) { char *own = strdup(text); if (*own == '#') return -1; free(own); return 1; }";
    let directory = library(source, &[("t.c", "int count(const char *); int main(void) { count(\"a\"); }")]);
    let run = qsym(&directory, "check --all a.c --from=t.c --format=json --effort=2");
    assert_eq!(row(&run, "t.c")["faults"][0]["kind"], "leak");
}

#[test]
fn each_test_gets_its_own_copy_of_a_framework_and_a_failing_one_is_a_gap() {
    needs_clang!();
    let test = |value: u32| {
        format!(
            "#include <assert.h>\nint run(void), id(int); int set_up(void) {{ return {value}; }} int main(void) {{ assert(id(run()) == 1); }}"
        )
    };
    let others = [
        ("one.c", &*test(1)),
        ("two.c", &test(2)),
        ("runner.c", "int set_up(void); int run(void) { return set_up(); }"),
    ];
    let run = qsym(
        &library("int id(int n) { return n; }", &others),
        "check --all a.c --from=one.c --from=two.c --from=runner.c --format=json",
    );
    assert_eq!(
        (&row(&run, "one.c")["verdict"], &row(&run, "two.c")["gaps"][0]["reason"]),
        (&"verified".into(), &"test".into())
    );
}

#[test]
fn hares_tests_are_starting_points() {
    if !has_tool("harec") {
        return;
    }
    let source = "use strings; const widths: [4]u8 = [1, 2, 4, 8];
        export fn width(line: str) u8 = { if (!strings::hasprefix(line, \"width of the field: \") || len(line) < 21) return 0; return widths[strings::toutf8(line)[20] % 5]; };
        @test fn plain() void = assert(width(\"width of the field: 2\") == 1);";
    let run = qsym(&files(&[("lib/lib.ha", source)]), "check --all lib --from=lib --format=json --effort=4");
    let fault = &row(&run, "lib::plain@test")["faults"][0];
    assert!(
        fault["source_inputs"][1].as_str().is_some_and(|line| line.starts_with("line = \"width of the field: ")),
        "{run:#?}"
    );
}

#[test]
fn emitted_tests_speak_in_the_words_of_the_header() {
    needs_clang!();
    let header = "enum unit { INCH, METRE }; typedef struct { enum unit unit; int amount; } length;\nint convert(length *l, enum unit to, const char *note);";
    let source = "#include \"length.h\"\nint convert(length *l, enum unit to, const char *note) { if (to == l->unit) return 0; l->unit = to; l->amount /= 2; return 1; }";
    let directory = library(source, &[("length.h", header)]);
    assert_eq!(qsym(&directory, "check --all a.c --emit-tests=out").status, Some(0));
    let text = fs::read_to_string(directory.path().join("out/tests.c")).unwrap();
    for part in ["#include \"../length.h\"", "length *l = ", "EXPECT_INT(l->unit, ", "METRE", "*note = OBJECT"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    let flags = [
        "-Werror=incompatible-pointer-types",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "out/tests.c",
        "a.c",
    ];
    assert_eq!(tool(directory.path(), "cc", &flags).unwrap().status, Some(0));
    assert_eq!(tool(directory.path(), "a.out", &[]).unwrap().status, Some(0));
}
