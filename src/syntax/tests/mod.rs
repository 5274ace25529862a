mod accepted;
mod refused;

use crate::ir::Module;
use crate::source::Sources;

/// The module, or the rendered diagnostic.
fn parse_named(name: &str, text: impl AsRef<[u8]>) -> Result<Module, String> {
    let mut sources = Sources::default();
    let file = sources.add(name.into(), text.as_ref().into()).map_err(|refusal| sources.render(&refusal, false))?;
    super::parse(&sources, file).map_err(|diagnostic| sources.render(&diagnostic, false))
}

fn accept(text: impl AsRef<[u8]>) -> Module {
    parse_named("test.qbe", text).unwrap_or_else(|message| panic!("{message}"))
}

fn refuse(text: impl AsRef<[u8]>) -> String {
    parse_named("test.qbe", text).unwrap_err()
}

/// A variadic function whose first block opens with `lines`.
fn function(lines: &str) -> String {
    format!("function w $f(w %w, l %l, s %s, d %d, ...) {{\n@start\n{lines}\nret\n}}\n")
}

fn nested_types(depth: usize) -> String {
    "type :t = { b }\n".to_owned() + &"type :t = { :t }\n".repeat(depth - 1)
}
