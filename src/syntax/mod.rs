//! Reads QBE IL into a checked [`Module`], in one pass and without recursion.

mod argument;
mod body;
mod checks;
mod data;
mod flow;
mod foreign;
mod labels;
mod lexer;
mod literal;
mod mnemonic;
mod module;
mod spanned;
mod temporaries;
#[cfg(test)]
mod tests;
mod types;
mod undefined;
mod unexpected;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/qbe.rs"
);

pub use argument::{Expression, Operator, Shape, parse_shape};
pub use lexer::{Lexer, Token};

use crate::ir::Module;
use crate::source::{Diagnostic, FileId, Sources};
use spanned::{Spanned, defined_twice, error};

/// Stops at the first error.
pub fn parse(sources: &Sources, file: FileId) -> Result<Module, Diagnostic> {
    let bytes = sources.bytes(file);
    let mut module = module::ModuleBuilder::default();
    let mut body = body::BodyBuilder::default();
    let has_checks = sources.description(file).has_checks;
    let tokens = lexer::Lexer::new(file, bytes, has_checks);
    match grammar::ModuleParser::new().parse(file, &mut module, &mut body, tokens) {
        Ok(()) if has_checks => Ok(checks::recognise(module.finish())),
        Ok(()) => Ok(module.finish()),
        Err(error) => {
            Err(foreign::recognise(sources.name(file), bytes)
                .unwrap_or_else(|| unexpected::explain(sources, file, error)))
        }
    }
}
