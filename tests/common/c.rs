//! Scratch projects in C, which go through clang.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::{Run, tool};

#[macro_export]
macro_rules! needs_clang {
    () => {
        if !common::has_tool("clang") {
            return;
        }
    };
}

pub fn run_in(directory: &Path, words: &[&str], environment: &[(&str, &str)]) -> Run {
    let mut command = super::command();
    command.current_dir(directory).env("QSYM_CC", "clang").envs(environment.iter().copied()).args(words);
    super::run(command, b"")
}

pub fn files(contents: &[(&str, &str)]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, content) in contents {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
    }
    directory
}

/// The findings of `check`.
pub fn findings(directory: &TempDir, line: &str) -> Vec<String> {
    run_in(directory.path(), &Vec::from_iter(["check", "--format=json"].into_iter().chain(line.split(' '))), &[])
        .findings()
}

pub fn built(directory: &Path, words: &[&str]) -> Run {
    let compiled = tool(directory, "cc", &[&["-w", "-o", "program"], words, &["-lm"]].concat()).unwrap();
    assert_eq!(compiled.status, Some(0), "{}", compiled.stderr);
    tool(directory, "program", &[]).unwrap()
}

/// Writes a program for `sh`. A shell makes it, so that no thread of the tests has it open when it runs.
pub fn script(directory: &TempDir, name: &str, body: &str) {
    let write = "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$0\" && chmod +x \"$0\"";
    assert_eq!(tool(directory.path(), "sh", &["-c", write, name, body]).unwrap().status, Some(0));
}
