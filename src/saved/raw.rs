//! The inputs of a fuzzer's entry as libFuzzer and AFL++ keep them: the bytes alone, one input to a file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::Error;
use crate::inputs::InputId;
use crate::ir::Function;
use crate::outcome::{Assignment, Bits, Witness};
use crate::term::Terms;

/// libFuzzer's own limit on the size that it guesses from a corpus.
const LARGEST_FILE: u64 = 1 << 20;

/// The names of the bytes and of their count.
fn names(entry: &Function) -> [String; 2] {
    let [data, size] = [0, 1].map(|position| InputId::Parameter(position).plain_name(&Terms::default(), entry));
    [format!("*{data}"), size]
}

pub fn fuzzer_witness(entry: &Function, bytes: &[u8]) -> Witness {
    let values = [Bits::Bytes(bytes.into()), Bits::Integer(bytes.len() as u64, 64)];
    Witness(names(entry).into_iter().zip(values).map(|(name, value)| Assignment { name: name.into(), value }).collect())
}

pub fn fuzzer_bytes(entry: &Function, witness: &Witness) -> Vec<u8> {
    let [data, size] = names(entry);
    let mut bytes = witness.value(&data).map(Bits::to_bytes).unwrap_or_default();
    bytes.resize(witness.number(&size).min(crate::machine::REACH as u64) as usize, 0);
    bytes
}

/// The files in a folder, shortest first. Hidden ones hold the fuzzer's own state.
pub fn read_corpus(directory: &Path) -> Result<Vec<Vec<u8>>, Error> {
    let list = || fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>();
    let mut files = list().map_err(|error| Error::new(format!("cannot read {}: {error}", directory.display())))?;
    files.retain(|file| file.is_file() && !file.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    let read = |file: &PathBuf| match file.metadata().is_ok_and(|found| found.len() > LARGEST_FILE) {
        true => Err(Error::new(format!("{} is larger than the limit of 1 MiB for a file of a corpus", file.display()))),
        false => crate::frontend::read(file),
    };
    let mut inputs: Vec<Vec<u8>> = files.iter().map(read).collect::<Result<_, _>>()?;
    inputs.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    Ok(inputs)
}
