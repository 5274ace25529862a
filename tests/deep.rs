//! Faults that only mutated inputs reach in time, and `--max-faults`.

mod common;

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
            char *block = malloc(1 + ((unsigned long)in->rest[0] << 40));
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
