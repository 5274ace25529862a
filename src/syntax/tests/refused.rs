use std::fs;

use super::{function, nested_types, parse_named, refuse};

fn title(text: impl AsRef<[u8]>) -> String {
    refuse(text).lines().next().unwrap().to_owned()
}

#[test]
fn invalid_files_name_the_line_in_their_header() {
    let directory = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/invalid")).unwrap();
    let mut paths: Vec<_> = directory.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut messages = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap().to_str().unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let (line, _) = text.strip_prefix("# error at line ").unwrap().split_once(':').unwrap();
        let message = parse_named(name, &text).unwrap_err();
        assert!(message.contains(&format!("--> {name}:{line}:")), "{message}");
        assert_eq!(parse_named(name, text.replace('\n', "\r\n")).unwrap_err(), message);
        messages.push(message);
    }
    insta::assert_snapshot!(messages.join("\n\n"));
}

#[test]
fn mistakes_in_definitions() {
    let titles = [
        "}",
        "export type :t = { w }",
        "section \"a\" section \"b\" data $d = {}",
        "data $d = {} data $\"d\" = {}",
        "data $d = {} common data $d = {}",
        "common data $d = { w 0 }",
        "data $d = { w }",
        "data $d = { w 1 w 2 }",
        "data $d = { 1 }",
        "data $d = { w 0x10 }",
        "data $d = { s s_1.0f }",
        "data $d = { l $d\n+ 1 }",
        "data $d = { z $d }",
        "data $d = { z 1099511627776, b 0 }",
        "data $d = { z -1 }",
        "type :t = { 8 }",
        "type :t = { { w }, { l } }",
        "type :t = align -8 { w }",
        "type :t = { b 1099511627777 }",
        "type :t = { l 2305843009213693952 }",
        "function $f(..., w %a) {",
        "function $f(env %a, env %b) {",
        "function $f(w 1) {",
        "function $f() {}",
        "function $f() {\n@start\n}",
        "function $f() {\n@start\nret\n",
        "// note\ndata $d = {}",
        "data\u{a0}$d = {}",
    ]
    .map(|text| format!("{text:?}\n    {}", title(text)));
    insta::assert_snapshot!(titles.join("\n"));
    assert_eq!(title(nested_types(257)), "error: type `:t` is nested deeper than the limit of 256");
}

#[test]
fn mistakes_in_bodies() {
    let titles = [
        "%x =w copy %nowhere",
        "ret\n@dead\n%x =w copy %nowhere",
        "%x =w add %x, 1",
        "jmp @b\n@dead\n%x =w copy 0\n@b\n%y =w copy %x",
        "jnz %w, @a, @b\n@a\n%x =w copy 0\nret\n@b\n%y =w copy %x",
        "jnz %w, @a, @b\n@a\n%x =w copy 0\n@b\n%y =w phi @a %x, @start %x",
        "jnz %w, @a, @b\n@a\n%x =w phi @start 0\n@b\n%y =w copy %x",
        "%w =s copy 0",
        "%x =w neg 1, 2",
        "%x =w ceqw %s, 0",
        "%x =w csltd %d, %d",
        "%x =l storew 1, %l",
        "%x =s exts %s",
        "%x =w",
        "%x =w phi",
        "@next\n%x =w copy 0\n%y =w phi @start 1",
        "@next\n%x =l phi @start %w",
        "%w =w copy 1\n@next\n%x =w phi @start %w",
        "call %w()",
        "call $f(..., ...)",
        "blit %l, %l, -1",
        "dbgloc -1",
        "ret %d\n@next",
    ]
    .map(|lines| format!("{lines:?}\n    {}", title(function(lines))));
    insta::assert_snapshot!(titles.join("\n"));
}

#[test]
fn other_kinds_of_file_are_named() {
    let utf16: Vec<u8> = "data $d = {}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, kind) in [
        (&utf16[..], "is encoded as UTF-16"),
        (b"\xff\xfe#\0", "is encoded as UTF-16"),
        (b"\x7fELF\x02\x01\x01\0\0", "is a binary file"),
        (b"; ModuleID = 'a.c'\ndefine i32 @main() {\n", "looks like LLVM IR"),
        (b"#include <stdio.h>\nint main(void) {\nexport_all();\n}\n", "looks like C source"),
    ] {
        assert!(title(bytes).starts_with(&format!("error: test.qbe {kind}")), "{kind}");
    }
}

#[test]
fn a_huge_name_gives_a_short_message() {
    let message = refuse(function(&format!("call %{}()", "x".repeat(100_000))));
    assert!(message.len() < 1000 && message.contains("is never assigned"), "{message}");
}
