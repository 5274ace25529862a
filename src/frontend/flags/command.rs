//! A whole command of a build: its variables, its wrappers, its compiler and its flags. It is never run.

use std::path::{Path, PathBuf};

use super::flag::Flag;
use super::table::lists;
use super::target;
use super::words::read_flags;
use crate::error::Error;
use crate::frontend::process::search_path;
use crate::target::Target;

/// Programs that run the command that follows them.
const WRAPPERS: &str = "ccache sccache buildcache distcc icecc gomacc env time nice zig";
const C_COMPILERS: &str = "cc gcc clang c89 c99 cproc tcc icc icx mpicc wllvm gclang ccc-analyzer musl-gcc musl-clang \
    afl-cc afl-gcc* afl-clang afl-clang-fast afl-clang-lto hfuzz-cc hfuzz-gcc hfuzz-clang";

/// The variables that stand for flags. qsym reads them itself, and hides them from the compiler.
pub const VARIABLES: [&str; 5] =
    ["CPATH", "C_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "GCC_EXEC_PREFIX", "COMPILER_PATH"];

/// The flags that a variable stands for, which come after all others.
pub fn read_variable(name: &str, value: &str) -> Vec<Flag> {
    let folders = value.split(':').map(|folder| if folder.is_empty() { "." } else { folder });
    match name {
        _ if value.is_empty() || !VARIABLES.contains(&name) => Vec::new(),
        "CPATH" => folders.map(|folder| Flag::with_value("-I", folder)).collect(),
        "C_INCLUDE_PATH" => folders.map(|folder| Flag::with_value("-isystem", folder)).collect(),
        _ => vec![Flag::with_value(name, value)],
    }
}

/// The flags with which a command that runs in `directory` compiles `file`. A program that qsym does
/// not know stays among them, as a word that may do anything.
pub fn read_command(words: &[String], directory: &Path, file: &Path) -> Result<Vec<Flag>, Error> {
    let is_file = |word: &str| !word.starts_with('-') && Path::new(word).file_name() == file.file_name();
    let start = words.iter().position(|word| word.starts_with(['-', '@']) || is_file(word)).unwrap_or(words.len());
    let mut flags = read_flags(&words[start..], directory)?;
    // `-x` speaks only of the files that follow it.
    if let Some(position) = flags.iter().position(|flag| is_file(&flag.name)) {
        let later = flags.split_off(position);
        flags.extend(later.into_iter().skip(1).filter(|flag| flag.name != "-x"));
    }
    let names_target = flags.iter().any(|flag| flag.name == "-target");
    for word in &words[..start] {
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) {
            flags.extend(read_variable(name, value));
            continue;
        }
        let names = names_of(word, directory);
        for name in names.iter().filter(|_| !names_target) {
            let Some(triple) = target::triple_in_name(name)? else { continue };
            if Target::named(triple) != Ok(Target::HOST) {
                flags.insert(0, Flag::with_value("-target", triple));
                let is_gcc = names.iter().any(|name| lists("gcc cc", last_part(name)));
                flags.extend(is_gcc.then(|| Flag::with_value(target::CROSS_COMPILER, word)));
            }
            break;
        }
        if !names.iter().any(|name| is_known(name)) {
            flags.push(Flag::plain(word));
        }
    }
    Ok(flags)
}

/// A program's name, that of the file which it links to, and the triple in a path such as `arm-none-eabi/bin/gcc`.
fn names_of(program: &str, directory: &Path) -> Vec<String> {
    let program = PathBuf::from(program.replace('\\', "/"));
    let folders = if program.components().count() > 1 { vec![directory.to_owned()] } else { search_path() };
    let linked = folders.iter().find_map(|folder| folder.join(&program).canonicalize().ok());
    // clang goes by the name that it is called by, so `clang++` is no `clang` though it links to one.
    let linked = linked.filter(|_| !program.to_string_lossy().contains("++"));
    let triple = program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
    let is_triple = |folder: &&Path| lists("eabi* elf gnu* musl* mingw32", last_part(&plain_name(folder)));
    [Some(&*program), linked.as_deref(), triple.filter(is_triple)].into_iter().flatten().map(plain_name).collect()
}

fn last_part(name: &str) -> &str {
    name.rsplit('-').next().unwrap_or(name)
}

/// The name of a file without a version, as in `gcc-12`, or `.exe`.
fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".exe");
    let is_version = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    name.rsplit_once('-').filter(|(_, last)| is_version(last)).map_or(name, |(start, _)| start).into()
}

fn is_known(name: &str) -> bool {
    let is_cross = Target::named(name).is_ok() && lists(C_COMPILERS, last_part(name));
    lists(WRAPPERS, name) || lists(C_COMPILERS, name) || is_cross
}
