//! Runs the harec that the user has, on one module at a time.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, io};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::modules::UNNAMED;
use super::source::Source;
use crate::error::Error;
use crate::frontend::cache::{Entry, stamp};
use crate::frontend::process::{search_path, variable};
use crate::source::Diagnostic;
use crate::watchdog::Cutoff;

const TESTED: [u32; 2] = [24, 26];
const ADVICE: &str = "install Hare 0.24 or 0.26, as with `apt install hare`, or name its harec in HAREC";

pub struct Harec {
    program: PathBuf,
    architecture: &'static str,
    /// As it gives it.
    version: String,
    scratch: TempDir,
    cutoff: Cutoff,
    /// The declarations of each module that has been compiled.
    pub declarations: BTreeMap<String, String>,
}

pub struct Compiled {
    pub il: String,
    pub declarations: String,
}

/// The folders that a package of Hare has its modules in, beside its programs.
pub fn library_folders() -> Vec<PathBuf> {
    if let Some(list) = variable("HAREPATH") {
        return env::split_paths(&list).collect();
    }
    let prefix = find().ok().and_then(|program| Some(program.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let places = ["share/hare/stdlib", "src/hare/stdlib", "share/hare/third-party", "src/hare/third-party"];
    prefix.iter().flat_map(|prefix| places.map(|place| prefix.join(place))).filter(|folder| folder.is_dir()).collect()
}

fn find() -> Result<PathBuf, Error> {
    let name: OsString = variable("HAREC").unwrap_or_else(|| "harec".into());
    let folders = if Path::new(&name).components().count() > 1 { vec![PathBuf::new()] } else { search_path() };
    let found = folders.into_iter().map(|folder| folder.join(&name)).find(|path| path.is_file());
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| Error::with_help(format!("`{}` was not found to compile Hare", name.display()), ADVICE))
}

fn scratch_name(position: usize) -> String {
    format!("qsym-source-{position}.ha")
}

impl Harec {
    pub fn new(architecture: &'static str, cutoff: Cutoff) -> Result<Harec, Error> {
        let program = find()?;
        let failed = |error: io::Error| Error::new(format!("cannot run {}: {error}", program.display()));
        let said = cutoff.output(Command::new(&program).arg("-v")).map_err(failed)?.stdout;
        let (version, scratch) =
            (String::from_utf8_lossy(&said).trim().to_owned(), tempfile::tempdir().map_err(failed)?);
        Ok(Harec { program, architecture, version, scratch, cutoff, declarations: BTreeMap::new() })
    }

    fn release(&self) -> Option<u32> {
        self.version.strip_prefix("harec 0.")?.split('.').next()?.parse().ok()
    }

    pub fn is_after_0_24(&self) -> bool {
        self.release() != Some(24)
    }

    /// What a verdict must say of a release that qsym does not know.
    pub fn caveat(&self) -> Option<String> {
        let is_tested = self.release().is_some_and(|release| TESTED.contains(&release));
        (!is_tested)
            .then(|| format!("`{}`, which qsym has not been tested with, writes IL as harec 0.26 does", self.version))
    }

    /// Lets later modules import it.
    pub fn publish(&mut self, name: &str, declarations: String) {
        self.declarations.insert(name.into(), declarations);
    }

    pub fn compile(&self, name: &str, sources: &[Source], flags: &[String]) -> Result<Compiled, Error> {
        let texts = sources
            .iter()
            .map(|source| &source.text)
            .chain(self.declarations.iter().flat_map(|(name, text)| [name, text]));
        let digest = || texts.fold(Sha256::new(), |all, text| all.chain_update(text).chain_update([0])).finalize();
        let entry = Entry::new(|| {
            Some(format!(
                "{:?}",
                (stamp(&self.program), self.architecture, name, flags, sources.len(), hex::encode(digest()))
            ))
        });
        let (declarations, il) = match entry.as_ref().and_then(Entry::load) {
            Some(cached) => cached,
            None => {
                let made = self.run(name, sources, flags)?;
                entry.inspect(|entry| entry.store(&made.0, &made.1));
                made
            }
        };
        // harec 0.26 writes a size of -1 for a type that has none, and no value of which is ever made.
        let mut il = String::from_utf8_lossy(&il).replace(&format!("{{ {} }}\n", u64::MAX), "{ 0 }\n");
        for (position, source) in sources.iter().enumerate() {
            let quoted = source.name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            il = il.replace(&format!("dbgfile \"{}\"", scratch_name(position)), &format!("dbgfile \"{quoted}\""));
        }
        Ok(Compiled { il, declarations })
    }

    /// Gives the declarations and the IL.
    fn run(&self, name: &str, sources: &[Source], flags: &[String]) -> Result<(String, Vec<u8>), Error> {
        let (folder, mut command) = (self.scratch.path(), Command::new(&self.program));
        command
            .current_dir(folder)
            .args(["-a", self.architecture, "-N", name, "-t", "new.td"])
            .args(flags)
            .env("NO_COLOR", "1");
        let mut run = || {
            for (position, source) in sources.iter().enumerate() {
                fs::write(folder.join(scratch_name(position)), &source.text)?;
                command.arg(scratch_name(position));
            }
            for (position, (name, declarations)) in self.declarations.iter().enumerate() {
                fs::write(folder.join(format!("{position}.td")), declarations)?;
                command.env(format!("HARE_TD_{name}"), format!("{position}.td"));
            }
            let output = self.cutoff.output(&mut command)?;
            Ok::<_, io::Error>((
                if output.status.success() { Some(fs::read_to_string(folder.join("new.td"))?) } else { None },
                output,
            ))
        };
        match run().map_err(|error| Error::new(format!("cannot run {}: {error}", self.program.display())))? {
            _ if sources.is_empty() => Ok(Default::default()),
            (Some(declarations), Output { stdout, .. }) => Ok((declarations, stdout)),
            (None, Output { stderr, .. }) => {
                let plain = String::from_utf8_lossy(&stderr).replace(&format!("{UNNAMED}::"), "");
                let message = sources
                    .iter()
                    .enumerate()
                    .fold(plain, |text, (position, source)| text.replace(&scratch_name(position), &source.name));
                let subject = if name == UNNAMED { sources[0].name.clone() } else { format!("`{name}`") };
                let diagnostic =
                    Diagnostic::new(format!("{} could not compile {subject}", self.version)).note(message.trim_end());
                Err(self.caveat().iter().fold(diagnostic, |diagnostic, _| diagnostic.help(ADVICE)).into())
            }
        }
    }
}
