//! The committed IL of the built-in library is what its C gives.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

fn prelude(extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/libc/prelude")).unwrap();
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    assert!(!files.is_empty());
    files
}

/// The line with the sum, and the IL below it.
fn committed(source: &Path) -> (String, String) {
    let text = fs::read_to_string(source.with_extension("qbe")).unwrap();
    let [_, sum, il] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { panic!("{source:?} has no IL") };
    (sum.into(), il.into())
}

/// This needs no cproc, which Debian does not package.
#[test]
fn neither_the_c_nor_the_il_has_changed_since_one_was_made_from_the_other() {
    let headers = Vec::from_iter(prelude("h").into_iter().flat_map(|header| fs::read(header).unwrap()));
    for source in prelude("c") {
        let (line, il) = committed(&source);
        let sum = hex::encode(Sha256::digest([&headers[..], &fs::read(&source).unwrap(), il.as_bytes()].concat()));
        assert!(line.ends_with(&sum), "run scripts/build-il, since {source:?}, a header or its IL has changed");
    }
}

#[test]
fn cproc_gives_the_same_il() {
    for source in prelude("c") {
        let relative = source.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().to_str().unwrap();
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let Some(compiled) = common::tool(root, &common::cproc(), &["-emit-qbe", "-o", "-", relative]) else { return };
        assert!(compiled.stdout == committed(&source).1, "run scripts/build-il, since {relative} gives other IL");
    }
}
