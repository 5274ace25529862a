//! Where the headers of a target's C library are. A cross compiler knows, and qsym has stand-ins for the usual ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::c::{Compilation, hide_variables};
use super::process::search_path;
use crate::target::{Architecture, System, Target};
use crate::watchdog::Cutoff;

/// A compiler and the words that choose among its libraries.
type Question = (PathBuf, Vec<String>);

/// The files of a build share a few compilers, so each is asked once.
static ANSWERS: Mutex<BTreeMap<Question, Vec<PathBuf>>> = Mutex::new(BTreeMap::new());

/// The flags that put the library's headers within clang's reach. `own` is the folder of qsym's headers.
pub fn library_words(compilation: &Compilation, own: &Path, cutoff: &Cutoff) -> Vec<String> {
    let dialect = &compilation.dialect;
    let is_native = dialect.target == Target::HOST && cfg!(any(target_os = "linux", target_arch = "aarch64"));
    if is_native || ["-nostdinc", "-nostdlibinc"].iter().any(|name| dialect.has(name)) {
        return Vec::new();
    }
    let sysroot = dialect.kept.iter().rfind(|(flag, _)| matches!(&*flag.name, "--sysroot" | "-isysroot"));
    let (mut words, folders) = match sysroot {
        // For a machine with no system, clang's versions differ in where they look.
        Some((flag, _)) => (Vec::new(), vec![Path::new(flag.value()).join("include")]),
        None => {
            let mut answers = compilers(compilation).into_iter().map(|path| ask(path, &dialect.specs, own, cutoff));
            let found = answers.find(|folders| folders.iter().any(|folder| folder.join("stdio.h").is_file()));
            (vec!["-nostdlibinc".into()], found.unwrap_or_else(|| vec![own.join("standard")]))
        }
    };
    words.extend(folders.iter().flat_map(|folder| ["-idirafter".into(), folder.display().to_string()]));
    words
}

/// The installed compilers that may have the target's headers, the build's own first.
fn compilers(compilation: &Compilation) -> Vec<PathBuf> {
    let target = compilation.dialect.target;
    let mut names = Vec::from_iter(compilation.dialect.cross_compiler.clone());
    names.push(format!("{target}-gcc"));
    // These have the headers for both widths.
    match (target.architecture, target.system) {
        (Architecture::Rv32, System::Bare) => names.push("riscv64-unknown-elf-gcc".into()),
        (Architecture::I386, System::Linux) if cfg!(all(target_arch = "x86_64", target_os = "linux")) => {
            names.push("cc".into())
        }
        _ => {}
    }
    // A program that came with the project is never run, whatever its name.
    let projects = [compilation.locate("."), compilation.path.with_file_name("."), PathBuf::from(".")];
    let projects = Vec::from_iter(projects.iter().filter_map(|folder| folder.canonicalize().ok()));
    let is_installed = |path: &PathBuf| {
        let real = path.canonicalize();
        path.is_absolute() && real.is_ok_and(|real| projects.iter().all(|folder| !real.starts_with(folder)))
    };
    let find = |name: String| match name.contains('/') {
        true => Some(PathBuf::from(name)).filter(is_installed),
        false => {
            search_path().into_iter().map(|folder| folder.join(&name)).find(|own| own.is_absolute() && own.is_file())
        }
    };
    names.into_iter().filter_map(find).collect()
}

/// The folders that a compiler searches, apart from that of its own headers, for which clang has others.
fn ask(compiler: PathBuf, specs: &[String], scratch: &Path, cutoff: &Cutoff) -> Vec<PathBuf> {
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    let answer = answers.entry((compiler, specs.into())).or_insert_with_key(|(compiler, specs)| {
        let mut command = Command::new(compiler);
        hide_variables(&mut command);
        command.current_dir(scratch).env("LC_ALL", "C").args(specs).args(["-E", "-v", "-x", "c", "/dev/null"]);
        let log = cutoff.output(&mut command).map(|output| output.stderr).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let listed = log.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        let folders = listed.map_while(|line| line.strip_prefix(' ')).map(PathBuf::from);
        folders.filter(|folder| !folder.join("stdarg.h").is_file() && !folder.ends_with("include-fixed")).collect()
    });
    answer.clone()
}
