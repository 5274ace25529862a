//! `qsym run` and native code print what the reference does. Many programs share one build.

use std::fmt::Write;
use std::process::Command;

use crate::case::{samples, write_file};
use crate::common;
use crate::generate::generate;
use crate::il::{BUFFER_BYTES, Operand, Program, data_text};
use crate::reference::{self, Ending};

const MOST_CALLS: usize = 12;
/// QBE 1.3 takes a word phi for a long one with the same inputs in the first, and the wrong side
/// of a `jnz` in the second.
const MISCOMPILED_BY_QBE: [u64; 2] = [2638, 8105];

/// A function that calls the entry on inputs that take different routes, and what it prints.
fn driver(program: &Program) -> (String, String) {
    let (seed, entry, state) = (program.seed, program.entry_name(), program.operand_text(&Operand::Data(0)));
    let mut calls: Vec<_> = samples(program).into_iter().map(|input| (input, reference::run(program, input))).collect();
    calls.retain(|(_, run)| matches!(run.ending, Ending::Return(_)));
    let mut seen = std::collections::HashSet::new();
    calls.sort_by_cached_key(|(_, run)| !seen.insert(run.route.clone()));
    let initial = &program.data[0].bytes;
    let mut text =
        format!("{program}data $initial{seed} = {}\nfunction $drive{seed}() {{\n@start\n", data_text(initial));
    let mut printed = String::new();
    for ([a, b], run) in calls.into_iter().take(MOST_CALLS) {
        let Ending::Return(result) = run.ending else { continue };
        writeln!(text, "\tcall $memcpy(l {state}, l $initial{seed}, l {})", initial.len()).unwrap();
        writeln!(text, "\t%result =l call ${entry}(w {a}, l {b}, l $buffer)").unwrap();
        writeln!(text, "\tcall $printf(l $line, ..., l {seed}, l {a}, l {b}, l %result)").unwrap();
        writeln!(printed, "{} seed {seed} on {a:x} {b:x} gives {result:x}", run.output.escape_ascii()).unwrap();
    }
    (text + "\tret\n}\n", printed)
}

fn assert_prints(who: &str, file: &str, found: &str, expected: &str) {
    let pairs = found.lines().chain(["the end"]).zip(expected.lines().chain(["the end"]));
    let differences: Vec<_> = pairs.filter(|(found, expected)| found != expected).take(MOST_CALLS).collect();
    assert!(differences.is_empty(), "{who} and the reference differ in {file}: {differences:?}");
}

fn run_natively(file: &str) -> String {
    let (assembly, binary) = (format!("{file}.s"), format!("{file}.out"));
    for words in [["qbe", "-o", &assembly, file], ["cc", "-o", &binary, &assembly]] {
        let output = Command::new(words[0]).args(&words[1..]).output().unwrap();
        assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    }
    let printed = Command::new(&binary).output().unwrap().stdout;
    [assembly, binary].iter().for_each(|made| std::fs::remove_file(made).unwrap());
    String::from_utf8_lossy(&printed).into_owned()
}

/// qsym models amd64 System V, so no other native code can judge it.
fn has_qbe() -> bool {
    let is_amd64_linux = cfg!(all(target_arch = "x86_64", target_os = "linux"));
    if !is_amd64_linux {
        crate::common::skipped("the native oracle", "amd64 Linux");
    }
    is_amd64_linux && crate::common::has_tool("qbe")
}

pub fn match_the_reference(seeds: &[u64]) {
    let (mut text, expected): (String, String) = seeds.iter().map(|&seed| driver(&generate(seed))).unzip();
    writeln!(text, "data $buffer = {{ z {BUFFER_BYTES} }}").unwrap();
    text += "data $line = { b \" seed %lu on %lx %lx gives %lx\\n\", b 0 }\nexport function w $main() {\n@start\n";
    seeds.iter().for_each(|seed| writeln!(text, "\tcall $drive{seed}()").unwrap());
    let file = write_file(&format!("{}-batch.qbe", seeds[0]), &(text + "\tret 0\n}\n"));
    let run = common::qsym(&["run", &file]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_prints("qsym", &file, &run.stdout, &expected);
    if has_qbe() {
        let [found, expected] = [&run_natively(&file), &expected].map(|text| {
            let is_sound =
                |line: &&str| MISCOMPILED_BY_QBE.iter().all(|seed| !line.contains(&format!(" seed {seed} ")));
            text.lines().filter(is_sound).collect::<Vec<_>>().join("\n")
        });
        assert_prints("native code", &file, &found, &expected);
    }
    std::fs::remove_file(file).unwrap();
}
