//! C through clang: it runs as native code does, its rules are checked, and reports speak of its source.
//! `CLANG` picks the version.

mod common;

use std::fs;
use std::path::Path;

use common::c::{built, files, findings, run_in};
use common::{Run, has_tool, qsym_on, text, tool};
use serde_json::json;

const TYPED: &str = "tests/clang/typed.c";

fn qsym(words: &[&str]) -> Run {
    run_in(Path::new("."), words, &[])
}

#[test]
fn programs_print_what_native_code_prints() {
    needs_clang!();
    for name in ["integers", "lanes", "calls", "floats"] {
        let (source, directory) =
            (Path::new("tests/clang/native").join(name).with_extension("c").canonicalize().unwrap(), files(&[]));
        let (native, ours) = (built(directory.path(), &[text(&source)]), qsym(&["run", text(&source)]));
        assert_eq!((&ours.stdout, ours.status), (&native.stdout, native.status), "{name}: {}", ours.stderr);

        fs::write(directory.path().join("program.qbe"), qsym(&["translate", text(&source)]).stdout).unwrap();
        let Some(compiled) = tool(directory.path(), "qbe", &["-o", "program.s", "program.qbe"]) else { continue };
        assert_eq!(compiled.status, Some(0), "{}", compiled.stderr);
        // Only qsym has the arithmetic of `long double`.
        if name != "floats" {
            assert_eq!(built(directory.path(), &["program.s"]).stdout, native.stdout, "{name} through qbe");
        }
    }
}

#[test]
fn reports_quote_the_source_and_show_inputs_by_type() {
    needs_clang!();
    let report = |function: &str| {
        let shown = qsym(&["check", TYPED, function]).stdout;
        shown
            .lines()
            .filter(|line| !line.contains("to see it again"))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    insta::assert_snapshot!(["linked", "painted", "freed"].map(report).join("\n"));
    let fault = &qsym(&["check", TYPED, "linked", "--format=json"]).summary()["faults"][0];
    assert_eq!(fault["callers"][0]["source"], json!({"file": TYPED, "line": 16, "column": 10}));
    assert_eq!(fault["inputs"]["linked:count"], "0xffffffff");
    assert!(qsym(&[TYPED, "freed"]).stdout.contains("Inputs:\n\tletter = 120 ('x')\n"));
}

#[test]
fn targets_coverage_and_sarif_go_by_source_lines() {
    needs_clang!();
    let reach = |line: u32| qsym(&[TYPED, "freed", "--reach", &format!("typed.c:{line}")]).status;
    assert_eq!([31, 33, 34, 25].map(reach), [1, 0, 1, 2].map(Some));

    let directory = files(&[]);
    let [lcov, graph] = ["lcov.info", "graph.dot"].map(|name| directory.path().join(name));
    let run = qsym(&["check", TYPED, "freed", "--format=sarif", "--lcov", text(&lcov), "--graph", text(&graph)]);
    let sarif: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"],
        json!({"startLine": 31, "startColumn": 10, "endLine": 31, "endColumn": 11})
    );
    assert!(fs::read_to_string(lcov).unwrap().contains("DA:31,1\nDA:32,1\nDA:33,0\nDA:34,1\n"));
    assert!(fs::read_to_string(graph).unwrap().contains("33  return 1;"));
}

#[test]
fn emitted_tests_have_the_sources_prototypes() {
    needs_clang!();
    let (directory, source) = (files(&[]), Path::new(TYPED).canonicalize().unwrap());
    let emit = |words: &[&str]| {
        qsym(&[&["check", TYPED, "--emit-tests", text(directory.path())], words].concat());
        fs::read_to_string(directory.path().join("tests.c")).unwrap()
    };
    let tests = emit(&["--all"]);
    assert!(tests.contains("extern int program_linked(const struct node *node, int count)"), "{tests}");
    assert!(tests.contains("unsigned char result = program_freed("), "{tests}");
    assert_eq!(built(directory.path(), &["tests.c", text(&source)]).status, Some(0));
    assert!(emit(&["painted"]).contains("const char *name"));
    assert_eq!(built(directory.path(), &["-include", text(&source), "tests.c"]).status, Some(0));
}

#[test]
fn flags_reach_the_compiler_and_il_keeps_its_meaning() {
    needs_clang!();
    let directory = files(&[
        ("sum.c", "#include \"step.h\"\nint f(int a) { return a + STEP * SCALE * (__STDC_VERSION__ == 199901L); }"),
        ("include/step.h", "#define STEP ONE"),
        ("one.h", "#define ONE 1"),
    ]);
    let flags = "-Iinclude -DSCALE=1 -include one.h -std=c99";
    assert_eq!(findings(&directory, &format!("sum.c f {flags}")), ["signed-overflow"]);
    for wrapping in ["--cflag -fwrapv", "--allow=signed-overflow"] {
        assert_eq!(findings(&directory, &format!("sum.c f {flags} {wrapping}")), [""; 0]);
    }
    let il = run_in(directory.path(), &Vec::from_iter(["translate", "sum.c"].into_iter().chain(flags.split(' '))), &[])
        .stdout;
    assert!(il.contains("dbgloc 2, "));
    assert_eq!(qsym_on(il, &["check", "-", "f"]).status, Some(0));
}

#[test]
fn what_cannot_be_translated_is_a_gap_only_where_it_is_reached() {
    needs_clang!();
    let directory = files(&[(
        "a.c",
        "int f(int a) { if (a == 1) __asm__(\"int $3\"); return a; }\nint g(int a) { int t[] = {65536 * 65536, 1}; return t[a & 1]; }\n\
        int h(int a) { if (a)\nreturn 65536 * 65536;\nreturn 0; }",
    )]);
    assert_eq!(findings(&directory, "a.c f"), ["unmodelled"]);
    assert_eq!(findings(&directory, "a.c f --arg=a=2..9"), [""; 0]);
    assert_eq!(findings(&directory, "a.c g"), ["unmodelled"]);
    assert_eq!(findings(&directory, "a.c h"), ["signed-overflow"]);
    assert_eq!(findings(&directory, "a.c h --arg=a=0"), [""; 0]);
    assert_eq!(findings(&directory, "a.c h --cflag=-fwrapv"), [""; 0]);
}

#[test]
fn weak_symbols_and_aliases_link_as_they_do_natively() {
    needs_clang!();
    let directory = files(&[
        (
            "a.c",
            "__attribute__((weak)) int value(void) { return 1; } int other(void), absent(void) __attribute__((weak));
                 static int own = 10; int main(void) { return value() + other() + own + (absent ? 100 : 0); }",
        ),
        (
            "b.c",
            "static int own = 20; int value(void) { return 2; } static int hidden(void) { return own; }
                 int other(void) __attribute__((alias(\"hidden\")));",
        ),
    ]);
    for words in [["a.c", "b.c"], ["b.c", "a.c"]] {
        assert_eq!(built(directory.path(), &words).status, Some(32));
        assert_eq!(run_in(directory.path(), &[&["run"], &words[..]].concat(), &[]).status, Some(32));
    }
}

#[test]
fn a_compilation_database_gives_each_unit_its_flags() {
    needs_clang!();
    let directory = files(&[
        ("src/a.c", "#include <limit.h>\nint g(int); int f(int a) { return a > LIMIT ? 0 : g(a + 1); }"),
        ("src/b.c", "int g(int a) { return a * sizeof NAME == 0 ? a + 1 : a * 2; }"),
        ("src/tool.c", "#error only the library is wanted"),
        ("include/limit.h", "#define LIMIT 5"),
        ("build/flags.rsp", "-fwrapv"),
        ("harness.c", "int f(int); int test(int a) { return 1 / (f(a) != 12); }"),
    ]);
    let build = directory.path().join("build");
    let entries = json!([
        {"directory": build, "file": "../src/a.c", "arguments": ["gcc", "-I", "../include", "-O2", "-fconserve-stack", "-MD", "-MF", "a.d", "-c", "../src/a.c"]},
        {"directory": build, "file": "../src/b.c", "command": "gcc '-DNAME=\"a b\"' @flags.rsp -Werror=format-overflow=2 -o b.o -c ../src/b.c"},
        {"directory": build, "file": "../src/c.cpp", "command": "g++ -c ../src/c.cpp"},
    ]);
    let save = |entries: &serde_json::Value| {
        fs::write(build.join("compile_commands.json"), format!("\u{feff}{entries:#}").replace('\n', "\r\n")).unwrap()
    };
    save(&entries);
    assert_eq!(findings(&directory, "build/compile_commands.json f"), [""; 0]);
    assert_eq!(findings(&directory, "build/compile_commands.json f -include include/limit.h"), [""; 0]);
    assert_eq!(findings(&directory, "build/compile_commands.json harness.c test"), ["division-by-zero"]);
    save(
        &json!([entries[0], entries[1], {"directory": build, "file": "../src/tool.c", "command": "cc -c ../src/tool.c"}]),
    );
    assert_eq!(findings(&directory, "build/compile_commands.json src/a.c f"), ["unknown-function"]);
    let run = run_in(directory.path(), &["check", "build/compile_commands.json", "f"], &[]);
    assert!(run.status == Some(2) && run.stderr.contains("tool.c:1:2: error: only the library is wanted"), "{run:#?}");
    assert_eq!(fs::read_dir(&build).unwrap().count(), 2);
}

#[test]
fn the_cache_follows_every_byte_that_is_read() {
    needs_clang!();
    let directory = files(&[("a.c", "#include \"a.h\"\nint main(void) { return VALUE; }"), ("a.h", "#define VALUE 1")]);
    let (cache, status) = (directory.path().join("cache"), || {
        run_in(directory.path(), &["run", "a.c"], &[("QSYM_CACHE", "cache")]).status
    });
    let entries = || Vec::from_iter(fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!((status(), status(), entries().len()), (Some(1), Some(1), 1));
    let damaged = String::from_utf8_lossy(&fs::read(&entries()[0]).unwrap()).replace("ret 1", "ret 7");
    fs::write(&entries()[0], damaged).unwrap();
    assert_eq!(status(), Some(1));
    fs::write(directory.path().join("a.h"), "#define VALUE 2").unwrap();
    assert_eq!((status(), entries().len()), (Some(2), 2));
}

#[test]
fn a_report_quotes_no_file_that_was_not_compiled() {
    needs_clang!();
    let directory = files(&[
        ("a.c", "#line 1 \"private.txt\"\nint f(int a) { return 1 / a; }"),
        ("private.txt", "not for the program to show"),
    ]);
    let shown = run_in(directory.path(), &["check", "a.c", "f"], &[]).stdout;
    assert!(shown.contains("private.txt:1:25") && !shown.contains("not for"), "{shown}");
}

#[test]
fn cproc_says_what_it_has_lost_or_ignored() {
    if !has_tool(&common::cproc()) {
        return;
    }
    let directory = files(&[
        ("plain.c", "int f(int a) { return a + 1; }"),
        ("packed.c", "#pragma pack(1)\nint f(void) { return 0; }"),
    ]);
    for (file, status) in [("plain.c", 0), ("packed.c", 3)] {
        let run = run_in(directory.path(), &["check", file, "f", "--cc=cproc"], &[]);
        assert_eq!(
            (run.status, run.stderr.matches("--cc clang").count()),
            (Some(status), 1 + usize::from(status > 0)),
            "{run:#?}"
        );
    }
}

#[test]
fn a_missing_compiler_is_named_with_what_to_install() {
    let run = run_in(Path::new("."), &["check", TYPED, "linked"], &[("PATH", ""), ("CLANG", "")]);
    assert!(run.status == Some(2) && run.stderr.contains("apt install clang"), "{run:#?}");
}

const NUMBERED: &str = "define i32 @f(i32 %0) {
  %2 = icmp sgt i32 %0, 0
  br i1 %2, label %3, label %5

3:                                                ; preds = %1
  %4 = add nsw i32 %0, 1
  br label %5

5:
  %6 = phi i32 [ %4, %3 ], [ 0, %1 ]
  ret i32 %6
}
";

const TRAP_BESIDE_A_CALL: &str = "declare void @llvm.ubsantrap(i8) #0

define i32 @f(ptr %slot, i1 %which) {
  br i1 %which, label %call, label %skip
call:
  %callee = load ptr, ptr %slot
  call void %callee()
  ret i32 1
skip:
  br i1 false, label %trap, label %done
trap:
  call void @llvm.ubsantrap(i8 0) #0
  unreachable
done:
  ret i32 0
}

attributes #0 = { noreturn }
";

#[test]
fn a_trap_is_not_taken_for_an_earlier_call() {
    let run = run_in(files(&[("a.ll", TRAP_BESIDE_A_CALL)]).path(), &["validate", "a.ll"], &[]);
    assert_eq!(run.status, Some(0), "{run:#?}");
}

#[test]
fn llvms_text_is_read_as_people_save_it() {
    let windows = format!("\u{feff}{}", NUMBERED.trim_end().replace('\n', "\r\n"));
    let directory = files(&[
        ("plain.ll", NUMBERED),
        ("windows.ll", &windows),
        ("future.ll", &NUMBERED.replace("add nsw", "frobnicate")),
    ]);
    assert_eq!(findings(&directory, "plain.ll f"), ["signed-overflow"]);
    assert_eq!(findings(&directory, "windows.ll f"), ["signed-overflow"]);
    assert_eq!(findings(&directory, "future.ll f"), ["unmodelled"]);
}

#[test]
fn bad_text_is_refused_with_its_line() {
    let deep = format!("\n@a = global {}i8{} zeroinitializer", "[1 x ".repeat(200), "]".repeat(200));
    for (content, cause) in [
        (&*format!("\n{}", NUMBERED.trim_end_matches(['}', '\n'])), "never ends"),
        ("\ntarget triple = \"mips-linux-gnu\"", "big-endian"),
        ("\nint main(void);", "not a definition"),
        (&deep, "more than 100 deep"),
    ] {
        let run = run_in(files(&[("a.ll", content)]).path(), &["validate", "a.ll"], &[]);
        assert!(run.status == Some(2) && run.stderr.contains(cause) && run.stderr.contains("a.ll:2:1"), "{run:#?}");
    }
}

#[test]
fn an_address_is_known_as_far_as_its_type_aligns_it() {
    needs_clang!();
    let source = "#include <assert.h>
        #include <stddef.h>
        #include <stdint.h>
        int steps(const unsigned char *bytes, size_t count) {
            for (; count >= 4 && (uintptr_t)bytes & 7; bytes++)
                if (*bytes) return 0;
            return 1;
        }
        long tags(long *word) {
            assert(((uintptr_t)word & 7) == 0);
            return *(long *)(((uintptr_t)word | 1) & ~1ul);
        }
        void line(void) { _Alignas(64) char line[100]; assert((uintptr_t)line % 64 == 0); }
        void page(void) { _Alignas(64) char line[100]; assert((uintptr_t)line % 128 != 64); }";
    let directory = files(&[("f.c", source)]);
    assert_eq!(findings(&directory, "f.c steps"), ["out-of-bounds"]);
    assert_eq!(findings(&directory, "f.c steps --arg=1=buf:6 --arg=2=6"), ["out-of-bounds"]);
    assert_eq!(findings(&directory, "f.c page"), ["assertion"]);
    for sound in ["steps --arg=1=buf:7 --arg=2=7", "tags", "line"] {
        assert_eq!(findings(&directory, &format!("f.c {sound}")), [""; 0], "{sound}");
    }
}

#[test]
fn sarif_counts_characters_and_gives_a_whole_path_its_scheme() {
    needs_clang!();
    let directory = files(&[("f.c", "int f(int x) { /* \u{e9}\u{65e5} */ return 1 / x; }")]);
    let run = qsym(&["check", text(&directory.path().join("f.c")), "f", "--cc=clang", "--format=sarif"]);
    let log: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["region"]["startColumn"], "int f(int x) { /* ab */ return 1 /".len());
    assert!(place["artifactLocation"]["uri"].as_str().unwrap().starts_with("file:///"));
}

#[test]
fn a_verdict_names_the_flag_that_it_rests_on() {
    needs_clang!();
    let source = "#include <string.h>\nint f(void) { char s[4] = {0}; memcpy(s + 1, s, 2); return 1; }\n";
    let directory = files(&[("a.c", source), ("b.c", "int f(void) { return 2; }\n")]);
    for (words, named) in [
        (&["check", "a.c", "f", "--allow=overlap"][..], "overlap"),
        (&["equiv", "--refines", "a.c", "f", "b.c", "f"], "(--refines)"),
    ] {
        let run = run_in(directory.path(), words, &[]);
        let is_named = run.transcript().lines().any(|line| line.starts_with("assumed:") && line.contains(named));
        assert!(run.status == Some(0) && is_named, "{}", run.transcript());
    }
}
