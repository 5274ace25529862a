//! Links a project's library with the tests and programs that use it, each of which keeps its names to itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;

use crate::error::Error;
use crate::frontend::{self, CompilerFlags, Translated, Unit};
use crate::harness::FUZZER_ENTRY;
use crate::program::Program;
use crate::source::Sources;
use crate::source::description::User;

#[derive(Debug, Clone, Default)]
pub struct Parts {
    pub library: Vec<PathBuf>,
    /// Tests, examples and a fuzzer's harnesses, with the files that they need.
    pub tests: Vec<PathBuf>,
    pub programs: Vec<PathBuf>,
}

pub struct Linked {
    pub program: Arc<Program>,
    /// The files that were left out, each with the reason.
    pub failures: Vec<(PathBuf, Error)>,
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

impl Parts {
    /// Hare's tests are in the modules that they test.
    pub fn has_tests_in_hare(&self, flags: &CompilerFlags) -> bool {
        self.tests.iter().any(|path| frontend::is_hare(path, flags))
    }

    /// The library as a command line would name it. A database alone would stand for the tests and the programs too.
    pub fn library_alone(&self) -> Result<Vec<PathBuf>, Error> {
        let mut named = self.library.clone();
        if let [database] = &self.library[..]
            && database.extension().is_some_and(|own| own == "json")
        {
            let users = Vec::from_iter(self.tests.iter().chain(&self.programs).map(|path| identity(path)));
            let sources = frontend::units(&self.library)?.into_iter().map(|unit| unit.path);
            named.extend(IndexSet::<PathBuf>::from_iter(sources.filter(|path| !users.contains(&identity(path)))));
        }
        Ok(named)
    }

    /// Those of the tests and the programs, as a database among the library's files builds them.
    fn users(&self, flags: &CompilerFlags) -> Result<Vec<Unit>, Error> {
        let named = Vec::from_iter(
            self.tests.iter().chain(&self.programs).filter(|path| !frontend::is_hare(path, flags)).cloned(),
        );
        let databases =
            self.library.iter().filter(|path| !named.is_empty() && path.extension().is_some_and(|own| own == "json"));
        let mut units = frontend::units(&Vec::from_iter(databases.chain(&named).cloned()))?;
        units.retain(|unit| named.contains(&unit.path));
        Ok(units)
    }

    /// If it `goes_on`, a file that cannot be compiled or linked is left out, as long as another is left.
    pub fn link(&self, flags: &CompilerFlags, goes_on: bool) -> Result<Linked, Error> {
        let (users, (modules, mut units)) = (self.users(flags)?, frontend::sort_paths(&self.library, flags, false)?);
        let taken = Vec::from_iter(users.iter().map(|user| identity(&user.path)));
        units.retain(|unit| !taken.contains(&identity(&unit.path)));
        let (first_user, sources) = (units.len(), Vec::from_iter(units.iter().map(|unit| identity(&unit.path))));
        units.extend(users);
        let (mut files, mut failures) = (Vec::new(), Vec::new());
        for (at, (unit, result)) in
            units.iter().zip(frontend::translate_units(&units, flags, false, goes_on)).enumerate()
        {
            match result {
                Ok(mut translated) => {
                    let description = &mut translated.1.description;
                    let defines = |name: &str| description.signatures.contains_key(name);
                    let is_test = !self.programs.contains(&unit.path) && !defines(FUZZER_ENTRY);
                    let program = (!is_test || defines("main")).then_some(at as u32);
                    description.user = (at >= first_user).then_some(User { program, is_test });
                    let is_source = |name: &&String| at >= first_user && sources.contains(&identity(Path::new(name)));
                    description.included_sources = description.files.keys().filter(is_source).cloned().collect();
                    files.push((unit.path.clone(), translated));
                }
                Err(error)
                    if goes_on
                        && flags.cutoff.cause().is_none()
                        && !flags.requirements.iter().any(|own| own.is_blamed_by(&error)) =>
                {
                    failures.push((unit.path.clone(), error))
                }
                Err(error) => return Err(error),
            }
        }
        let is_checked = |(_, (_, own)): &(PathBuf, Translated)| own.description.user.is_none_or(|user| !user.is_test);
        if modules.is_empty() && !files.iter().any(is_checked) && !failures.is_empty() {
            return Err(failures.swap_remove(0).1);
        }
        link_what_fits(files, &modules, failures, goes_on)
    }
}

fn link_what_fits(
    mut files: Vec<(PathBuf, Translated)>,
    modules: &[Translated],
    mut failures: Vec<(PathBuf, Error)>,
    goes_on: bool,
) -> Result<Linked, Error> {
    loop {
        let mut sources = Sources::default();
        let all = files.iter().map(|(_, translated)| translated).chain(modules).cloned();
        let added: Vec<_> = all.map(|own| frontend::add_translation(&mut sources, own)).collect::<Result<_, _>>()?;
        let (diagnostic, sources) = match Program::link(sources, std::slice::from_ref(&added), crate::libc::LIBRARY) {
            Ok(program) => return Ok(Linked { program: Arc::new(program), failures }),
            Err(failure) => *failure,
        };
        let error = Error::quoting(&sources, &diagnostic);
        match added[..files.len()].iter().position(|&file| Some(file) == diagnostic.file()) {
            Some(at) if goes_on && files.len() > 1 => failures.push((files.remove(at).0, error)),
            _ => return Err(error),
        }
    }
}
