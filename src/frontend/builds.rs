//! Translates a C file as its build compiles it. Whatever may make that another program is a doubt.

use std::fs::File;
use std::path::Path;

use super::c::{CCompiler, Compilation, CompilerFlags, UNKNOWN_FLAG, left_out};
use super::database::{Build, Unit};
use super::flags::Flag;
use super::translation::{Translation, read};
use super::{cproc, requirements};
use crate::error::Error;

const MOST_NAMED_FLAGS: usize = 8;

pub fn translate(unit: &Unit, flags: &CompilerFlags, suffix: &str) -> Result<Translation, Error> {
    let path = &*unit.path;
    File::open(path).map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
    let Some((first_build, other_builds)) = unit.builds.split_first() else {
        return compile(&flags.compilation(path, None, task_flags(path))?, flags, suffix);
    };
    let mut tried = vec![plan(path, first_build, flags)?];
    let mut translation = compile(&tried[0], flags, suffix)?;
    let mut doubts = Vec::new();
    for build in other_builds {
        let compilation = plan(path, build, flags)?;
        if tried.contains(&compilation) {
            continue;
        }
        // A static and a shared library are often built with other flags from the very same code.
        match compile(&compilation, flags, suffix) {
            Ok(other) if other.is_same_program(&translation) => doubts.extend(other.description.doubt),
            _ => doubts.push(format!(
                "{} is built in more than one way ({}), and only the first was checked; \
                 to check another, keep only its entry in the database",
                path.display(),
                difference(first_build, build)?
            )),
        }
        tried.push(compilation);
    }
    translation.add_doubts(doubts);
    Ok(translation)
}

/// A task of SV-COMP has a file beside it that states its data model. Its floats are those of IEEE 754.
fn task_flags(path: &Path) -> Vec<Flag> {
    let task = read(&path.with_extension("yml")).unwrap_or_default();
    let is_32_bit = String::from_utf8_lossy(&task).lines().any(|line| line.trim() == "data_model: ILP32");
    let target = Flag::with_value("-target", "i686-linux-gnu");
    if is_32_bit { vec![target, Flag::plain("-mfpmath=sse")] } else { Vec::new() }
}

fn plan<'a>(path: &'a Path, build: &'a Build, flags: &CompilerFlags) -> Result<Compilation<'a>, Error> {
    let compilation = build.flags().and_then(|stated| flags.compilation(path, Some(&build.directory), stated));
    compilation.map_err(|error| build.blame(error))
}

fn compile(compilation: &Compilation, flags: &CompilerFlags, suffix: &str) -> Result<Translation, Error> {
    let mut translation = match flags.compiler()? {
        CCompiler::Clang => requirements::compile(compilation, flags, suffix)?,
        CCompiler::Cproc => cproc::compile(compilation, &flags.cutoff)?,
    };
    let Compilation { path, dialect, .. } = compilation;
    translation.description.target_name = Some(flags.target.clone().unwrap_or_else(|| dialect.triple.clone()));
    let loose_floats = left_out(path, &dialect.loose_floats, "under which its floats may have other values");
    let loose_floats = loose_floats.filter(|_| uses_floats(&translation.il));
    translation.add_doubts(left_out(path, &dialect.unknown, UNKNOWN_FLAG).into_iter().chain(loose_floats));
    let is_inexact = dialect.has_excess_precision && computes_with_floats(&translation.il);
    translation.add_doubts(is_inexact.then(|| {
        format!("{} computes with floats, which x87 keeps wider than qsym does; add -mfpmath=sse", path.display())
    }));
    Ok(translation)
}

/// A float is in a temporary of class `s` or `d`, and a `long double` is worked on by calls.
fn uses_floats(il: &[u8]) -> bool {
    let il = String::from_utf8_lossy(il);
    [" =s ", " =d ", "(s %", "(d %", " s %", " d %", "$__qsym_x87_"].iter().any(|sign| il.contains(sign))
}

fn computes_with_floats(il: &[u8]) -> bool {
    let il = String::from_utf8_lossy(il);
    let rounds = |class| ["add", "sub", "mul", "div"].iter().any(|opcode| il.contains(&format!(" ={class} {opcode} ")));
    rounds('s') || rounds('d')
}

/// The flags that only one of two commands has, for a person.
fn difference(first: &Build, second: &Build) -> Result<String, Error> {
    let is_output = |flag: &Flag| matches!(&*flag.name, "-o" | "-MF" | "-MT" | "-MQ");
    let only_in = |one: &[Flag], other: &[Flag], word: &str| {
        let differing = one.iter().filter(|flag| !other.contains(flag) && !is_output(flag));
        Vec::from_iter(differing.map(|flag| format!("{word} `{flag}`")))
    };
    let first_flags = first.flags()?;
    let second_flags = second.flags()?;
    let mut parts =
        [only_in(&second_flags, &first_flags, "with"), only_in(&first_flags, &second_flags, "without")].concat();
    parts.truncate(MOST_NAMED_FLAGS);
    if first.directory != second.directory {
        parts.push(format!("in {}", second.directory.display()));
    }
    Ok(format!("also {}", if parts.is_empty() { "with its flags in another order".into() } else { parts.join(", ") }))
}
