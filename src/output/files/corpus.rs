//! A directory of `.ktest` files. People keep these, so a run only adds those that are not there yet.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use super::disk;
use crate::error::Error;
use crate::inputs::{self, InputId, Inputs};
use crate::machine::Machine;
use crate::memory::Site;
use crate::saved::{Role, write_ktest};
use crate::solver::Model;
use crate::source::counted;

pub struct Corpus {
    directory: PathBuf,
    options: Vec<String>,
    present: FxHashSet<[u8; 32]>,
    last_number: u64,
    written: u64,
    repeated: u64,
}

impl Corpus {
    pub fn open(directory: &Path, options: Vec<String>) -> Result<Corpus, Error> {
        let mut present = FxHashSet::default();
        for name in disk::open_directory(directory)?.iter().filter(|name| name.ends_with(".ktest")) {
            let bytes =
                Some(directory.join(name)).filter(|file| file.is_file()).and_then(|file| std::fs::read(file).ok());
            present.extend(bytes.map(|bytes| <[u8; 32]>::from(Sha256::digest(bytes))));
        }
        Ok(Corpus { directory: directory.to_owned(), options, present, last_number: 0, written: 0, repeated: 0 })
    }

    pub fn add(&mut self, machine: &Machine, model: &Model) -> Result<(), Error> {
        let role_of = |name: &str| {
            let input =
                machine.state.get::<Inputs>().list.iter().find(|input| &**machine.terms.name(input.name) == name);
            let is_library = |site: Site| machine.image.program.function(site.function).built_in;
            match input.map(|input| (&input.id, input.maker)) {
                Some((InputId::Named(asked), maker)) if !maker.is_some_and(is_library) => Role::Asked(asked),
                Some((InputId::Argument(_), _)) => Role::Argument,
                Some((InputId::Stdin, _)) => Role::Stdin,
                _ => Role::Other,
            }
        };
        let bytes =
            write_ktest(&machine.image.entry().name, &self.options, &inputs::witness_of(machine, model), role_of);
        if !self.present.insert(Sha256::digest(&bytes).into()) {
            self.repeated += 1;
            return Ok(());
        }
        self.written += 1;
        loop {
            self.last_number += 1;
            let path = self.directory.join(format!("test{:06}.ktest", self.last_number));
            match path.symlink_metadata().is_err().then(|| disk::create(&path, &bytes)) {
                Some(Ok(())) => return Ok(()),
                Some(Err(error)) if error.kind() != ErrorKind::AlreadyExists => {
                    return Err(disk::cannot_write(&path, error));
                }
                _ => {}
            }
        }
    }

    /// Says what was written.
    pub fn finish(self) -> String {
        let repeated =
            if self.repeated > 0 { format!(", which already held {}", self.repeated) } else { String::new() };
        format!("wrote {} to {}{repeated}", counted(self.written, ".ktest file"), self.directory.display())
    }
}
