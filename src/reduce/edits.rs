//! The ways to make IL smaller. An edit need not keep what the program does, or even leave it valid.

use std::ops::Range;
use std::rc::Rc;

use super::draft::{Definition, Draft, Line, Word, is_number, is_temporary};
use super::mend::mend;

/// Each lists the edits of one kind, and those that remove the most come first.
pub const FAMILIES: [fn(&Draft) -> Vec<Edit>; 8] = [
    |draft| runs(draft.definitions.len()).map(Edit::RemoveDefinitions).collect(),
    |draft| within(draft, shorter_jumps),
    |draft| within(draft, |own| runs(instructions(own).count()).map(Change::RemoveLines).collect()),
    |draft| {
        within(draft, |own| (1..own.blocks.len()).flat_map(|at| [Change::Absorb(at), Change::Bypass(at)]).collect())
    },
    |draft| within(draft, replacements),
    |draft| within(draft, results),
    |draft| within(draft, shorter_lines),
    |draft| within(draft, plainer_operands),
];

/// So many earlier values are tried as the result of a function.
const MOST_RESULTS: usize = 32;

pub enum Edit {
    RemoveDefinitions(Range<usize>),
    Within(usize, Change),
}

/// Blocks and lines are counted from the start of their function. The heading comes after the last line.
pub enum Change {
    SetJump(usize, Line),
    /// These count instructions only.
    RemoveLines(Range<usize>),
    /// Joins a block to its only predecessor.
    Absorb(usize),
    /// Sends the jumps to a block where it jumps itself.
    Bypass(usize),
    /// Removes all assignments of a temporary, and uses a value in its place.
    Replace(Word, Word),
    /// Removes them, and passes it as a parameter of this type.
    Pass(Word, Word),
    /// Makes a block return a temporary of this type.
    Return(usize, Word, Word),
    /// Puts words in the place of some of a line's.
    Splice(usize, Range<usize>, Vec<Word>),
}

/// Halves, then quarters and so on down to single items. Later ones come first, since less depends on them.
fn runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths =
        std::iter::successors(Some(count.div_ceil(2).max(1)), |&length| (length > 1).then(|| length.div_ceil(2)));
    lengths.flat_map(move |length| (1..=count).rev().step_by(length).map(move |end| end.saturating_sub(length)..end))
}

fn within(draft: &Draft, changes: fn(&Definition) -> Vec<Change>) -> Vec<Edit> {
    let of = |(at, own): (usize, &Rc<Definition>)| changes(own).into_iter().map(move |change| Edit::Within(at, change));
    draft.definitions.iter().enumerate().flat_map(of).collect()
}

fn instructions(function: &Definition) -> impl Iterator<Item = &Line> {
    function.blocks.iter().flat_map(|block| &block.lines)
}

/// Where the heading has the type of the result.
fn result_type(function: &Definition) -> Range<usize> {
    let start = function.heading.position("function").map_or(0, |at| at + 1);
    start..start + usize::from(!function.heading.word(start).starts_with('$'))
}

fn shorter_jumps(function: &Definition) -> Vec<Change> {
    let mut changes = Vec::new();
    for (at, block) in function.blocks.iter().enumerate() {
        let targets = Vec::from_iter(block.jump.labels());
        if targets.len() == 2 {
            changes.extend(targets.iter().map(|target| Change::SetJump(at, Line::of(&["jmp", target]))));
        }
        if !targets.is_empty() {
            let leave = if result_type(function).is_empty() { &["ret"][..] } else { &["ret", "0"] };
            changes.push(Change::SetJump(at, Line::of(leave)));
        }
    }
    changes
}

fn replacements(function: &Definition) -> Vec<Change> {
    let mut changes = Vec::new();
    for line in instructions(function) {
        let Some(result) = line.result() else { continue };
        let class = &line.0[2];
        let operands =
            line.operands().iter().filter(|word| is_temporary(word) || is_number(word) || word.starts_with('$'));
        let parameters = function.parameters().filter(|(_, own)| *own == class).map(|(name, _)| name).take(2);
        let values = operands.chain(parameters).filter(|value| *value != result).cloned().chain(["1".into()]);
        changes.extend(values.map(|value| Change::Replace(result.clone(), value)));
        changes.push(Change::Pass(result.clone(), class.clone()));
    }
    changes
}

fn results(function: &Definition) -> Vec<Change> {
    let values = Vec::from_iter(instructions(function).filter_map(|line| Some((line.result()?, &line.0[2]))));
    let returning = function.blocks.iter().enumerate().filter(|(_, block)| block.jump.word(0) == "ret");
    let for_block = |(at, _)| {
        values
            .iter()
            .rev()
            .take(MOST_RESULTS)
            .map(move |&(name, class)| Change::Return(at, name.clone(), class.clone()))
    };
    returning.flat_map(for_block).collect()
}

/// Drops linkage, and parameters, arguments, fields or items of data.
fn shorter_lines(definition: &Definition) -> Vec<Change> {
    let mut changes = Vec::new();
    for (at, line) in definition.lines().chain([&definition.heading]).enumerate() {
        let mut remove = |words: Range<usize>| changes.push(Change::Splice(at, words, Vec::new()));
        if let Some(keyword) = line.position("function").or(line.position("data")) {
            remove(0..keyword);
            remove(0..keyword.min(1));
        }
        if line.word(3) == "call" {
            remove(0..3);
        }
        let Some(open) = line.position("(").or(line.position("{")) else { continue };
        let commas = (open..line.0.len()).filter(|&word| line.word(word) == ",");
        let borders = Vec::from_iter([open].into_iter().chain(commas).chain([line.0.len() - 1]));
        for items in runs(borders.len() - 1) {
            let (start, end) = (borders[items.start], borders[items.end]);
            remove(if start == open { start + 1..end + usize::from(line.word(end) == ",") } else { start..end });
        }
    }
    changes
}

fn plainer_operands(function: &Definition) -> Vec<Change> {
    let mut changes = Vec::new();
    // A slot that is too small would only add a fault.
    for (at, line) in function.lines().enumerate().filter(|(_, line)| !line.word(3).starts_with("alloc")) {
        for (position, word) in (line.first_operand()..).zip(line.operands()) {
            if is_temporary(word) || is_number(word) && !matches!(&**word, "0" | "1") {
                changes.extend(["0", "1"].map(|plain| Change::Splice(at, position..position + 1, vec![plain.into()])));
            }
        }
    }
    changes
}

impl Edit {
    pub fn apply(&self, draft: &Draft) -> Draft {
        let mut draft = draft.clone();
        match self {
            Edit::RemoveDefinitions(run) => drop(draft.definitions.drain(run.clone())),
            Edit::Within(at, change) => {
                let definition = Rc::make_mut(&mut draft.definitions[*at]);
                change.apply(definition);
                mend(definition);
            }
        }
        draft
    }
}

fn keep_instructions(function: &mut Definition, mut keeps: impl FnMut(&Line) -> bool) {
    function.blocks.iter_mut().for_each(|block| block.lines.retain(&mut keeps));
}

fn rename<'a>(lines: impl Iterator<Item = &'a mut Line>, old: &Word, new: &Word) {
    lines.flat_map(Line::operands_mut).filter(|word| *word == old).for_each(|word| *word = new.clone());
}

fn phis(function: &mut Definition) -> impl Iterator<Item = &mut Line> {
    function.lines_mut().filter(|line| line.is_phi())
}

impl Change {
    fn apply(&self, function: &mut Definition) {
        match self {
            Change::SetJump(at, jump) => function.blocks[*at].jump = jump.clone(),
            Change::RemoveLines(run) => {
                let mut numbers = 0..;
                keep_instructions(function, |_| numbers.next().is_some_and(|number| !run.contains(&number)));
            }
            Change::Absorb(at) => {
                let block = function.blocks[*at].clone();
                if let [source] = sources_of(function, &block.label)[..]
                    && function.blocks[source].jump.word(0) == "jmp"
                {
                    let into = &mut function.blocks[source];
                    into.lines.extend(block.lines);
                    into.jump = block.jump;
                    let label = into.label.clone();
                    rename(phis(function), &block.label, &label);
                }
            }
            Change::Bypass(at) => {
                let block = function.blocks[*at].clone();
                if let (Some(&source), "jmp") = (sources_of(function, &block.label).first(), block.jump.word(0)) {
                    let label = function.blocks[source].label.clone();
                    rename(function.blocks.iter_mut().map(|own| &mut own.jump), &block.label, &block.jump.0[1]);
                    rename(phis(function), &block.label, &label);
                }
            }
            Change::Replace(name, value) => {
                keep_instructions(function, |line| line.result() != Some(name));
                rename(function.lines_mut(), name, value);
            }
            Change::Pass(name, class) => {
                keep_instructions(function, |line| line.result() != Some(name));
                let heading = &mut function.heading;
                let (end, mut words) = (heading.0.len() - 1, vec![class.clone(), name.clone()]);
                words.splice(0..0, (heading.word(end - 1) != "(").then(|| ",".into()));
                heading.0.splice(end..end, words);
            }
            Change::Return(at, name, class) => {
                function.blocks[*at].jump = Line::of(&["ret", name]);
                function.heading.0.splice(result_type(function), [class.clone()]);
                // A value that was shown by a call or a store no longer needs it.
                let shows_it = |line: &Line| line.result().is_none() && line.operands().contains(name);
                keep_instructions(function, |line| !shows_it(line));
                remove_unused(function);
            }
            Change::Splice(at, words, new) => {
                let mut heading = std::mem::take(&mut function.heading);
                let line = function.lines_mut().nth(*at).unwrap_or(&mut heading);
                line.0.splice(words.clone(), new.iter().cloned());
                function.heading = heading;
            }
        }
    }
}

fn sources_of(function: &Definition, label: &Word) -> Vec<usize> {
    (0..function.blocks.len()).filter(|&at| function.blocks[at].jump.labels().any(|own| own == label)).collect()
}

fn remove_unused(function: &mut Definition) {
    let used = rustc_hash::FxHashSet::from_iter(function.lines().flat_map(Line::operands).cloned());
    keep_instructions(function, |line| line.result().is_none_or(|result| used.contains(result)));
}
