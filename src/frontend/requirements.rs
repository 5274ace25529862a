//! What a project requires of a function's arguments. It is C, so it is compiled with the file that has the function.

use std::fmt::Write;

use super::c::{Compilation, CompilerFlags, Requirement};
use super::translation::Translation;
use super::{clang, declarations};
use crate::error::Error;
use crate::source::description::REQUIREMENT_PREFIX;

/// Each requirement becomes a function with the same parameters, which assumes each expression in turn.
pub fn compile(compilation: &Compilation, flags: &CompilerFlags, suffix: &str) -> Result<Translation, Error> {
    let plain = clang::compile(compilation, &flags.cutoff, suffix)?;
    let own = Vec::from_iter(
        flags.requirements.iter().filter(|own| plain.description.signatures.contains_key(&own.function)),
    );
    if own.is_empty() {
        return Ok(plain);
    }
    let (source, mut text) =
        (clang::preprocess(compilation, &flags.cutoff)?, String::from("void qsym_assume(unsigned long);\n"));
    for Requirement { function, expressions, place: (file, line) } in own {
        let parameters = declarations::parameters_of_definition(&source, function)
            .ok_or_else(|| Error::new(format!("`requires` needs a prototype in the definition of `{function}`")))?;
        let body: String =
            expressions.iter().map(|own| format!("(qsym_assume)(!!({}));", own.replace('\n', " "))).collect();
        write!(text, "#line {line} {file:?}\nvoid {REQUIREMENT_PREFIX}{function}({parameters}) {{ {body} }}\n")
            .expect("a string has room");
    }
    let unwritable =
        |error: std::io::Error| Error::new(format!("cannot write the requirements for the compiler: {error}"));
    let scratch = tempfile::tempdir().map_err(unwritable)?;
    let path = scratch.path().join("requires.c");
    std::fs::write(&path, text).map_err(unwritable)?;
    let dialect = compilation.dialect.including(compilation.path);
    let whole = Compilation { path: &path, directory: compilation.directory, dialect };
    let mut whole = clang::compile(&whole, &flags.cutoff, suffix)?;
    // The file itself has become a header, which says nothing of what is public.
    whole.description.header_records = plain.description.header_records;
    whole.description.signatures.extend(plain.description.signatures);
    Ok(whole)
}
