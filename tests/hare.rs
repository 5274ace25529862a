//! Hare from its source. `hare test` and native programs are the judges. The programs here are valid
//! in each release that qsym is tested with, once `?!` has become what that release wants after `alloc`.

mod common;

use std::fs;
use std::path::Path;

use common::c::{files, findings, run_in};
use common::{Run, has_tool, tool};
use tempfile::TempDir;

const CLEAN: &[&str] = &[];
const BOUNDS: &[&str] = &["out-of-bounds"];
const ASSERTION: &[&str] = &["assertion"];

macro_rules! needs_harec {
    () => {
        if !has_tool("harec") {
            return;
        }
    };
}

fn project(contents: &[(&str, &str)]) -> TempDir {
    let is_old = tool(Path::new("."), "harec", &["-v"]).unwrap().stdout.starts_with("harec 0.24");
    let texts = Vec::from_iter(contents.iter().map(|(_, text)| text.replace("?!", if is_old { "" } else { "!" })));
    files(&Vec::from_iter(contents.iter().zip(&texts).map(|((name, _), text)| (*name, &**text))))
}

fn qsym(directory: &TempDir, line: &str) -> Run {
    run_in(directory.path(), &Vec::from_iter(line.split(' ')), &[])
}

/// Each emitted test must pass natively, and each reproducer must fail.
fn assert_native_runs_agree(directory: &TempDir, line: &str) {
    let run = qsym(directory, &format!("check {line} --emit-tests out"));
    assert!(!run.stderr.contains("no test for"), "{}", run.stderr);
    let Some(native) = tool(directory.path(), "hare", &["test", "-T", "+qsym", "out"]) else { return };
    let texts = ["qsym+test.ha", "qsym_faults+test+qsym.ha"]
        .map(|name| fs::read_to_string(directory.path().join("out").join(name)).unwrap_or_default());
    let [passed, failed] = texts.each_ref().map(|text| text.matches("@test").count());
    assert!(
        passed + failed > 0 && native.stdout.contains(&format!("{passed} passed; {failed} failed")),
        "{native:#?}\n{}",
        texts.concat()
    );
}

fn assert_cases(cases: &[(&str, &[&str])], line: &str) {
    for &(source, expected) in cases {
        let directory = project(&[("a.ha", source)]);
        assert_eq!(findings(&directory, line), expected, "{source}");
        assert_native_runs_agree(&directory, line);
    }
}

#[test]
fn a_reproducer_that_spoils_the_heap_leaves_the_other_tests_running() {
    needs_harec!();
    let source = "export fn past(n: u8) void = { let p = alloc(1u64)?!; for (let i = 0z; n == 3 && i < 40; i += 1) (p: *[*]u64)[i] = 65; free(p); };
        @test fn own() void = free(alloc(1u64)?!);";
    let directory = project(&[("lib/lib.ha", source)]);
    assert_eq!(qsym(&directory, "check --all lib --emit-tests lib").status, Some(1));
    let Some(native) = tool(directory.path(), "hare", &["test", "lib"]) else { return };
    assert_eq!(native.status, Some(0), "{native:#?}");
    assert_ne!(tool(directory.path(), "hare", &["test", "-T", "+qsym", "lib"]).unwrap().status, Some(0));
}

#[test]
fn each_input_is_a_value_of_its_type() {
    needs_harec!();
    #[rustfmt::skip]
    assert_cases(&[
        ("fn f(r: rune, b: bool) u32 = { assert(r: u32 <= 0x10ffff && r: u32 != 0xd800); return r: u32 + (if (b) 1u32 else 0u32); };", CLEAN),
        ("fn f(r: rune) void = assert(r: u32 < 0x10ffff);", ASSERTION),
        ("type e = enum i8 { A = -1, B = 4 }; fn f(v: e) e = { assert(v == e::A || v == e::B); return v; };", CLEAN),
        ("fn f(v: (u8 | str | void | (int, bool))) (size | str) = match (v) { case let s: str => yield s; case let n: u8 => yield n: size;
            case let t: (int, bool) => yield t.0: size; case void => yield 0z; };", CLEAN),
        ("fn f(v: (u8 | []u16)) u16 = match (v) { case let xs: []u16 => yield xs[2]; case u8 => yield 0; };", BOUNDS),
        ("type n = struct { next: nullable *n, own: *f64, tag: [2]i64 }; fn f(p: *n) f64 = match (p.next) { case null => yield *p.own;
            case let q: *n => assert(q.tag[1] != -9); yield *q.own; };", ASSERTION),
        ("fn f(words: str...) size = if (len(words) > 1 && words[1] == \"é\\n\") abort() else len(words);", ASSERTION),
        ("fn f(xs: []int) void = { append(xs, 1)?!; assert(len(xs) != 3); free(xs); };", ASSERTION),
        ("use strings; fn f(v: (str | rune)) void = if (v is str) { let runes = strings::iter(v as str); strings::next(&runes); };", CLEAN),
        ("type a = !void; type b = !void; type big = struct { all: [30]u64 }; fn g(n: int) (void | a | b) = if (n == 1) a;
            fn f(n: int) (big | a | b) = { g(n)?; return b; };", CLEAN),
        ("fn f(pick: *fn(n: int) size) int = [1, 2][pick(3)];", BOUNDS),
    ], "a.ha f");
}

/// The oracle is Rust's own test of UTF-8, on the bytes at which its rules change.
#[test]
fn a_slice_may_have_spare_capacity() {
    needs_harec!();
    assert_cases(&[("fn f(xs: []u8) void = assert(len(xs) != 1 || (&xs: *[3]size)[2] != 3);", ASSERTION)], "a.ha f");
}

#[test]
fn a_string_is_exactly_valid_utf8() {
    needs_harec!();
    let edges = [0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xf5];
    let pairs = edges.iter().flat_map(|&first| edges.map(|second| [first, second]));
    let strings =
        Vec::from_iter(pairs.flat_map(|pair| (0..3).map(move |more| [&pair[..], &[0x80; 2][..more]].concat())));
    let function = |(at, bytes): (usize, &Vec<u8>)| {
        let same: String = bytes.iter().enumerate().map(|(at, byte)| format!(" && b[{at}] == {byte}")).collect();
        format!(
            "export fn t{at}(s: str) void = {{ const b = *(&s: *[]u8); if (len(b) == {}{same}) abort(); }};\n",
            bytes.len()
        )
    };
    let directory = files(&[("a.ha", &strings.iter().enumerate().map(function).collect::<String>())]);
    let rows = qsym(&directory, "check --all a.ha --format json --max-time 10m").records();
    for (bytes, row) in strings.iter().zip(&rows) {
        assert_eq!(row["verdict"], if str::from_utf8(bytes).is_ok() { "refuted" } else { "verified" }, "{bytes:x?}");
    }
    assert_eq!(rows.len(), strings.len() + 1);
}

/// The loop keeps the run going until mutation has had its turn.
#[test]
fn mutated_inputs_are_values_of_their_types() {
    needs_harec!();
    let endless =
        "let h = n | 1; for (h != 1) { h = if (h % 2 == 0) h / 2 else 3 * h + 1; assert(h != 0 || n > 1000); };";
    let source = format!(
        "type e = enum u8 {{ A = 1, B = 4 }};
        fn f(r: rune, v: e, n: u32) void = {{ assert(r: u32 <= 0x10ffff && (v == e::A || v == e::B)); {endless} }};
        fn g(s: str, n: u32) void = {{ const b = *(&s: *[]u8); assert(len(b) == 0 || b[0] != 0xff); {endless} }};"
    );
    for entry in ["f", "g --arg=s=str:4"] {
        let run = qsym(&project(&[("a.ha", &source)]), &format!("check a.ha {entry} --max-time=2s --format=json"));
        assert_eq!(run.summary()["faults"], serde_json::json!([]), "{entry}");
    }
}

#[test]
fn declarations_narrow_strings_and_slices() {
    needs_harec!();
    let directory =
        project(&[("a.ha", "fn f(s: str, xs: []u32) u32 = { assert(len(s) < 5 && s != \"no\"); return xs[3]; };")]);
    assert_eq!(findings(&directory, "a.ha f --arg s=str:1 --arg xs=buf:4"), CLEAN);
    assert_eq!(findings(&directory, "a.ha f --arg s=str:2 --arg xs=buf:4"), ASSERTION);
    assert_eq!(findings(&directory, "a.ha f --arg s=\"on\" --arg 2=buf:3"), BOUNDS);
    assert!(qsym(&directory, "check a.ha f --arg s=3").stderr.contains("a slice takes"));
}

const STACK: &str = "export type stack = struct { items: []int, top: size }; export type full = !void;
export fn new(room: u8) (stack | full) = if (room > 2 || room == 0) full else stack { items = alloc([0...], room)?!, top = 0 };
export fn push(s: *stack, item: int) void = if (s.top < len(s.items)) { s.items[s.top] = item; s.top += 1; };
export fn peek(s: *stack) int = if (s.top == 0) 0 else s.items[s.top - OFF];
export fn finish(s: *stack) void = free(s.items);";

#[test]
fn a_modules_objects_come_from_its_own_calls() {
    needs_harec!();
    for (off, expected) in [("1", CLEAN), ("0", BOUNDS)] {
        let directory = project(&[("data/stack/stack.ha", &STACK.replace("OFF", off))]);
        assert_eq!(findings(&directory, "--all data::stack"), expected);
        assert_eq!(findings(&directory, "data::stack::peek"), expected);
        assert_eq!(findings(&directory, "data/stack peek"), expected);
        assert_native_runs_agree(&directory, "--all data/stack");
    }
}

#[test]
fn a_handle_reads_symbolic_bytes() {
    needs_harec!();
    let reader = "use io; fn f(in: TYPE) (void | io::error) = { let b: [2]u8 = [0...]; if (io::readall(in, b)? is size) assert(b[1] != 'x'); };";
    assert_cases(
        &[(&reader.replace("TYPE", "io::handle"), ASSERTION), (&reader.replace("TYPE", "*io::stream"), ASSERTION)],
        "a.ha f",
    );
}

#[test]
fn the_heap_is_checked() {
    needs_harec!();
    assert_cases(
        &[("fn f(n: int) int = { const p = alloc(n)?!; if (n == 3) return 0; free(p); return 1; };", &["leak"])],
        "a.ha f",
    );
    for (body, kind) in [
        ("free(p); free(p);", "double-free"),
        ("free(p); *p = 1;", "use-after-free"),
        ("p = alloc(2)?!; free(p);", "leak"),
    ] {
        let directory = project(&[("a.ha", &format!("export fn main() void = {{ let p = alloc(1)?!; {body} }};"))]);
        let run = qsym(&directory, "run a.ha --deny leak");
        assert!(run.status == Some(1) && run.stderr.contains(kind) && run.stderr.contains("a.ha:1"), "{run:#?}");
    }
}

#[test]
fn a_documented_assertion_is_a_precondition_under_all() {
    needs_harec!();
    let body = "export fn f(n: uint) uint = {\nconst m = n + 1;\nassert(n != 0);\nreturn m / n;\n};";
    assert_eq!(findings(&project(&[("a.ha", body)]), "--all a.ha"), ASSERTION);
    let documented = project(&[("a.ha", &format!("// 'n' must not be zero.\n{body}"))]);
    assert_eq!(findings(&documented, "--all a.ha"), CLEAN);
    assert_eq!(findings(&documented, "a.ha f"), ASSERTION);
}

#[test]
fn tests_run_under_the_checks() {
    needs_harec!();
    let tests = "use test; @test fn f() void = assert(f() == 1); @test fn wrong() void = assert(f() == 2);
        @test fn aborts() void = { test::expectabort(); abort(); }; @test fn returns() void = test::expectabort();
        @test fn skips() void = test::skip(\"not today\"); @test fn stale() void = { const p = alloc(1)?!; free(p); *p = 2; };";
    let directory = project(&[("m/m.ha", "fn f() int = 1;"), ("m/checks+test.ha", tests)]);
    let rows = qsym(&directory, "check --tests m --format json").records();
    let mut rows = Vec::from_iter(
        rows.iter().filter_map(|row| Some(format!("{} {}", row["function"].as_str()?, row["verdict"].as_str()?))),
    );
    rows.sort();
    let expected = "m::aborts@test verified, m::f@test verified, m::returns@test refuted, m::skips@test incomplete, m::stale@test refuted, m::wrong@test refuted";
    assert_eq!(rows.join(", "), expected);
    assert_eq!(findings(&directory, "--tests m m::stale@test"), ["use-after-free"]);
}

#[test]
fn a_program_prints_what_it_prints_natively() {
    needs_harec!();
    let source = "use bufio; use fmt; use io; use os; use strings;
        @init fn first() void = { fmt::println(\"first\")!; }; @fini fn last() void = { fmt::println(\"last\")!; };
        export fn main() void = {
            const file = os::create(\"note\", 0o644)!;
            fmt::fprintfln(file, \"{} {:x}\", os::args[1], 255)!;
            io::close(file)!;
            const file = os::open(\"note\")!;
            const line = bufio::read_line(file)! as []u8;
            fmt::println(strings::fromutf8(line)!, os::stat(\"note\")!.sz, os::open(\"none\") is io::file, os::getenv(\"NO_SUCH\") is void)!;
            os::remove(\"note\")!;
            os::exit(7);
        };";
    let directory = project(&[("a.ha", source)]);
    let ours = qsym(&directory, "run a.ha -- word");
    assert_eq!((&*ours.stdout, ours.status), ("first\nword ff 8 false true\nlast\n", Some(7)), "{}", ours.stderr);
    if let Some(native) = tool(directory.path(), "hare", &["run", "a.ha", "word"]) {
        assert_eq!((native.stdout, native.status), (ours.stdout, ours.status));
    }
    assert_eq!(
        findings(&project(&[("a.ha", "use os; export fn main() void = assert(os::args[1] != \"\");")]), "a.ha main"),
        ["out-of-bounds", "assertion"]
    );
}

#[test]
fn tags_pick_files_and_reports_use_hares_lines() {
    needs_harec!();
    let main =
        "\u{feff}use m;\r\nfn f(n: u8) int = {\r\n\tif (n == 9)\r\n\t\treturn 8 / m::value();\r\n\treturn 1;\r\n};";
    let value = |number: u8| format!("export fn value() int = {number};");
    let directory =
        project(&[("a.ha", main), ("m/v.ha", &value(1)), ("m/v+zero.ha", &value(0)), ("m/+plan9/v.ha", "nonsense")]);
    assert_eq!(findings(&directory, "a.ha f --lcov out.info"), CLEAN);
    assert!(fs::read_to_string(directory.path().join("out.info")).unwrap().contains("a.ha\nFN:2,f\n"));
    let fault = &qsym(&directory, "check a.ha f -T +zero --format json").summary()["faults"][0];
    assert_eq!((&fault["location"]["source"]["line"], &fault["source_inputs"][0]), (&4.into(), &"n = 9".into()));
    assert_eq!(findings(&directory, "a.ha f --reach a.ha:4"), ["reached"]);
    assert_eq!(common::qsym_on(qsym(&directory, "translate a.ha").stdout, &["check", "-", "f"]).status, Some(0));
}

#[test]
fn bad_input_is_named() {
    needs_harec!();
    for (source, cause) in [
        ("fn f() int = \"\";", "a.ha:1:"),
        ("use nowhere;", "no module `nowhere`, which a.ha imports"),
        ("use m;", "a circle"),
    ] {
        let run = qsym(&project(&[("a.ha", source), ("m/m.ha", "use m;")]), "check a.ha f");
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:#?}");
    }
}

#[test]
fn a_missing_or_untested_harec_is_named() {
    use std::os::unix::fs::PermissionsExt;

    let script = "#!/bin/sh\n[ \"$1\" = -v ] && exec echo harec 0.99.1\n: > new.td\nprintf 'function $qsym_root.f() {\\n@start\\nret\\n}\\n'\n";
    let directory = files(&[("a.ha", "fn f() void = void;"), ("harec", script)]);
    fs::set_permissions(directory.path().join("harec"), fs::Permissions::from_mode(0o755)).unwrap();
    let run = |harec: &str| run_in(directory.path(), &["check", "a.ha", "f"], &[("HAREC", harec)]);
    assert!(run("absent").status == Some(2) && run("absent").stderr.contains("`absent` was not found"));
    assert!(
        run("./harec").stderr.contains("`harec 0.99.1`, which qsym has not been tested with"),
        "{:#?}",
        run("./harec")
    );
}
