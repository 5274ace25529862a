//! `qsym.toml`: which files and functions to check, and how. A key that is a flag's name goes through
//! that flag's own parser.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, Command, FromArgMatches, ValueEnum};
use rustc_hash::FxHashSet;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::arguments::{Common, Compiler, parse_tags};
use super::flags::refine;
use crate::analysis::{Entry, GivenFiles, Options};
use crate::error::Error;
use crate::frontend::{self, CCompiler, Requirement};
use crate::harness::FUZZER_ENTRY;
use crate::ir::Function;
use crate::load::{Parts, find_function, nearest};
use crate::program::Program;
use crate::source::description::{REQUIREMENT_PREFIX, Role, TEST_SUFFIX};
use crate::source::{Diagnostic, FileId, Sources, Span};
use crate::svcomp::Property;

pub const PROJECT_FILE: &str = "qsym.toml";
const PROJECT_KEYS: [&str; 15] = [
    "sources", "from", "programs", "headers", "entries", "skip", "baseline", "include", "define", "std", "cflags",
    "cc", "tags", "target", "function",
];
/// These flags are for one run by hand.
const NO_KEYS: [&str; 4] = ["inputs", "shard", "z3-only", "cross-check"];

#[derive(Default)]
pub struct Project {
    /// `None` if the files were named on the command line.
    pub path: Option<PathBuf>,
    pub parts: Parts,
    pub requirements: Vec<Requirement>,
    pub compiler: Compiler,
    pub options: Options,
    pub baseline: Option<PathBuf>,
    /// With none, every exported function is one.
    entries: Option<Vec<Spanned<String>>>,
    /// The words of the public headers, if any are named.
    public_words: Option<FxHashSet<String>>,
    skip: Vec<Spanned<String>>,
    functions: Vec<(Spanned<String>, Options)>,
    /// Holds the file alone.
    text: Sources,
}

fn at(place: Range<usize>, title: impl Into<String>) -> Diagnostic {
    Diagnostic::new(title).at(Span { file: FileId(0), start: place.start as u32, end: place.end as u32 }, "")
}

fn misfit(key: &str, value: &Spanned<DeValue>, wanted: &str) -> Diagnostic {
    at(value.span(), format!("`{key}` takes {wanted}"))
}

fn string(key: &str, value: &Spanned<DeValue>) -> Result<String, Diagnostic> {
    value.get_ref().as_str().map(String::from).ok_or_else(|| misfit(key, value, "a string"))
}

fn strings(key: &str, value: &Spanned<DeValue>) -> Result<Vec<Spanned<String>>, Diagnostic> {
    let wrong = |value| misfit(key, value, "a list of strings");
    let items = value.get_ref().as_array().ok_or_else(|| wrong(value))?;
    items
        .iter()
        .map(|item| Ok(Spanned::new(item.span(), item.get_ref().as_str().ok_or_else(|| wrong(item))?.into())))
        .collect()
}

fn table<'a, 'i>(key: &str, value: &'a Spanned<DeValue<'i>>) -> Result<&'a DeTable<'i>, Diagnostic> {
    value.get_ref().as_table().ok_or_else(|| misfit(key, value, "a table, as in `[function.NAME]`"))
}

/// Reads a key as the flag of its name. `others` are the other keys that may stand here.
fn set_option(
    options: &mut Options,
    key: Spanned<&str>,
    value: &Spanned<DeValue>,
    others: &[&str],
    folder: &Path,
) -> Result<(), Diagnostic> {
    let (command, name) = (Options::augment_args(Command::new("qsym").no_binary_name(true)), *key.get_ref());
    let is_key = |long: &&str| !NO_KEYS.contains(long) && (*long != "arg" || others.contains(&"requires"));
    let Some(flag) = command.get_arguments().find(|flag| flag.get_long().filter(is_key) == Some(name)) else {
        let known = Vec::from_iter(
            others.iter().copied().chain(command.get_arguments().filter_map(|flag| flag.get_long()).filter(is_key)),
        );
        return Err(at(key.span(), format!("there is no key `{name}` here")).help(nearest(name, &known, "keys")));
    };
    if name == "file" {
        let read = |path: Spanned<String>| {
            GivenFiles::read(Path::new(path.get_ref()), folder).map_err(|why| at(path.span(), why))
        };
        options.file = strings(name, value)?.into_iter().map(read).collect::<Result<_, _>>()?;
        return Ok(());
    }
    let word = |item: &Spanned<DeValue>| match item.get_ref() {
        DeValue::String(file) if name == "property" && Property::named(file).is_none() => {
            Ok(folder.join(&**file).display().to_string())
        }
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Float(number) => Ok(number.as_str().into()),
        DeValue::Integer(number) => {
            Ok(i128::from_str_radix(number.as_str(), number.radix()).map_or(number.to_string(), |own| own.to_string()))
        }
        _ => Err(misfit(name, item, "a number or a string")),
    };
    let words: Vec<String> = match (flag.get_action().takes_values(), value.get_ref()) {
        (false, DeValue::Boolean(is_set)) => Vec::from_iter(is_set.then(|| format!("--{name}"))),
        (false, _) => return Err(misfit(name, value, "true or false")),
        (true, DeValue::Array(items)) if flag.get_value_names().is_some_and(|names| names.len() > 1) => {
            [Ok(format!("--{name}"))].into_iter().chain(items.iter().map(word)).collect::<Result<_, _>>()?
        }
        (true, DeValue::Array(items)) => {
            items.iter().map(|item| Ok(format!("--{name}={}", word(item)?))).collect::<Result<_, Diagnostic>>()?
        }
        (true, _) => vec![format!("--{name}={}", word(value)?)],
    };
    let read =
        command.clone().try_get_matches_from(words).and_then(|matches| options.update_from_arg_matches(&matches));
    read.map_err(|error| {
        let text = error.to_string();
        let why = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        at(value.span(), format!("`{name}` cannot have this value")).note(why)
    })
}

pub fn is_project(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "toml")
}

/// In `qsym.toml FILE... FUNCTION`, puts the project's sources in the place of its file, and takes its options.
pub fn spell_out(words: &mut Vec<PathBuf>, common: &mut Common) -> Result<(), Error> {
    let [file, .., function] = &words[..] else { return Ok(()) };
    if !is_project(file) {
        return Ok(());
    }
    let project = Project::read(file)?;
    let stated = project.functions.iter().filter(|(name, _)| Path::new(name.get_ref()) == function);
    let options = stated.fold(project.options.clone(), |general, (_, own)| refine(&general, own.clone()));
    common.options = refine(&options, common.options.clone());
    common.compiler =
        Compiler { requirements: project.requirements, ..common.compiler.clone().after(project.compiler) };
    words.splice(..1, project.parts.library_alone()?);
    Ok(())
}

impl Project {
    pub fn of_files(sources: Vec<PathBuf>) -> Project {
        Project { parts: Parts { library: sources, ..Parts::default() }, ..Project::default() }
    }

    /// Its paths start from the file's own folder.
    pub fn read(path: &Path) -> Result<Project, Error> {
        if path == Path::new(PROJECT_FILE) && !path.exists() {
            return Err(Error::with_help(
                format!("no file is named, and there is no {PROJECT_FILE} here"),
                "name files and a function, as in `qsym check parser.c parse`, or write one with `qsym init`",
            ));
        }
        let mut project = Project { path: Some(path.into()), ..Project::default() };
        let file = project.text.add(path.display().to_string(), frontend::read(path)?)?;
        let bytes = project.text.bytes(file).to_vec();
        let text = str::from_utf8(&bytes)
            .map_err(|error| at(error.valid_up_to()..error.valid_up_to() + 1, "the file is not UTF-8"));
        let read = text
            .and_then(|text| DeTable::parse(text).map_err(|error| at(error.span().unwrap_or(0..0), error.message())));
        let read = read.and_then(|all| project.fill(all.get_ref(), &path.with_file_name("")));
        read.map_err(|diagnostic| Error::quoting(&project.text, &diagnostic))?;
        match project.parts.library.is_empty() && project.parts.programs.is_empty() {
            true => {
                Err(Error::with_help(format!("{} names no source", path.display()), "add `sources = [\"FILE.c\"]`"))
            }
            false => Ok(project),
        }
    }

    fn fill(&mut self, all: &DeTable, folder: &Path) -> Result<(), Diagnostic> {
        for (key, value) in all {
            let name: &str = key.get_ref();
            let plain =
                || Ok::<_, Diagnostic>(Vec::from_iter(strings(name, value)?.into_iter().map(Spanned::into_inner)));
            let existing = |file: Spanned<String>| {
                Some(folder.join(file.get_ref()))
                    .filter(|path| path.exists())
                    .ok_or_else(|| at(file.span(), format!("there is no {}", folder.join(file.get_ref()).display())))
            };
            let files = || strings(name, value)?.into_iter().map(existing).collect::<Result<Vec<_>, _>>();
            match name {
                "sources" => self.parts.library = files()?,
                "from" => self.parts.tests = files()?,
                "programs" => self.parts.programs = files()?,
                "headers" => {
                    let read = |path: &PathBuf| {
                        std::fs::read(path)
                            .map_err(|error| at(value.span(), format!("cannot read {}: {error}", path.display())))
                    };
                    let texts: Vec<Vec<u8>> = files()?.iter().map(read).collect::<Result<_, _>>()?;
                    let words = texts
                        .iter()
                        .flat_map(|text| text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_$".contains(byte)));
                    self.public_words = Some(words.map(|word| String::from_utf8_lossy(word).into()).collect());
                }
                "baseline" => self.baseline = Some(folder.join(string(name, value)?)),
                "entries" => self.entries = Some(strings(name, value)?),
                "skip" => self.skip = strings(name, value)?,
                "include" => self.compiler.includes = plain()?.iter().map(|own| folder.join(own)).collect(),
                "define" => self.compiler.defines = plain()?,
                "cflags" => {
                    self.compiler.cflag = frontend::rebase_flags(&plain()?, folder).map_err(|error| {
                        let why = error.to_string();
                        at(value.span(), "`cflags` cannot have this value").note(why.trim_start_matches("error: "))
                    })?
                }
                "tags" => {
                    self.compiler.tags = vec![
                        parse_tags(&string(name, value)?)
                            .map_err(|_| misfit(name, value, "tags such as \"+debug-libc\""))?,
                    ]
                }
                "target" => {
                    let target = string(name, value)?;
                    frontend::named_target(&target).map_err(|error| {
                        let why = error.to_string();
                        at(value.span(), "`target` cannot have this value").note(why.trim_start_matches("error: "))
                    })?;
                    self.compiler.target = Some(target);
                }
                "std" => self.compiler.std = Some(string(name, value)?),
                "cc" => {
                    self.compiler.cc = Some(
                        CCompiler::from_str(&string(name, value)?, false)
                            .map_err(|_| misfit(name, value, "\"clang\" or \"cproc\""))?,
                    )
                }
                "function" => {
                    for (function, own) in table(name, value)? {
                        let mut options = Options::default();
                        for (key, value) in table(name, own)? {
                            if key.get_ref() == "requires" {
                                self.require(function.get_ref(), value)?;
                                continue;
                            }
                            set_option(
                                &mut options,
                                Spanned::new(key.span(), key.get_ref()),
                                value,
                                &["requires"],
                                folder,
                            )?;
                        }
                        self.functions.push((Spanned::new(function.span(), function.get_ref().to_string()), options));
                    }
                }
                _ => set_option(&mut self.options, Spanned::new(key.span(), name), value, &PROJECT_KEYS, folder)?,
            }
        }
        Ok(())
    }

    fn require(&mut self, function: &str, value: &Spanned<DeValue>) -> Result<(), Diagnostic> {
        let expressions = strings("requires", value)?.into_iter().map(Spanned::into_inner).collect();
        let line = 1 + self.text.bytes(FileId(0))[..value.span().start].iter().filter(|&&byte| byte == b'\n').count();
        self.requirements.push(Requirement {
            function: function.into(),
            expressions,
            place: (self.text.name(FileId(0)).into(), line),
        });
        Ok(())
    }

    /// The tests that are starting points, the harnesses and the programs.
    fn users(&self, program: &Program, are_tests: bool) -> Vec<Entry> {
        let user = |(function, own): (u32, &crate::program::Function)| {
            let is_test = program.is_test_code(&own.ir);
            let is_start = match program.user_of(own.ir.span.file) {
                Some(_) => ["main", FUZZER_ENTRY].contains(&&*own.ir.name) && (&*own.ir.name == "main" || !is_test),
                None => is_test && !are_tests && !self.parts.tests.is_empty() && program.role(&own.ir) == Role::Root,
            };
            is_start.then(|| Entry { function, options: Options { is_test, ..Options::default() } })
        };
        let mut users = Vec::from_iter((0..).zip(&program.functions).filter_map(user));
        // A harness may have a `main` too, for a run with no fuzzer.
        users.sort_by_key(|user| (program.title(user.function), &*program.function(user.function).ir.name == "main"));
        users.dedup_by_key(|user| program.title(user.function));
        users
    }

    /// The entries, each with its own options, and the functions that are never to be called.
    pub fn rows(&self, program: &Arc<Program>, are_tests: bool) -> Result<(Vec<Entry>, Vec<u32>), Error> {
        let blame = |name: &Spanned<String>, error: Error| {
            error.followed_by(Error::quoting(&self.text, &at(name.span(), "the project asks for that here")))
        };
        let find =
            |name: &Spanned<String>| find_function(program, 0, name.get_ref()).map_err(|error| blame(name, error));
        let mut skipped: Vec<u32> = self.skip.iter().map(find).collect::<Result<_, _>>()?;
        let is_internal = |function: &Function| {
            let is_listed = self.entries.iter().flatten().any(|name| **name.get_ref() == *function.name);
            self.public_words
                .as_ref()
                .is_some_and(|words| !words.contains(&*function.name) || function.name.starts_with("__"))
                && !is_listed
                || function.name.starts_with(REQUIREMENT_PREFIX)
        };
        let has_skip = !skipped.is_empty();
        skipped.extend(
            program
                .own_functions(0)
                .filter(|(_, own)| own.ir.linkage.export && is_internal(&own.ir))
                .map(|(number, _)| number),
        );
        let is_row = |function: &Function| {
            program.role(function) == Role::Root
                && if are_tests { function.name.ends_with(TEST_SUFFIX) } else { function.linkage.export }
        };
        let exported = || {
            Ok(program
                .own_functions(0)
                .filter(|(_, function)| is_row(&function.ir))
                .map(|(number, _)| number)
                .collect())
        };
        let entries: Vec<u32> = self
            .entries
            .as_ref()
            .filter(|_| !are_tests)
            .map_or_else(exported, |names| names.iter().map(find).collect())?;
        let mut entries = Vec::from_iter(
            entries
                .into_iter()
                .filter(|entry| !skipped.contains(entry))
                .map(|entry| Entry { function: entry, options: Options::default() }),
        );
        // harec writes its functions in no order.
        let place = |function: &Function| {
            program
                .sources
                .description(function.span.file)
                .module
                .as_ref()
                .map(|_| (function.debug_file.clone(), function.first_line()))
        };
        if self.entries.is_none() {
            entries.sort_by_key(|entry| place(&program.function(entry.function).ir));
        }
        for (name, options) in &self.functions {
            let function = find(name)?;
            options.settings(program, function).map_err(|error| blame(name, error))?;
            if self.requirements.iter().any(|own| own.function == *name.get_ref())
                && program.requirement_of(function).is_none()
            {
                return Err(blame(name, Error::new("`requires` is for C that goes through clang")));
            }
            entries
                .iter_mut()
                .filter(|entry| entry.function == function)
                .for_each(|entry| entry.options = options.clone());
        }
        entries.extend(self.users(program, are_tests));
        match (entries.is_empty(), self.entries.is_some() || self.public_words.is_some() || has_skip) {
            (true, _) if are_tests => Err(Error::new("there is no `@test` function")),
            (true, false) => {
                Err(Error::with_help("no function is exported", "name the one to check in place of --all"))
            }
            (true, true) => Err(Error::new("`entries`, `headers` and `skip` leave no function to check")),
            _ => Ok((entries, skipped)),
        }
    }
}
