//! One program on disk, with what brute force says about it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::Value;

use crate::common::{self, Run};
use crate::generate::edge;
use crate::il::{BUFFER_BYTES, Input, Program, mask};
use crate::reference::{self, Site};

const MOST_ENUMERATED_BITS: u32 = 16;
const SAMPLES: usize = 200;

pub struct Case {
    pub program: Program,
    /// Every input, or samples if there are too many.
    pub inputs: Vec<Input>,
    runs: OnceCell<Vec<reference::Run>>,
    pub file: String,
}

/// A kind, and the text of the instruction.
pub type Fault = (String, String);

/// Files stay under `target/tmp` when their test fails.
pub fn write_file(name: &str, text: &str) -> String {
    let directory = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("differential");
    std::fs::create_dir_all(&directory).unwrap();
    std::fs::write(directory.join(name), text).unwrap();
    directory.join(name).display().to_string()
}

pub fn samples(program: &Program) -> Vec<Input> {
    let mut random = Rng::with_seed(program.seed);
    (0..SAMPLES).map(|_| program.widths.map(|width| edge(&mut random, width.max(1)) & mask(width))).collect()
}

impl Drop for Case {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            std::fs::remove_file(&self.file).unwrap();
        }
    }
}

impl Case {
    pub fn new(program: Program, purpose: &str) -> Case {
        let low = program.widths[0];
        let inputs: Vec<Input> = match program.input_bits() {
            bits @ ..=MOST_ENUMERATED_BITS => (0..1 << bits).map(|both| [both & mask(low), both >> low]).collect(),
            _ => samples(&program),
        };
        let runs = OnceCell::new();
        let file = write_file(&format!("{}-{purpose}.qbe", program.seed), &program.to_string());
        Case { program, inputs, runs, file }
    }

    /// The reference's run on each of the inputs.
    pub fn runs(&self) -> &[reference::Run] {
        self.runs.get_or_init(|| self.inputs.iter().map(|&input| reference::run(&self.program, input)).collect())
    }

    pub fn is_enumerated(&self) -> bool {
        self.program.input_bits() <= MOST_ENUMERATED_BITS
    }

    /// Half of the programs have their inputs' ranges declared; the others only mask them.
    pub fn declarations(&self) -> Vec<String> {
        let has_ranges = self.is_enumerated() && self.program.seed.count_ones().is_multiple_of(2);
        let ranges = (1..).zip(self.program.widths).map(|(position, width)| format!("{position}=0..{}", mask(width)));
        ranges.filter(|_| has_ranges).chain([format!("3=buf:{BUFFER_BYTES}")]).collect()
    }

    /// Runs qsym with the declarations and JSON output.
    pub fn qsym(&self, words: &[&str]) -> Run {
        let declarations = self.declarations();
        let mut all = [words, &["--format=json"]].concat();
        all.extend(declarations.iter().flat_map(|declaration| ["--arg", declaration]));
        let run = common::qsym(&all);
        assert!(matches!(run.status, Some(0 | 1 | 3)), "qsym {}\n{}", all.join(" "), run.stderr);
        run
    }

    /// The two inputs in a witness, which come first and in order.
    pub fn input(&self, record: &Value) -> Input {
        let mut values = record["inputs"].as_object().unwrap().values();
        self.program.widths.map(|width| common::bits(values.next().unwrap()) & mask(width))
    }

    pub fn labels(&self, run: &reference::Run) -> Vec<String> {
        let label = |&(function, block): &(usize, usize)| match function == self.program.entry() {
            true => format!("b{block}"),
            false => format!("{}@b{block}", self.program.function_name(function)),
        };
        run.route.blocks.iter().map(label).collect()
    }

    pub fn describe(&self, (kind, (function, block, position)): (&str, Site)) -> Fault {
        let block = &self.program.functions[function].blocks[block];
        let text = match block.instructions.get(position) {
            Some(instruction) => self.program.instruction_text(instruction),
            None => self.program.jump_text(&block.jump),
        };
        (kind.into(), text)
    }

    pub fn faults<'r>(&self, runs: impl IntoIterator<Item = &'r reference::Run>) -> BTreeSet<Fault> {
        let distinct: BTreeSet<_> = runs.into_iter().filter_map(reference::Run::fault).collect();
        distinct.into_iter().map(|fault| self.describe(fault)).collect()
    }
}

/// A fault of a JSON summary.
pub fn reported(fault: &Value) -> Fault {
    let text = std::fs::read_to_string(fault["location"]["file"].as_str().unwrap()).unwrap();
    let line = text.lines().nth(fault["location"]["line"].as_u64().unwrap() as usize - 1).unwrap();
    (fault["kind"].as_str().unwrap().into(), line.trim().into())
}

pub fn gaps(run: &Run) -> Vec<String> {
    run.summary()["gaps"].as_array().unwrap().iter().map(|gap| gap["reason"].as_str().unwrap().into()).collect()
}
