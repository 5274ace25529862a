//! One rule for C: what a sanitizer reports on a run, qsym reports on that path. IL's calls must fit too.

mod common;

use std::fs;
use std::path::Path;

use common::c::{built, files, findings, run_in};
use common::qsym_on;

/// A function's name starts with `ok` or with the kind of its fault, and the line of each fault ends in `// here`.
fn check_each_function(name: &str, least: usize) {
    let path = format!("tests/clang/rules/{name}.c");
    let source = fs::read_to_string(&path).unwrap();
    let mut rows = run_in(
        Path::new("."),
        &["check", "--all", &path, "--initial-globals", "--calls=3", "--effort=100", "--format=json"],
        &[],
    )
    .records();
    rows.retain(|record| record["type"] == "function");
    assert!(rows.len() >= least);
    let mut wrong = Vec::new();
    for row in rows {
        let function = row["function"].as_str().unwrap().replace('_', "-");
        let is_expected = |fault: &serde_json::Value| {
            let line = source.lines().nth(fault["location"]["source"]["line"].as_u64().unwrap() as usize - 1).unwrap();
            function.starts_with(fault["kind"].as_str().unwrap()) && line.ends_with("// here")
        };
        let verdict = if function.starts_with("ok-") { "verified" } else { "refuted" };
        if row["verdict"] != verdict || !row["faults"].as_array().unwrap().iter().all(is_expected) {
            let first = row["faults"].get(0).or(row["gaps"].get(0)).cloned().unwrap_or_default();
            wrong.push(format!("{function}: {} {} {}", row["verdict"], first["message"], first["location"]["source"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn arithmetic_and_plain_accesses_are_checked() {
    needs_clang!();
    check_each_function("basics", 40);
}

#[test]
fn pointers_keep_their_members_and_their_alignment() {
    needs_clang!();
    check_each_function("members", 30);
}

#[test]
fn locals_end_with_their_blocks() {
    needs_clang!();
    check_each_function("lives", 15);
}

#[test]
fn calls_and_constants_must_fit() {
    needs_clang!();
    check_each_function("calls", 25);
}

#[test]
fn the_library_checks_its_arguments() {
    needs_clang!();
    check_each_function("library", 25);
}

#[test]
fn what_the_entry_hands_back_counts() {
    needs_clang!();
    check_each_function("results", 10);
}

#[test]
fn the_stack_has_the_size_that_is_asked_for() {
    needs_clang!();
    let directory = files(&[
        ("a.c", "int f(unsigned char at) { char block[1 << 20]; return block[at] = 1; }"),
        ("endless.c", "void f(void) { f(); }"),
    ]);
    assert_eq!(findings(&directory, "a.c f"), [""; 0]);
    assert_eq!(findings(&directory, "a.c f --stack-size=1MiB"), ["stack-overflow"]);
    assert_eq!(findings(&directory, "a.c f --stack-size=1MiB --allow=stack-overflow"), [""; 0]);
    assert_eq!(findings(&directory, "endless.c f"), ["stack-overflow"]);
}

#[test]
fn a_proof_holds_a_pointer_to_its_member() {
    needs_clang!();
    let walk = |size: u32| {
        format!(
            "struct {{ char text[{size}], after[4096]; }} global;\n\
            void f(unsigned count) {{ char *at = global.text; for (unsigned i = 0; i < count && i < 3000; i++) *at++ = 1; }}"
        )
    };
    let directory = files(&[("fits.c", &walk(3000)), ("short.c", &walk(2999))]);
    assert_eq!(findings(&directory, "fits.c f --induction-only"), [""; 0]);
    assert_ne!(findings(&directory, "short.c f --induction-only"), [""; 0]);
}

#[test]
fn a_fuzzers_entry_keeps_the_engines_rules() {
    needs_clang!();
    for (body, wanted) in [
        ("if (size && *data == 'q') exit(0);", &["abort"][..]),
        ("if (size && *data == 'q') *(char *)data = 0;", &["read-only-write"]),
        ("if (size > 1) free((void *)data);", &["invalid-free"]),
        ("if (size) free(malloc((size_t)*data << 24));", &["bad-argument"]),
        ("if (!data) abort();", &[]),
    ] {
        let entry = "int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)";
        let directory = files(&[("a.c", &format!("#include <stdlib.h>\n{entry} {{ {body} return 0; }}"))]);
        assert_eq!(findings(&directory, "a.c LLVMFuzzerTestOneInput"), wanted, "{body}");
    }
}

#[test]
fn files_are_linked_as_ld_links_them() {
    needs_clang!();
    let entry = |name: &str, value: u32| {
        format!("int shared;\n__attribute__((used, section(\"steps\"))) static const int {name} = {value};\n")
    };
    let main = "#include <stdio.h>\n\
        extern const int __start_steps[], __stop_steps[], __start_none[] __attribute__((weak));\n\
        int getppid(void) __attribute__((weak)), absent(void) __attribute__((weak));\n\
        _Alignas(8192) char page[3];\n\
        int main(void) {\n\
            char *volatile start = page;\n\
            for (const int *at = __start_steps; at < __stop_steps; at++) shared = shared * 10 + *at;\n\
            printf(\"%d %d %d %d %d %lu\", shared, (int)(__stop_steps - __start_steps), __start_steps[0] == first, \
                !getppid, !absent + !__start_none, (unsigned long)start % 8192);\n\
        }";
    let directory = files(&[("a.c", &(entry("first", 1) + main)), ("b.c", &entry("second", 2))]);
    let native = built(directory.path(), &["-fcommon", "a.c", "b.c"]);
    let ours = run_in(directory.path(), &["run", "--cflag=-fcommon", "a.c", "b.c"], &[]);
    assert_eq!((&*ours.stdout, &*native.stdout), ("12 2 1 0 2 0", "12 2 1 0 2 0"), "{}", ours.stderr);
}

#[test]
fn a_call_in_il_must_fit_its_callee() {
    let callees = "type :pair = { l, l }\ntype :large = { l 3 }\ndata $block = { l 1 2 3 }\ndata $format = { b \"%f\", b 0 }\n\
        function w $word(w %a) {\n@start\n ret %a\n}\n\
        function l $long(l %a) {\n@start\n ret %a\n}\n\
        function w $pair(:pair %a) {\n@start\n ret 0\n}\n\
        function :large $large() {\n@start\n ret $block\n}\n\
        function l $variadic(...) {\n@start\n %list =l alloc8 24\n vastart %list\n %a =l vaarg %list\n ret %a\n}\n";
    for (call, wanted) in [
        ("call $word(l 1, w 2)", None),
        ("%r =w call $long(l 1)", None),
        ("call $pair(:pair $block)", None),
        ("call $variadic(l 1)", None),
        ("call $printf(l $format, ..., d d_1)", None),
        ("call $word()", Some("bad-call")),
        ("call $word(s s_1)", Some("bad-call")),
        ("call $long(w 1)", Some("bad-call")),
        ("call $long(:large $block)", Some("bad-call")),
        ("%r =l call $word(w 1)", Some("bad-call")),
        ("%r =d call $long(l 1)", Some("bad-call")),
        ("call $pair(l $block)", Some("bad-call")),
        ("call $pair(l 1, l 2)", Some("unmodelled")),
        ("call $large()", Some("bad-call")),
        ("call $variadic(..., w 1)", Some("bad-call")),
        ("call $variadic(l 1, d d_1)", Some("bad-call")),
        ("call $printf(l $format, d d_1)", Some("bad-call")),
        ("call $printf(l $format, ..., s s_1)", Some("bad-argument")),
        ("call $sqrt(s s_1)", Some("bad-call")),
    ] {
        let il = format!("{callees}export function $f() {{\n@start\n {call}\n ret\n}}\n");
        assert_eq!(qsym_on(il, &["check", "-", "f", "--format=json"]).findings(), Vec::from_iter(wanted), "{call}");
    }
}
