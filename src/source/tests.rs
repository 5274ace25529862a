use super::*;

fn span_of(sources: &Sources, file: FileId, needle: &str) -> Span {
    let mut windows = sources.bytes(file).windows(needle.len());
    let start = windows.position(|window| window == needle.as_bytes()).unwrap() as u32;
    Span { file, start, end: start + needle.len() as u32 }
}

fn marked(name: &str, bytes: &[u8], needle: &str) -> String {
    let mut sources = Sources::default();
    let file = sources.add(name.into(), bytes.into()).unwrap();
    sources.render(&Diagnostic::new("title").at(span_of(&sources, file, needle), "here"), false)
}

#[test]
fn positions_ignore_a_byte_order_mark_and_line_endings() {
    let mut sources = Sources::default();
    let file = sources.add("f".into(), "\u{feff}ab\r\n\n cd".into()).unwrap();
    let position = |needle| sources.position(span_of(&sources, file, needle));
    assert_eq!(position("b"), Position { line: 1, column: 2 });
    assert_eq!(position("cd"), Position { line: 3, column: 2 });
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let refusal = Sources::default().add("big".into(), vec![0; MAX_FILE_BYTES + 1]).unwrap_err();
    assert_eq!(refusal.title(), "big is larger than the limit of 1 GiB");
}

#[test]
fn labels_may_be_in_several_files() {
    let mut sources = Sources::default();
    let first = sources.add("a.qbe".into(), "one\ntwo three\n".into()).unwrap();
    let second = sources.add("b.qbe".into(), "four".into()).unwrap();
    let diagnostic = Diagnostic::new("title")
        .also(span_of(&sources, second, "four"), "related")
        .at(span_of(&sources, first, "three"), "here")
        .note("first line\nsecond line")
        .help("advice");
    insta::assert_snapshot!(sources.render(&diagnostic, false));
    assert!(sources.render(&diagnostic, true).contains('\x1b'));
}

#[test]
fn a_long_line_is_cut_but_keeps_its_column() {
    let line = format!("{0}needle{0}", "x".repeat(100_000));
    let rendered = marked("f", line.as_bytes(), "needle");
    assert!(rendered.contains("f:1:100001") && rendered.contains("xneedlex"), "{rendered}");
    assert!(rendered.len() < 500);
}

#[test]
fn escapes_and_invalid_utf8_are_harmless() {
    insta::assert_snapshot!(marked("a\x1b[2J\n", b"\x1b[31m \xff \xc2\x9b needle\x07\r\n", "needle"));
    assert_eq!(printable("a\tb\u{202e}\r"), "a\tb\\u{202e}\\r");
}

#[test]
fn every_span_renders_with_its_position() {
    let mut sources = Sources::default();
    let bytes = b"\n\xc3\xa9\t\xe6\x97\xa5\xff\r\n\r\n  x\n";
    let file = sources.add("f".into(), bytes.into()).unwrap();
    for end in 0..=bytes.len() as u32 {
        for start in 0..=end {
            let span = Span { file, start, end };
            let Position { line, column } = sources.position(span);
            let rendered = sources.render(&Diagnostic::new("title").at(span, ""), false);
            assert!(rendered.contains(&format!("f:{line}:{column}\n")), "{span:?}: {rendered}");
        }
    }
}
