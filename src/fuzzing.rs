//! What the fuzz targets in `tests/fuzz` call. Each reads bytes as a command would, then uses what it read.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use crate::analysis::{self, Options};
use crate::frontend::Translation;
use crate::outcome::FaultKind;
use crate::output::text::{self, Style};
use crate::output::{json_line, sarif};
use crate::program::Program;
use crate::record::{Combination, Report};
use crate::source::Sources;
use crate::{load, saved};

const MOST_FUNCTIONS: usize = 2;

const PARAMETERS: &str = "
function w $f(w %a, l %b, l %p, s %x, d %y, ub %c) {
@start
	%at =l add %p, %b
	%byte =w loadub %at
	%sum =w add %a, %byte
	jnz %sum, @yes, @no
@yes
	ret 1
@no
	ret %c
}";

const FORMATTERS: &str = "
data $text = { b \"-12 0x1f 3.5e2 word\", b 0 }
function w $print(ub %n) {
@start
	%buffer =l alloc8 64
	%r =w call $snprintf(l %buffer, l 64, l $format, ..., w %n, l $text, d d_0.1, w -3, l %buffer, d d_-1e300)
	ret %r
}
function w $scan() {
@start
	%a =l alloc8 64
	%b =l alloc8 8
	%r =w call $sscanf(l $text, l $format, ..., l %a, l %b, l %a, l %b)
	ret %r
}";

/// Parses and links, then explores the first functions a little.
pub fn il(bytes: &[u8]) {
    if let Some(program) = link(bytes) {
        explore(&program, &Options::default());
    }
}

/// Translates LLVM's text, and goes on as for IL.
pub fn llvm(bytes: &[u8]) {
    let Ok(Translation { il, description }) = Translation::from_llvm("fuzz.ll", bytes, "", &[]) else { return };
    let mut sources = Sources::default();
    let file = sources.add("fuzz.ll (IL)".into(), il).expect("it is small");
    sources.describe(file, Arc::new(description));
    if let Ok(program) = load::link(sources, &[vec![file]]) {
        explore(&program, &Options::default());
    }
}

/// Each line is an `--arg`.
pub fn arguments(text: &str) {
    let args = text.lines().map(String::from).collect();
    explore(&link(PARAMETERS.as_bytes()).expect("valid IL"), &Options { args, ..Options::default() });
}

/// Gives the format to `snprintf` and to `sscanf`.
pub fn format(bytes: &[u8]) {
    let items: String = bytes.iter().map(|byte| format!("{byte} ")).collect();
    let text = format!("data $format = {{ b {items} 0 }}{FORMATTERS}");
    explore(&link(text.as_bytes()).expect("valid IL"), &Options::default());
}

/// Replays what it reads.
pub fn ktest(bytes: &[u8]) {
    saved::read_ktest(bytes).into_iter().for_each(replay);
}

/// Reads the text as `replay` does, and each of its lines as a shard for `combine`.
pub fn json(bytes: &[u8]) {
    saved::read_json(bytes).into_iter().flatten().take(1).for_each(replay);
    let mut combination = Combination::default();
    for report in bytes.split(|&byte| byte == b'\n').flat_map(saved::read_report) {
        combination.add("shard", report);
    }
    show(&Sources::default(), &combination.finish().1);
}

fn replay(test: saved::SavedTest) {
    let options = Options { args: test.declarations, inputs: Some(test.inputs), ..Options::default() };
    explore(&link(PARAMETERS.as_bytes()).expect("valid IL"), &options);
}

fn link(bytes: &[u8]) -> Option<Arc<Program>> {
    let mut sources = Sources::default();
    let file = sources.add("fuzz.qbe".into(), bytes.into()).ok()?;
    load::link(sources, &[vec![file]]).ok()
}

fn explore(program: &Arc<Program>, options: &Options) {
    let options = Options {
        jobs: Some(1),
        max_paths: Some(8),
        max_steps: Some(2_000),
        max_branches: Some(16),
        max_time: Some(Duration::from_millis(300)),
        deny: vec![FaultKind::Halt],
        ..options.clone()
    };
    for (entry, _) in program.own_functions(0).take(MOST_FUNCTIONS) {
        if let Ok(report) = analysis::check(program, entry, &options, &mut ()) {
            show(&program.sources, &report);
        }
    }
}

fn show(sources: &Sources, report: &Report) {
    let faults: Vec<_> = report.faults.iter().map(|fault| text::fault(sources, fault, None, Style(false))).collect();
    black_box((faults, text::closing(report, Style(false)), sarif(report), json_line("summary", report)));
}
