//! Faults that only mutated inputs reach in time, and `--max-faults`.

mod common;

use std::collections::BTreeSet;
use std::process::Command;

use common::c::{files, findings, run_in};

/// Records of six bytes, each with a hash. The fault needs nine that count up.
const RECORDS: &str = "
#include <stddef.h>
#include <string.h>
static int walk(const unsigned char *data, size_t size) {
    char seen[8];
    int count = 0;
    for (size_t at = 0; at + 6 <= size; at += 6) {
        unsigned hash = 2166136261u, stated;
        for (int round = 0; round < 4; round++)
            for (hash = (hash ^ data[at + round % 2]) * 16777619u; hash & 3; hash ^= hash >> 15)
                hash = hash * 2654435761u + 1;
        memcpy(&stated, data + at + 2, 4);
        if (stated != hash || data[at] != 'a' + count)
            return 0;
        seen[count++] = 1;
    }
    return count;
}
int declared(const unsigned char *data) { return walk(data, 60); }
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { return walk(data, size); }
";

#[test]
fn a_fault_behind_many_checksums_is_found() {
    needs_clang!();
    for entry in ["declared --arg=1=buf:60", "LLVMFuzzerTestOneInput"] {
        let found = findings(&files(&[("f.c", RECORDS)]), &format!("f.c {entry} --max-faults=1 --solver-timeout=1s"));
        assert_eq!(found[0], "out-of-bounds", "{entry}");
    }
}

#[test]
fn mutated_bytes_are_not_taken_for_a_bad_pointer_a_huge_size_or_an_excluded_value() {
    needs_clang!();
    let source = "#include <stdlib.h>
        struct in { int *p; unsigned char rest[56]; };
        int f(struct in *in, int n) {
            char *block = malloc(1 + ((unsigned long)in->rest[0] << 38));
            *block = 0;
            free(block);
            unsigned hash = 1;
            for (int i = 0; i < 56; i++) for (int j = 0; j < in->rest[i]; j++) hash = hash * 31 + j;
            return (*in->p ^ hash) / n;
        }";
    let found = findings(&files(&[("f.c", source)]), "f.c f --arg=1=buf:64 --arg=2=1..9 --unroll=300 --max-time=2s");
    assert!(found.iter().all(|own| own == "max-time" || own == "unroll") && !found.is_empty(), "{found:?}");
}

#[test]
fn max_faults_ends_a_run_that_would_go_on() {
    let text = "function w $f(w %x) {\n@start\n%a =w udiv 1, %x\n@loop\njmp @loop\n}\n";
    let words = ["check", "f.qbe", "f", "--max-faults=1", "--no-merge", "--max-steps=1000000000000", "--format=json"];
    let directory = files(&[("f.qbe", text)]);
    assert_eq!(run_in(directory.path(), &words, &[]).findings(), ["division-by-zero", "max-faults"]);
    assert_eq!(run_in(directory.path(), &["check", "f.qbe", "f", "--max-faults=0"], &[]).status, Some(2));
}

const KINDS: &str = "
#include <stddef.h>
#include <stdio.h>
#include <string.h>
static int kind(const unsigned char *data) {
    switch (data[0]) {
    case ' ': case '\\t': case '\\n': return 1;
    case '(': case ')': return memcmp(data + 1, \"abc\", 3) ? 2 : 3;
    default: return data[1] * 7 == 91 ? 4 : 5;
    }
}
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { return size == 4 ? kind(data) : 0; }
#ifdef NATIVE
int main(void) {
    unsigned char data[64];
    return LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, stdin));
}
#else
void klee_make_symbolic(void *, size_t, const char *);
int main(void) {
    unsigned char data[4], later;
    klee_make_symbolic(data, sizeof data, \"data\");
    int found = kind(data);
    klee_make_symbolic(&later, 1, \"later\");
    return found;
}
#endif
";

#[test]
fn the_cases_of_one_target_are_one_path() {
    needs_clang!();
    let run = run_in(files(&[("f.c", KINDS)]).path(), &["f.c", "main", "--format=json"], &[]);
    let mut results = Vec::from_iter(run.paths().iter().map(|path| common::bits(&path["result"])));
    results.dedup();
    assert_eq!((results, run.paths().len()), (vec![1, 2, 3, 4, 5], 5));
}

#[test]
fn a_corpus_reaches_natively_what_merged_paths_reached() {
    needs_clang!();
    let directory = files(&[("f.c", KINDS)]);
    let saved = |entry: &str| {
        let run = run_in(directory.path(), &["check", "f.c", entry, "--length=4", "--emit-corpus", entry], &[]);
        assert_eq!(run.status, Some(0), "{}", run.transcript());
        let names = std::fs::read_dir(directory.path().join(entry)).unwrap();
        Vec::from_iter(names.map(|file| std::fs::read(file.unwrap().path()).unwrap()))
    };
    let Some(built) = common::tool(directory.path(), "cc", &["-DNATIVE", "-o", "native", "f.c"]) else { return };
    assert_eq!(built.status, Some(0));
    let result = |data: &[u8]| common::run(Command::new(directory.path().join("native")), data).status.unwrap();
    let results = BTreeSet::from_iter(saved("LLVMFuzzerTestOneInput").iter().map(|data| result(data)));
    assert!(results.is_superset(&[0, 1].into()) && results.len() >= 4, "{results:?}");
    // Each test has the input that is only read after its branch.
    let tests = saved("main");
    assert!(tests.len() >= 3 && tests.iter().all(|test| test.windows(5).any(|name| name == b"later")));
}
