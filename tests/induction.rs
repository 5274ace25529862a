//! Proofs for loops and recursions, and SV-COMP's properties. Brute force tests the proofs in `differential`.

mod common;

use common::c::{files, findings, run_in};

const HEADERS: &str = "#include <assert.h>\n#include <stdlib.h>\nint __VERIFIER_nondet_int(void);\n";

/// The findings of `check` on `f`, by induction alone.
fn by_induction(source: &str) -> Vec<String> {
    findings(
        &files(&[("f.c", &format!("{HEADERS}{source}"))]),
        "f.c f --induction-only --max-time=60s --allow=stack-overflow",
    )
}

/// Each program is safe as it stands, and has a fault of this kind once a part of it is replaced.
const PROGRAMS: [(&str, [&str; 2], &str); 8] = [
    (
        "void f(unsigned n) { unsigned a = 0, b = 0; for (unsigned i = 0; i < n; i++) \
         if (__VERIFIER_nondet_int()) a += 2, b += 1; else a += 1, b += 2; assert(a + b == 3 * n); }",
        ["3 * n", "3 * n + (n > 70000)"],
        "assertion",
    ),
    (
        "void f(unsigned n) { char *p = malloc(n + 1ul); for (char *q = p; q <= p + n; q++) *q = 1; free(p); }",
        ["n + 1ul", "n + (n < 90000)"],
        "out-of-bounds",
    ),
    (
        "void f(void) { int a[50000]; for (int i = 0; i < 50000; i++) a[i] = 2 * i; \
         for (int i = 0; i < 50000; i++) assert(a[i] == 2 * i); }",
        ["== 2 * i", "== 2 * i + (i == 49999)"],
        "assertion",
    ),
    (
        "int f(void) { int a[50000], s = 0; for (int i = 0; i < 50000; i++) a[i] = 1; \
         for (int j = 0; j < 50000; j++) if (a[j]) s++; return s; }",
        ["i < 50000", "i < 49999"],
        "uninitialized",
    ),
    (
        "int f(int n) { int s = 0; for (int i = 0; i < n && i < 100000; i++) s += 20000; return s; }",
        ["100000", "200000"],
        "signed-overflow",
    ),
    (
        "static unsigned add(unsigned a, unsigned b) { return b ? add(a + 1, b - 1) : a; } \
         void f(unsigned a, unsigned b) { assert(add(a, b) == a + b); }",
        ["== a + b", "== a + b + (b == 0)"],
        "assertion",
    ),
    (
        "void f(unsigned n) { int x, y, *p = &x; for (unsigned i = 0; i < n; i++) p = i & 1 ? &x : &y; *p = 1; }",
        ["&y", "0"],
        "null-dereference",
    ),
    (
        "void f(unsigned n) { for (unsigned i = 0; i < n; i++) for (unsigned j = i; j < n; j++) assert(i <= j); }",
        ["i <= j", "i < j || i < 3"],
        "assertion",
    ),
];

#[test]
fn safe_loops_are_proved_and_their_broken_twins_are_refuted() {
    needs_clang!();
    for (source, [right, wrong], kind) in PROGRAMS {
        assert_eq!(by_induction(source), [""; 0], "{source}");
        assert_eq!(by_induction(&source.replacen(right, wrong, 1))[0], kind, "{source} with {wrong}");
    }
}

/// Were the input of one round taken for that of the next, `last == now` would be an invariant.
#[test]
fn each_round_has_inputs_of_its_own() {
    needs_clang!();
    let source = "void f(void) { int last = 0, seen = 0; for (;;) { int now = __VERIFIER_nondet_int(); \
                  assert(!seen || last == now); last = now; seen = 1; } }";
    assert_ne!(by_induction(source), [""; 0]);
}

#[test]
fn a_loop_that_loses_blocks_or_only_hangs_is_not_verified() {
    needs_clang!();
    assert_ne!(by_induction("void f(void) { while (__VERIFIER_nondet_int()) malloc(1); }"), [""; 0]);
    assert_ne!(by_induction("void f(void) { for (;;); }"), [""; 0]);
}

#[test]
fn a_report_has_the_invariant() {
    needs_clang!();
    let run =
        common::qsym(&["check", "examples/rounds.c", "transfer", "--cc=clang", "--max-branches=20", "--format=json"]);
    let invariant = &run.summary()["invariants"][0];
    assert_eq!((run.status, invariant["kind"].as_str()), (Some(0), Some("loop")));
    assert!(invariant["holds"].to_string().contains("stock"), "{invariant}");
}

fn status(property: &str, body: &str) -> Option<i32> {
    let source =
        format!("{HEADERS}void reach_error(void) {{}}\nint main(void) {{ int n = __VERIFIER_nondet_int(); {body} }}");
    let directory = files(&[
        ("task.c", &source),
        ("reach.prp", "\u{feff}CHECK( init(main()), LTL(G ! call(reach_error())) )\r\n"),
        ("ends.prp", "CHECK( init(main()), LTL(F end) )\n"),
    ]);
    run_in(directory.path(), &["check", "task.c", "main", "--property", property], &[]).status
}

#[test]
fn each_property_counts_only_its_own_violations() {
    needs_clang!();
    for (body, statuses) in [
        ("if (n == 5) reach_error();", [1, 0, 0]),
        ("if (n == 5) abort(); assert(n != 6);", [0, 0, 0]),
        ("return n + 1;", [0, 0, 1]),
        ("malloc(1);", [0, 1, 0]),
        // Anything may follow, so the other two cannot be promised.
        ("char a[2]; a[n & 3] = 0;", [3, 1, 3]),
    ] {
        let found = ["unreach-call", "valid-memsafety", "no-overflow"].map(|property| status(property, body));
        assert_eq!(found, statuses.map(Some), "{body}");
    }
    assert_eq!(
        ["reach.prp", "ends.prp", "termination"].map(|name| status(name, "reach_error();")),
        [1, 2, 2].map(Some)
    );
}

#[test]
fn under_a_property_unwritten_memory_has_one_value_but_any() {
    needs_clang!();
    assert_eq!(status("unreach-call", "int x, a[9]; if (x == 7 && a[n & 7] == 8) reach_error();"), Some(1));
    assert_eq!(status("unreach-call", "int x, a[9]; if (x > 0 && a[1] && (x < 0 || !a[1])) reach_error();"), Some(0));
}

/// No invariant rules out the assertion, so inputs are tried that pass it and go on to the pointer.
#[test]
fn a_pointer_that_is_first_used_after_a_loop_has_an_object() {
    needs_clang!();
    for (pointer, used) in [("struct s { int x; } *p", "p->x"), ("int (*p)(void)", "p()"), ("int **p", "**p")] {
        let source = format!(
            "int f(unsigned rounds, {pointer}) {{ unsigned s = 1; \
             for (unsigned i = 0; i < rounds; i++) s = s * s * 7 + i; assert(s != 0x12345677); return {used}; }}"
        );
        assert_eq!(by_induction(&source), ["max-paths"], "{source}");
    }
}
