//! Names the kind of a file that failed to parse because it is not IL at all.

use crate::source::Diagnostic;

const SAMPLE_BYTES: usize = 1 << 16;

const IL_OPENINGS: &[&str] = &["function ", "export ", "data $", "type :", "dbgfile \"", "section \""];
const LLVM_OPENINGS: &[&str] = &["; ModuleID", "source_filename", "target triple", "define ", "declare "];
const C_OPENINGS: &[&str] = &[
    "#include",
    "#define",
    "char ",
    "const ",
    "double ",
    "enum ",
    "extern ",
    "float ",
    "int ",
    "long ",
    "short ",
    "static ",
    "struct ",
    "typedef ",
    "unsigned ",
    "void ",
];

pub fn recognise(name: &str, bytes: &[u8]) -> Option<Diagnostic> {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let first_zero = sample.iter().position(|&byte| byte == 0);
    let text = &sample[..first_zero.unwrap_or(sample.len())];
    let has_line = |openings: &[&str]| {
        let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
        lines.any(|line| openings.iter().any(|opening| line.starts_with(opening.as_bytes())))
    };
    let (kind, help) = if has_line(IL_OPENINGS) {
        return None;
    } else if first_zero.is_some() {
        ("is a binary file, not QBE IL", "give qsym the text that `qbe` takes as input")
    } else if has_line(LLVM_OPENINGS) {
        ("looks like LLVM IR, not QBE IL", "compile the source with a QBE front end, such as cproc")
    } else if has_line(C_OPENINGS) {
        ("looks like C source, not QBE IL", "give it a name that ends in `.c`, or compile it with `cproc -emit-qbe`")
    } else {
        return None;
    };
    Some(Diagnostic::new(format!("{name} {kind}")).help(help))
}
