//! What a tree of sources holds, for `qsym init`. It reads the files' text, and runs nothing of the project's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::handlers::{handler_names, pattern};
use crate::harness::FUZZER_ENTRY;

const DATABASE: &str = "compile_commands.json";
/// A file or a folder whose name has one of these words uses the library.
const USERS: [&str; 14] = [
    "test",
    "tests",
    "testing",
    "unittest",
    "unittests",
    "testsuite",
    "example",
    "examples",
    "sample",
    "samples",
    "demo",
    "demos",
    "fuzz",
    "fuzzer",
];
/// What has one of these is of no use to a check.
const LEFT_OUT: [&str; 12] = [
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "perf",
    "doc",
    "docs",
    "cmakefiles",
    "win",
    "windows",
    "win32",
    "node_modules",
];
const INTERNAL: [&str; 5] = ["private", "internal", "impl", "priv", "detail"];
const SYSTEM_HEADERS: [&str; 2] = ["/usr/include", "/usr/include/x86_64-linux-gnu"];
const NO_FORK: &str = "MUNIT_NO_FORK";
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Default)]
pub struct Survey {
    pub sources: Vec<PathBuf>,
    pub tests: Vec<PathBuf>,
    pub programs: Vec<PathBuf>,
    pub headers: Vec<PathBuf>,
    pub includes: Vec<PathBuf>,
    pub defines: BTreeSet<String>,
    /// The names that may be those of interrupt handlers, and the linker script if there is just one.
    pub handlers: BTreeSet<String>,
    pub linker_script: Option<PathBuf>,
    /// Whether its code changes under AddressSanitizer, as where it reads past an end on purpose.
    pub knows_sanitizer: bool,
    /// Whether only its own programs call its library.
    pub is_application: bool,
    pub is_hare: bool,
    /// How to make a compilation database, if it has a build that can and has none.
    pub advice: Option<&'static str>,
}

fn has_word(path: &Path, words: &[&str]) -> bool {
    path.to_string_lossy()
        .to_lowercase()
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .any(|word| words.contains(&word))
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own == ending)
}

fn is_in_include(path: &Path) -> bool {
    path.iter().any(|part| part == "include" || part == "inc")
}

fn all_files() -> Vec<PathBuf> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') || name.contains("fuzz")
    };
    let entries = WalkDir::new(".").sort_by_file_name().into_iter().filter_entry(is_wanted).flatten();
    let files =
        entries.filter(|entry| entry.path().metadata().is_ok_and(|own| own.is_file() && own.len() <= LARGEST_FILE));
    files.filter_map(|entry| Some(entry.path().strip_prefix(".").ok()?.into())).collect()
}

/// The text of each C file and header without its comments. The files that qsym has written are left out.
fn read_code(files: &[PathBuf]) -> BTreeMap<PathBuf, String> {
    let comment = pattern(r#"(?s)("(?:[^"\\\n]|\\.)*")|/\*.*?\*/|//[^\n]*"#);
    let code =
        files.iter().filter(|path| (has_ending(path, "c") || has_ending(path, "h")) && !has_word(path, &LEFT_OUT));
    let read = |path: &PathBuf| {
        let text = String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned();
        (!text.contains("qsym replaces this file")).then(|| (path.clone(), comment.replace_all(&text, "$1").into()))
    };
    code.filter_map(read).collect()
}

impl Survey {
    pub fn of_this_folder() -> Survey {
        let files = all_files();
        if files.iter().any(|path| has_ending(path, "ha")) && !files.iter().any(|path| has_ending(path, "c"))
            || files.iter().any(|path| has_ending(path, "ha") && path.iter().count() == 1)
        {
            return Survey::of_hare(&files);
        }
        let (code, mut survey) = (read_code(&files), Survey::default());
        survey.sort_files(&code);
        let included = survey.find_includes(&code);
        survey.find_public_headers(&code, &included);
        // munit would run each test in a process of its own.
        let forks = code.values().any(|text| text.contains(NO_FORK));
        let databases = files.iter().filter(|path| path.ends_with(DATABASE));
        match databases.min_by_key(|path| path.iter().count()) {
            Some(database) => survey.follow(database),
            None => {
                survey.find_defines(&code, &files);
                let has = |name: &str| files.iter().any(|path| path == Path::new(name));
                survey.advice = match () {
                    _ if has("CMakeLists.txt") => Some("cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
                    _ if has("meson.build") => Some("meson setup build"),
                    _ => ["Makefile", "makefile", "configure", "configure.ac"]
                        .into_iter()
                        .any(has)
                        .then_some("bear -- make"),
                };
            }
        }
        let mentions = |word: &str| code.iter().any(|(path, text)| !has_word(path, &USERS) && text.contains(word));
        survey.knows_sanitizer =
            (mentions("__SANITIZE_ADDRESS__") || mentions("address_sanitizer")) && !mentions("sanitizer/");
        let assembly = files.iter().filter(|path| has_ending(path, "s") || has_ending(path, "S"));
        let assembly = Vec::from_iter(assembly.filter_map(|path| std::fs::read_to_string(path).ok()));
        survey.handlers = handler_names(code.values().map(String::as_str), &assembly);
        let scripts = Vec::from_iter(files.iter().filter(|path| has_ending(path, "ld") || has_ending(path, "lds")));
        survey.linker_script = if let [only] = scripts[..] { Some(only.clone()) } else { None };
        survey.defines.extend(forks.then(|| NO_FORK.into()));
        survey
    }

    /// Each folder with files of Hare is a module, and one that starts with `+` is a part of its parent.
    fn of_hare(files: &[PathBuf]) -> Survey {
        let module = |path: &PathBuf| {
            let folder = PathBuf::from_iter(
                path.with_file_name("").iter().take_while(|part| !part.to_string_lossy().starts_with(['+', '-'])),
            );
            Path::new(".").join(folder).components().collect::<PathBuf>()
        };
        let has = |path: &PathBuf, word: &str| {
            std::fs::read_to_string(path)
                .is_ok_and(|text| text.contains(word) && !text.contains("qsym replaces this file"))
        };
        let hare = Vec::from_iter(files.iter().filter(|path| has_ending(path, "ha")));
        let mut sources = BTreeSet::from_iter(hare.iter().copied().map(module));
        if sources.contains(Path::new(".")) {
            sources = [".".into()].into();
        } else if hare.iter().any(|path| !has(path, "fn main(")) {
            hare.iter().filter(|path| has(path, "fn main(")).for_each(|path| _ = sources.remove(&module(path)));
        }
        let tests = sources.iter().filter(|own| hare.iter().any(|path| module(path) == **own && has(path, "@test")));
        Survey {
            tests: tests.cloned().collect(),
            sources: sources.into_iter().collect(),
            is_hare: true,
            ..Survey::default()
        }
    }

    fn sort_files(&mut self, code: &BTreeMap<PathBuf, String>) {
        let main = pattern(r"(?m)(?:\b(?:int|void)\s+|^)main\s*\(");
        let guard = pattern(r"(?m)^\s*#\s*if(?:def\s+|\s+defined\s*\(?\s*)(\w+_IMPL(?:EMENTATION)?)\b");
        let includes_c = pattern(r#"#\s*include\s*"(?:[^"]*/)?([^"/]+\.c)""#);
        let is_user = |path: &Path, text: &str| has_word(path, &USERS) || text.contains(FUZZER_ENTRY);
        let own_code = code.iter().filter(|(path, text)| !is_user(path, text));
        let parts = BTreeSet::from_iter(
            own_code.flat_map(|(_, text)| includes_c.captures_iter(text)).map(|found| found[1].to_owned()),
        );
        // A program that is only built on request, such as a library's own test, is no program.
        let conditional = pattern(r"(?ms)^\s*#\s*if.*?^\s*#\s*endif");
        for (path, text) in code.iter().filter(|(path, _)| has_ending(path, "c")) {
            let list = match () {
                _ if is_user(path, text) => &mut self.tests,
                _ if parts.iter().any(|part| path.ends_with(part)) => continue,
                _ if main.is_match(&conditional.replace_all(text, "")) => &mut self.programs,
                _ => &mut self.sources,
            };
            list.push(path.clone());
        }
        let starts = |path: &PathBuf| main.is_match(&code[path]) || code[path].contains(FUZZER_ENTRY);
        if !self.tests.iter().any(starts) {
            self.tests.clear();
        }
        // A library that is one header has its code under a macro, which no other source defines.
        for (path, text) in code.iter().filter(|(path, text)| has_ending(path, "h") && !is_user(path, text)) {
            let defines = |name: &str| self.sources.iter().chain(&self.programs).any(|own| code[own].contains(name));
            if let Some(name) = guard.captures(text).map(|found| found[1].to_owned()).filter(|name| !defines(name)) {
                self.sources.push(path.clone());
                self.defines.insert(name);
            }
        }
        // With no such macro and no other source, the headers are all the code that there is.
        if self.sources.is_empty() && self.programs.is_empty() {
            let body = pattern(r"\)\s*\{");
            let headers =
                code.iter().filter(|(path, text)| has_ending(path, "h") && !is_user(path, text) && body.is_match(text));
            self.sources.extend(headers.map(|(path, _)| path.clone()));
        }
    }

    /// Finds the folders that headers are looked for in, and gives the project's headers that each file names.
    fn find_includes(&mut self, code: &BTreeMap<PathBuf, String>) -> BTreeMap<PathBuf, BTreeSet<PathBuf>> {
        let (directive, mut included) = (pattern(r#"(?m)^\s*#\s*include\s*(["<])([^">\n]+)"#), BTreeMap::new());
        for (path, text) in code {
            for found in directive.captures_iter(text) {
                let (name, is_quoted) = (Path::new(&found[2]), &found[1] == "\"");
                let plain = PathBuf::from_iter(name.iter().filter(|part| *part != ".." && *part != "."));
                let is_systems =
                    !is_quoted && SYSTEM_HEADERS.iter().any(|folder| Path::new(folder).join(name).exists());
                let candidates = code.keys().filter(|own| own.ends_with(&plain) && (!is_systems || is_in_include(own)));
                let rank = |own: &&PathBuf| {
                    (**own != path.with_file_name("").join(name), has_word(own, &USERS), own.iter().count())
                };
                let Some(header) = candidates.min_by_key(rank) else { continue };
                included.entry(path.clone()).or_insert_with(BTreeSet::new).insert(header.clone());
                let folder = Path::new(".")
                    .join(header)
                    .ancestors()
                    .nth(plain.iter().count())
                    .map(|own| own.strip_prefix(".").unwrap_or(own).to_owned());
                let folder = folder.map(|own| if own.as_os_str().is_empty() { ".".into() } else { own });
                let is_beside = is_quoted && path.with_file_name("").join(name).exists();
                self.includes.extend(folder.filter(|own| !is_beside && !self.includes.contains(own)));
            }
        }
        self.includes.sort_by_key(|folder| has_word(folder, &USERS));
        included
    }

    fn find_public_headers(
        &mut self,
        code: &BTreeMap<PathBuf, String>,
        included: &BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    ) {
        let own = Vec::from_iter(
            code.keys()
                .filter(|path| has_ending(path, "h") && !has_word(path, &USERS) && !has_word(path, &INTERNAL))
                .cloned(),
        );
        self.headers = own.iter().filter(|path| is_in_include(path)).cloned().collect();
        let users = Vec::from_iter(code.keys().filter(|path| has_word(path, &USERS)));
        self.is_application = self.headers.is_empty() && !self.programs.is_empty() && users.is_empty();
        if self.headers.is_empty() {
            // What its users name is public, and so is what that names.
            let mut pending = users;
            while let Some(path) = pending.pop() {
                let new = Vec::from_iter(
                    included
                        .get(path)
                        .into_iter()
                        .flatten()
                        .filter(|header| own.contains(header) && !self.headers.contains(header)),
                );
                self.headers.extend(new.iter().copied().cloned());
                pending.extend(new);
            }
        }
        if self.headers.is_empty() {
            self.headers = own;
        }
        self.headers.sort();
    }

    /// The macros that a `configure` would define for this system's headers, and those with which a Makefile asks for features.
    fn find_defines(&mut self, code: &BTreeMap<PathBuf, String>, files: &[PathBuf]) {
        let asked = pattern(r"\bHAVE_((?:SYS_)?[A-Z0-9]+)_H\b");
        for found in code.values().flat_map(|text| asked.captures_iter(text)) {
            let header = found[1].to_lowercase().replace('_', "/") + ".h";
            if SYSTEM_HEADERS.iter().any(|folder| Path::new(folder).join(&header).exists()) {
                self.defines.insert(format!("{}=1", &found[0]));
            }
        }
        let feature = pattern(r"(?m)(?:^[^#\n]*?|\s)-D(_[A-Z_]+_SOURCE(?:=\w+)?)");
        for path in files.iter().filter(|path| ["Makefile", "config.mk"].iter().any(|name| *path == Path::new(name))) {
            let text = std::fs::read_to_string(path).unwrap_or_default();
            self.defines.extend(feature.captures_iter(&text).map(|found| found[1].to_owned()));
        }
    }

    /// A database says which files the build has, and gives each its flags.
    fn follow(&mut self, database: &Path) {
        let units = crate::frontend::units(&[database.into()]).unwrap_or_default();
        let built = BTreeSet::from_iter(units.iter().filter_map(|unit| unit.path.canonicalize().ok()));
        let is_built = |path: &PathBuf| path.canonicalize().is_ok_and(|own| built.contains(&own));
        self.sources.retain(is_built);
        self.programs.retain(is_built);
        self.is_application &= !self.programs.is_empty();
        // Where the library is all that it builds, it speaks for the files that are added later too.
        let others = self.tests.iter().chain(&self.programs).filter(|path| is_built(path)).count();
        if self.sources.len() + others == built.len() {
            self.sources.clear();
        }
        self.sources.insert(0, database.into());
        self.defines.clear();
        if self.tests.iter().all(is_built) {
            self.includes.clear();
        }
    }
}
