//! docs/library.md must list exactly what the library defines.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{find_member, find_model, math};

fn is_defined(name: &str) -> bool {
    find_model(name).is_some() || find_member(name).is_some()
}

/// Every name that the library defines is a word of some file below the folder.
fn words_below(folder: &Path) -> BTreeSet<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let words = paths.flat_map(|path| match fs::read_to_string(&path) {
        Ok(text) => text.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).map(Into::into).collect(),
        Err(_) => words_below(&path),
    });
    words.collect()
}

/// The names in the first column of each table whose heading is `Names`.
fn documented() -> BTreeSet<String> {
    let tables = include_str!("../../docs/library.md").split("\n\n").filter(|block| block.starts_with("| Names |"));
    let cells = tables.flat_map(str::lines).filter_map(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(Into::into).collect()
}

#[test]
fn each_documented_name_is_defined() {
    let missing: Vec<_> = documented().into_iter().filter(|name| !is_defined(name)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn each_defined_name_is_documented() {
    let words = words_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/libc"));
    let names = words.into_iter().flat_map(|word| [format!("__VERIFIER_nondet_{word}"), word]);
    // The page has a rule for the other spellings of `math.h`.
    let is_variant = |name: &str| {
        [name.strip_suffix('f'), name.strip_prefix("__")].into_iter().flatten().any(|plain| math::find(plain).is_some())
    };
    let is_public = |name: &String| is_defined(name) && !name.starts_with("__qsym_") && !is_variant(name);
    let (defined, documented) = (names.filter(is_public).collect::<BTreeSet<_>>(), documented());
    assert!(defined.contains("strlen") && defined.contains("qsort"));
    assert_eq!(defined.difference(&documented).collect::<Vec<_>>(), [""; 0]);
}
