//! From file names to a linked program, and from a name to one of its functions.

mod parts;

pub use parts::{Linked, Parts};

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::Error;
use crate::frontend::{CompilerFlags, add_files};
use crate::harness::FUZZER_ENTRY;
use crate::ir;
use crate::program::Program;
use crate::source::description::Role;
use crate::source::{Diagnostic, FileId, Sources};

const MOST_SUGGESTIONS: usize = 5;
const LEAST_LIKENESS: f64 = 0.75;

/// Each unit is a set of files that is linked by itself.
pub fn load(units: &[&[PathBuf]], flags: &CompilerFlags) -> Result<Arc<Program>, Error> {
    let mut sources = Sources::default();
    let units: Vec<Vec<FileId>> =
        units.iter().map(|paths| add_files(&mut sources, paths, flags)).collect::<Result<_, Error>>()?;
    link(sources, &units)
}

pub fn link(sources: Sources, units: &[Vec<FileId>]) -> Result<Arc<Program>, Error> {
    let linked = Program::link(sources, units, crate::libc::LIBRARY);
    linked.map(Arc::new).map_err(|failure| Error::quoting(&failure.1, &failure.0))
}

/// An exported function wins over private ones of the same name.
pub fn find_function(program: &Program, unit: usize, name: &str) -> Result<u32, Error> {
    let name = name.strip_prefix('$').unwrap_or(name);
    // Within the module that was named, a function needs no qualifier.
    let is_named = |function: &ir::Function| {
        &*function.name == name
            || program.role(function) == Role::Root && function.name.rsplit("::").next() == Some(name)
    };
    let named: Vec<_> = program.own_functions(unit).filter(|(_, function)| is_named(&function.ir)).collect();
    let diagnostic = match (named.iter().find(|(_, function)| function.ir.linkage.export), &named[..]) {
        (Some(&(number, _)), _) | (None, &[(number, _)]) => return Ok(number),
        (None, [(_, first), (_, second), ..]) => Diagnostic::new(format!("several files have a private `{name}`"))
            .at(first.ir.span, "")
            .also(second.ir.span, "")
            .help("export the one that you mean"),
        (None, []) => {
            let names: Vec<&str> = program.own_functions(unit).map(|(_, function)| &*function.ir.name).collect();
            Diagnostic::new(format!("no function is named `{name}`")).help(nearest(name, &names, "functions"))
        }
    };
    Err(Error::quoting(&program.sources, &diagnostic))
}

/// The function that is meant where none is named: a fuzzer's entry, `main`, or the only one that is exported or there.
pub fn obvious_function(program: &Program) -> Result<u32, Error> {
    if let Some(entry) = [FUZZER_ENTRY, "main"].into_iter().find_map(|name| find_function(program, 0, name).ok()) {
        return Ok(entry);
    }
    let own = program.own_functions(0).filter(|(_, function)| program.role(&function.ir) == Role::Root);
    let (exported, private): (Vec<_>, Vec<_>) = own.partition(|(_, function)| function.ir.linkage.export);
    match if exported.is_empty() { &private[..] } else { &exported[..] } {
        [] => Err(Error::new("the files define no function")),
        &[(only, _)] => Ok(only),
        several => {
            let names = Vec::from_iter(several.iter().map(|(_, function)| &*function.ir.name));
            let help = format!("{}; `qsym check --all FILE...` takes every exported one", listed(&names, "functions"));
            Err(Error::with_help("a function must be named after the files", help))
        }
    }
}

/// Advice for someone who asked for a name that is not among `names`.
pub fn nearest(wanted: &str, names: &[&str], plural: &str) -> String {
    let likeness = |name: &str| match name.contains(wanted) {
        true => 1.0,
        false => strsim::jaro_winkler(wanted, &name[..name.floor_char_boundary(256)]),
    };
    let mut near: Vec<_> = names.iter().map(|&name| (likeness(name), name)).collect();
    near.retain(|&(likeness, _)| likeness >= LEAST_LIKENESS);
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near: Vec<_> = near.iter().take(MOST_SUGGESTIONS).map(|(_, name)| format!("`{name}`")).collect();
    if near.is_empty() { listed(names, plural) } else { format!("did you mean {}?", near.join(" or ")) }
}

fn listed(names: &[&str], plural: &str) -> String {
    let first: Vec<_> = names.iter().take(MOST_SUGGESTIONS).map(|name| format!("`{name}`")).collect();
    match names.len() {
        0 => format!("there are no {plural}"),
        1..=MOST_SUGGESTIONS => format!("the {plural} are: {}", first.join(", ")),
        count => format!("the {count} {plural} begin with: {}", first.join(", ")),
    }
}
