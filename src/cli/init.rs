//! `qsym init`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::project::PROJECT_FILE;
use super::terminal::Terminal;
use crate::error::Error;
use crate::output::files::create;
use crate::source::{counted, printable};

const DATABASES: [&str; 2] = ["compile_commands.json", "build/compile_commands.json"];
const FOLDERS: [&str; 3] = ["", "src", "lib"];
/// Files whose names have these words use the library, and each has a `main` of its own.
const USERS: [&str; 4] = ["test", "example", "bench", "demo"];

const ADVICE: &str = r#"
# The functions to check are all that are exported, unless they are listed here.
# entries = ["parse"]
# These are neither checked nor called to make an object.
# skip = ["set_allocator"]

# A flag of `qsym check` may stand here under its name.
# effort = 200
# allow = ["leak"]

# The faults in this file do not count. `qsym check --save-baseline` writes and renews it.
# baseline = "qsym-baseline.json"

# A function may have flags of its own.
# [function.parse]
# arg = ["text=str:16"]
"#;

fn find_sources() -> Vec<PathBuf> {
    if let Some(database) = DATABASES.iter().map(PathBuf::from).find(|path| path.is_file()) {
        return vec![database];
    }
    let is_hare = |entry: std::fs::DirEntry| entry.path().extension().is_some_and(|own| own == "ha");
    if Path::new(".").read_dir().into_iter().flatten().flatten().any(is_hare) {
        return vec![".".into()];
    }
    let list = |folder: &'static str| {
        Path::new(".")
            .join(folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(move |entry| Path::new(folder).join(entry.file_name()))
    };
    let is_library = |path: &PathBuf| {
        path.extension().is_some_and(|own| own == "c")
            && !USERS.iter().any(|word| path.to_string_lossy().contains(word))
    };
    let mut sources = Vec::from_iter(FOLDERS.into_iter().flat_map(list).filter(is_library));
    sources.sort();
    sources
}

pub fn init(files: Vec<PathBuf>, terminal: &mut Terminal) -> Result<u8, Error> {
    let sources = if files.is_empty() { find_sources() } else { files };
    if sources.is_empty() {
        return Err(Error::with_help(
            "found no compile_commands.json, no Hare here, and no C here, in src or in lib",
            "name the files, as in `qsym init parser.c`",
        ));
    }
    // A string of JSON is one of TOML too.
    let line = |path: &PathBuf| match serde_json::to_string(path) {
        Ok(quoted) if path.exists() => Ok(format!("    {quoted},\n")),
        _ => Err(Error::new(format!("{} is not a file whose name is UTF-8", path.display()))),
    };
    let listed: String = sources.iter().map(line).collect::<Result<_, _>>()?;
    let include = if Path::new("include").is_dir() { "" } else { "# " };
    let text = format!(
        "# What `qsym check` checks when it is given no file.\nsources = [\n{listed}]\n{include}include = [\"include\"]\n# define = [\"NAME=1\"]\n\
         # Only clang gives the types that inputs are guessed from.\ncc = \"clang\"\n{ADVICE}"
    );
    create(Path::new(PROJECT_FILE), text.as_bytes()).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Error::with_help(format!("there is a {PROJECT_FILE} here already"), "edit it, or move it away")
        }
        _ => Error::new(format!("cannot write {PROJECT_FILE}: {error}")),
    })?;
    let named = if let [only] = &sources[..] {
        printable(&only.to_string_lossy()).into_owned()
    } else {
        counted(sources.len() as u64, "file")
    };
    terminal.say(&format!("wrote {PROJECT_FILE} for {named}; now run `qsym check`\n"));
    Ok(0)
}
