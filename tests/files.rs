//! Files as editors save them, files that are something else, and output that cannot be written.

mod common;

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;

use common::{Run, bits, qsym, qsym_on};

/// Returns the string's first byte.
const PLAIN: &str = "# a note\ndata $s = { b \"A\" }\nfunction w $f() {\n@start\n\t%c =w loadub $s\n\tret %c\n}\n";

const TALKER: &str = "
data $line = { b \"again\", b 0 }
export function w $main() {
@start
@loop
	call $puts(l $line)
	jmp @loop
}
function w $count(w %n) {
@start
@loop
	%bit =w and %n, 1
	jnz %bit, @odd, @even
@odd
@even
	%n =w shr %n, 1
	jnz %n, @loop, @end
@end
	ret 0
}";

fn result(text: impl AsRef<[u8]>) -> u64 {
    bits(&qsym_on(text, &["-", "f", "--format=json"]).paths()[0]["result"])
}

#[track_caller]
fn assert_refused(run: Run, cause: &str) {
    assert_eq!((run.status, &*run.stdout, run.stderr.matches("error:").count()), (Some(2), "", 1), "{run:#?}");
    assert!(run.stderr.contains(cause), "{}", run.stderr);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let windows = PLAIN.replace('\n', "\r\n");
    for text in [PLAIN, &windows, &format!("\u{feff}{windows}"), PLAIN.trim_end(), windows.trim_end()] {
        assert_eq!(result(text), u64::from(b'A'), "{text:?}");
    }
}

#[test]
fn they_do_not_move_an_error() {
    let wrong = PLAIN.replace("loadub", "loadb");
    let windows = format!("\u{feff}{}", wrong.replace('\n', "\r\n"));
    let [plain, windows] = [wrong, windows].map(|text| qsym_on(text, &["validate", "-"]));
    assert_eq!(plain.stderr, windows.stderr);
    assert_refused(windows, "<stdin>:5:8");
}

#[test]
fn latin_1_is_kept_in_strings_and_passed_over_in_comments() {
    let latin: Vec<u8> = PLAIN.replace("note", "café").replace('A', "é").chars().map(|letter| letter as u8).collect();
    assert_eq!(result(latin), 0xe9);
}

#[test]
fn an_empty_file_is_valid_and_has_no_function() {
    assert_eq!(qsym_on("", &["validate", "-"]).transcript(), "--- stderr\n--- status 0");
    assert_refused(qsym_on("", &["-", "main"]), "no function");
}

#[test]
fn a_directory_and_a_missing_file_are_named() {
    assert_refused(qsym(&["validate", "src"]), "src is a folder, and has no .ha file");
    assert_refused(qsym(&["absent.qbe", "main"]), "cannot read absent.qbe: No such file");
    assert_refused(qsym(&["combine", "src"]), "cannot read src: Is a directory");
}

#[test]
fn other_kinds_of_file_are_named() {
    let utf16: Vec<u8> = format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let kinds: [(&[u8], &str); 5] = [
        (b"\x7fELF\x02\x01\x01\0\0\0\0", "is a binary file"),
        (b"BC\xc0\xde\x35\x14\0\0", "is a binary file"),
        (b"; ModuleID = 'a.c'\ndefine i32 @main() {\n  ret i32 0\n}\n", "looks like LLVM IR"),
        (b"#include <stdio.h>\nint main(void) { return 0; }\n", "looks like C source"),
        (&utf16, "is encoded as UTF-16"),
    ];
    for (bytes, kind) in kinds {
        assert_refused(qsym_on(bytes, &["-", "main"]), &format!("<stdin> {kind}"));
    }
}

#[test]
fn a_file_name_may_hold_spaces_and_accents() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("première copie (2).ssa");
    fs::write(&file, PLAIN).unwrap();
    assert_eq!(bits(&qsym(&[file.to_str().unwrap(), "f", "--format=json"]).paths()[0]["result"]), u64::from(b'A'));
}

/// Runs each command that would write without end, and gives its status and standard error.
fn talk_into(output: impl Fn() -> Stdio) -> [(Option<i32>, String); 2] {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, TALKER).unwrap();
    let name = file.path().to_str().unwrap();
    [["run", name], [name, "count"]].map(|words| {
        let mut child = common::command().args(words).stdout(output()).stderr(Stdio::piped()).spawn().unwrap();
        if let Some(mut pipe) = child.stdout.take() {
            pipe.read_exact(&mut [0]).unwrap();
        }
        let ended = child.wait_with_output().unwrap();
        (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
    })
}

#[test]
fn a_closed_pipe_ends_the_run_in_silence() {
    for ending in talk_into(Stdio::piped) {
        assert_eq!(ending, (Some(141), String::new()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_ends_the_run_with_its_name() {
    for (status, message) in talk_into(|| File::create("/dev/full").unwrap().into()) {
        assert_eq!((status, message.lines().count()), (Some(2), 1), "{message}");
        assert!(message.starts_with("error: cannot write the output:") && message.contains("space"), "{message}");
    }
}
