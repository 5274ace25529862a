//! Runs every `console` block of README.md and docs/*.md, and compares what it prints.
//!
//! A line that starts with `$ ` is a command for `sh`, which a final backslash continues. The lines
//! after it are its standard output and error together, where a line `...` stands for any lines and
//! `[..]` for any text within one. `echo $?` gives the status of the command before. The commands
//! of a page share a scratch directory with a copy of `examples/` and `include/`.
//!
//! A block that needs a tool which is absent is skipped, with a notice.
//! `UPDATE_DOCS=1` rewrites what differs.

mod common;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const OPTIONAL_TOOLS: [&str; 13] =
    ["cproc", "qbe", "harec", "klee", "ktest-tool", "lcov", "genhtml", "dot", "z3", "cvc5", "jq", "valgrind", "clang"];

struct Example {
    command: String,
    /// The lines of the page that show its output.
    output: Range<usize>,
}

fn blocks(lines: &[String]) -> Vec<Vec<Example>> {
    let (mut blocks, mut is_inside) = (Vec::<Vec<Example>>::new(), false);
    for (number, line) in lines.iter().enumerate() {
        if line.starts_with("```") {
            is_inside = line == "```console";
            blocks.extend(is_inside.then(Vec::new));
        } else if is_inside {
            let (block, next) = (blocks.last_mut().unwrap(), number + 1);
            match (line.strip_prefix("$ "), block.last_mut()) {
                (Some(command), _) => block.push(Example { command: command.into(), output: next..next }),
                (None, Some(last)) if last.command.ends_with('\\') => {
                    *last = Example { command: format!("{}\n{line}", last.command), output: next..next };
                }
                (None, Some(last)) => last.output.end = next,
                (None, None) => panic!("line {next}: a console block starts with a command"),
            }
        }
    }
    blocks
}

fn absent_tool(command: &str) -> Option<&'static str> {
    command.split(['|', '&', ';']).find_map(|part| {
        let words: Vec<&str> = part.split_whitespace().collect();
        let compiles = words.first() == Some(&"qsym") && words.iter().any(|word| word.ends_with(".c"));
        let is_hare = words.first() == Some(&"qsym") && words.iter().any(|word| word.ends_with(".ha"));
        let needed = if is_hare {
            "harec"
        } else if compiles {
            "clang"
        } else {
            words.first()?
        };
        OPTIONAL_TOOLS.into_iter().find(|&tool| tool == needed && !common::is_installed(tool))
    })
}

fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once("[..]") else {
        return pattern.trim_end() == line.trim_end();
    };
    line.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|rest| line_matches(pattern, rest))
    })
}

fn lines_match(patterns: &[String], lines: &[String]) -> bool {
    match patterns.split_first() {
        None => lines.is_empty(),
        Some((first, rest)) if first.trim() == "..." => (0..=lines.len()).any(|at| lines_match(rest, &lines[at..])),
        Some((first, rest)) => {
            lines.first().is_some_and(|line| line_matches(first, line)) && lines_match(rest, &lines[1..])
        }
    }
}

/// Gives the lines that the command prints, and replaces `status` with its own.
fn run(command: &str, directory: &Path, status: &mut i32) -> Vec<String> {
    let qsym = Path::new(env!("CARGO_BIN_EXE_qsym")).parent().unwrap().to_owned();
    let path = env::join_paths([qsym].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("exec 2>&1; (exit {status}); {command}"));
    let output = shell
        .current_dir(directory)
        .env("PATH", path)
        .env("QSYM_CC", "clang")
        .env("QSYM_CACHE", "off")
        .stdin(Stdio::null())
        .output()
        .unwrap();
    *status = output.status.code().unwrap_or(128);
    String::from_utf8_lossy(&output.stdout).lines().map(|line| line.trim_end().to_owned()).collect()
}

/// The number of commands that were run, and a complaint for each that printed something else.
fn check_page(page: &Path) -> (usize, Vec<String>) {
    let mut lines: Vec<String> = fs::read_to_string(page).unwrap().lines().map(str::to_owned).collect();
    let scratch = tempfile::tempdir().unwrap();
    for folder in ["examples", "include"].map(|name| Path::new(ROOT).join(name)).iter().filter(|path| path.exists()) {
        assert!(Command::new("cp").arg("-R").arg(folder).arg(scratch.path()).status().unwrap().success());
    }
    let (mut count, mut status, mut wrong) = (0, 0, Vec::new());
    for block in blocks(&lines) {
        if let Some(tool) = block.iter().find_map(|example| absent_tool(&example.command)) {
            let name = page.strip_prefix(ROOT).unwrap_or(page).display();
            common::skipped(&format!("the commands at {name}:{}", block[0].output.start), tool);
            continue;
        }
        for example in block {
            let printed = run(&example.command, scratch.path(), &mut status);
            count += 1;
            if !lines_match(&lines[example.output.clone()], &printed) {
                wrong.push((example, printed));
            }
        }
    }
    if env::var_os("UPDATE_DOCS").is_some() && !wrong.is_empty() {
        for (example, printed) in wrong.drain(..).rev() {
            lines.splice(example.output, printed);
        }
        fs::write(page, lines.join("\n") + "\n").unwrap();
    }
    let complain = |(Example { command, output }, printed): (Example, Vec<String>)| {
        format!("{}:{}: `{command}` printed\n{}", page.display(), output.start, printed.join("\n"))
    };
    (count, wrong.into_iter().map(complain).collect())
}

#[test]
fn commands_print_what_the_docs_show() {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<PathBuf> = docs.chain([Path::new(ROOT).join("README.md")]).collect();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md") && page.exists());
    let complaints: Vec<String> = pages.iter().flat_map(|page| check_page(page).1).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
}

#[test]
fn a_page_that_is_out_of_date_is_caught() {
    let page = tempfile::NamedTempFile::new().unwrap();
    let text = "```console\n$ seq 4; \\\n  false\n1\n...\n4\n$ echo $? of 2\n1 [..] 2\n$ echo new\nold\n```\n";
    fs::write(&page, text).unwrap();
    let (count, complaints) = check_page(page.path());
    assert_eq!(count, 3);
    match env::var_os("UPDATE_DOCS") {
        Some(_) => assert_eq!(fs::read_to_string(&page).unwrap(), text.replace("old", "new")),
        None => assert!(matches!(&complaints[..], [only] if only.ends_with(":9: `echo new` printed\nnew"))),
    }
}
