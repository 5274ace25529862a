//! Threads and shards change nothing but the time.

mod common;

use std::path::Path;

use common::{Run, qsym};

const SORT: &str = "tests/scaled/sort.qbe";
/// One for each order of five elements.
const PATHS: usize = 120;

fn list(flags: &[&str]) -> Run {
    qsym(&[&[SORT, "main", "--format=json"], flags].concat())
}

fn shard(directory: &Path, part: &str, flags: &[&str]) -> String {
    let file = directory.join(format!("{}{}.json", part.replace('/', "-"), flags.concat()));
    std::fs::write(&file, list(&[&["--shard", part], flags].concat()).stdout).unwrap();
    file.to_str().unwrap().into()
}

fn combine(reports: &[&str]) -> Run {
    qsym(&[&["combine", "--format=json"], reports].concat())
}

#[test]
fn output_does_not_depend_on_jobs_or_order() {
    let alone = list(&["--jobs=1", "--search=dfs"]);
    assert_eq!(alone.paths().len(), PATHS);
    for flags in [["--jobs=4", "--search=dfs"], ["--jobs=2", "--search=bfs"], ["--jobs=3", "--search=random"]] {
        assert_eq!(list(&flags).stdout, alone.stdout, "{flags:?}");
    }
}

#[test]
fn shards_share_the_paths_out() {
    let parts = ["1/3", "2/3", "3/3"].map(|part| list(&["--shard", part]).paths());
    assert!(parts.iter().all(|part| part.len() >= PATHS / 6), "{:?}", parts.map(|part| part.len()));
    let sorted = |paths: Vec<serde_json::Value>| {
        let mut routes: Vec<String> = paths.iter().map(|path| path["blocks"].to_string()).collect();
        routes.sort();
        routes
    };
    assert_eq!(sorted(parts.concat()), sorted(list(&[]).paths()));
}

#[test]
fn only_every_part_of_one_run_combines_to_a_proof() {
    let scratch = tempfile::tempdir().unwrap();
    let [first, second] = ["1/2", "2/2"].map(|part| shard(scratch.path(), part, &[]));
    let whole = combine(&[&first, &second]);
    assert_eq!((whole.status, &whole.summary()["paths"]), (Some(0), &PATHS.into()));

    assert_eq!(combine(&[&first, &first]).findings(), ["shard-missing"]);
    let stranger = shard(scratch.path(), "2/2", &["--allow=abort"]);
    assert_eq!(combine(&[&first, &stranger]).findings(), ["shard-mismatch", "shard-missing"]);
    let blamed = &combine(&[&stranger, &first, &second]).summary()["gaps"][0]["message"];
    assert!(blamed.as_str().unwrap().starts_with(&stranger), "{blamed}");
    let spent = shard(scratch.path(), "2/2", &["--max-paths=3"]);
    assert_eq!(combine(&[&first, &spent]).findings(), ["max-paths"]);

    let (text, cut) = (std::fs::read(&second).unwrap(), scratch.path().join("cut.json"));
    std::fs::write(&cut, &text[..text.len() - 20]).unwrap();
    let cut = cut.to_str().unwrap();
    assert_eq!(combine(&[&first, cut]).findings(), ["shard-cut-short", "shard-missing"]);
    assert_eq!(combine(&[&first, cut, &second]).status, Some(0));
}
