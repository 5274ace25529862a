//! What differs between kinds of entry: where a search starts, and what its verdict rests on.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::inputs::{CommandLine, InputRules, LENGTHS, MOST_SHORTER_BY, Scope, Shape, Sizes, Surroundings};
use crate::ir::{BlockId, Jump};
use crate::lang::hare;
use crate::machine::{Goal, Image, Log, Settings};
use crate::memory::Site;
use crate::outcome::{Assumption, Bound, Footprints, Gap, Reason};
use crate::program::successors;
use crate::{harness, record, sequence};

/// The scope that the verdict covers. It is the default unless the entry is a fuzzer's, or meets what other calls leave.
pub fn full_scope(image: &Image) -> Scope {
    let rules = image.settings.room::<InputRules>();
    let entry = image.settings.entry;
    let Some(harness) = rules.harness.as_ref().filter(|_| image.settings.goal == Goal::Faults) else {
        return Scope::default();
    };
    let has_sequence = sequence::takes_objects(&image.settings, harness) || !rules.earlier_calls(entry).is_empty();
    let has_sizes = harness.is_fuzzer_entry(entry) && rules.bindings.is_empty();
    Scope {
        calls: has_sequence.then_some(rules.max_calls),
        sizes: has_sizes.then_some(Sizes::UpTo(rules.max_size)),
        ..Scope::default()
    }
}

/// Whether a search with made-up objects, or with an input of unknown size, could tell anything.
pub fn may_generalize(image: &Image, scope: Scope) -> bool {
    scope != Scope::default()
        && (has_made_up_objects(image)
            || image.settings.room::<InputRules>().earlier_calls(image.settings.entry).is_empty())
}

fn has_made_up_objects(image: &Image) -> bool {
    let harness = image.settings.room::<InputRules>().harness.as_ref();
    harness.is_some_and(|harness| sequence::takes_objects(&image.settings, harness))
}

/// What the verdict rests on if the entry could have met other globals than those that it was run with.
pub fn initial_globals(image: &Image) -> Option<Assumption> {
    let (rules, entry) = (image.settings.room::<InputRules>(), image.settings.entry);
    let is_assumed = rules.surroundings.is_none()
        && (rules.runs_once || rules.harness.is_none())
        && !image.program.variables_of(entry).is_empty()
        && !harness::is_whole_run(&image.program, entry);
    is_assumed.then_some(Assumption::INITIAL_GLOBALS)
}

/// Where searches past the verdict's bounds start, if no parked path leads there.
pub fn starts_beyond(image: &Image, scope: Scope) -> Vec<Scope> {
    let rules = image.settings.room::<InputRules>();
    let longer = LENGTHS.into_iter().filter(|_| scope.sizes.is_some() && rules.may_raise(Bound::Length));
    let longer = longer.map(|length| Scope { length, sizes: Some(Sizes::Exactly(length)), ..scope });
    // A declared string has spare bytes after an early terminator, which a loop may stray into unseen.
    let shapes = || rules.bindings.iter().map(|binding| &binding.shape);
    let has_strings = matches!(rules.command_line, Some(CommandLine::Symbolic { .. }))
        || shapes().any(|shape| matches!(shape, Shape::String(_)));
    // A declared number may be a string's size, and would overrun a shorter one. A slice has its size with it.
    let has_sizes = shapes().any(|shape| matches!(shape, Shape::Value(_) | Shape::Range(..)));
    let may_shorten = has_strings && !has_sizes && !hare::is_written_in_hare(&image.program, image.settings.entry);
    let shorter = (1..=MOST_SHORTER_BY).filter(|_| may_shorten).map(|shorter_by| Scope {
        shorter_by,
        calls: scope.calls.map(|calls| calls.min(1)),
        ..scope
    });
    shorter.chain(longer).collect()
}

/// What exploring has found with made-up objects, or with a fuzzer's input of unknown size.
pub struct General {
    pub log: Log,
    pub paths: u64,
    pub faults: Vec<record::Fault>,

    /// Whether its work sufficed for all paths.
    pub is_whole: bool,
}

impl General {
    /// Whether no input of any size, and no object at all, can give a fault that it has not found.
    pub fn settles(&self, image: &Image, scope: Scope) -> bool {
        let is_inexact = |assumption: &Assumption| match scope.calls {
            Some(_) => matches!(assumption, Assumption::MadeUp(_)),
            None => assumption.bound().is_some(),
        };
        let has_fixed_globals = image.settings.room::<InputRules>().earlier_calls(image.settings.entry).is_empty();
        self.is_whole
            && has_fixed_globals
            && self.log.gaps.is_empty()
            && !self.log.assumptions.iter().any(is_inexact)
            && (scope.calls.is_none() || self.faults.is_empty())
    }

    /// Gaps for the code that only it has reached, where the sequences have passed the marks in `covered`.
    pub fn gaps(&self, image: &Image, covered: &FixedBitSet) -> Vec<Gap> {
        self.log.gaps.iter().filter(|gap| is_untested(image, gap, covered)).cloned().collect()
    }
}

pub fn entry_site(image: &Image) -> Site {
    Site { function: image.settings.entry, pc: 0 }
}

/// Whether it is a precondition of code that no sequence has run.
fn is_untested(image: &Image, gap: &Gap, covered: &FixedBitSet) -> bool {
    let function = image.program.function(gap.site.function);
    let block = image.detail(gap.site).block;
    let marks =
        covered.ones().map(|mark| mark as u32).filter(|&mark| image.program.owner_of(mark) == gap.site.function);
    let is_failure = matches!(function.ir.blocks[block.0 as usize].jump, Jump::Halt);
    // A compiler's own check fails in a block of its own, so the block that makes the check counts.
    let has_run = |passed: BlockId| {
        passed == block || is_failure && successors(&function.ir.blocks[passed.0 as usize]).contains(&block)
    };
    matches!(gap.reason, Reason::Precondition(kind, _) if !kind.is_refusal())
        && !marks.filter_map(|mark| function.mark_target(mark)).any(has_run)
}

/// The settings for comparing two functions again on pointer parameters that overlap, if that could matter.
///
/// Until a function uses a byte that it has written through another pointer, it does as it would if the two were
/// apart. So the footprints of the run with separate objects show at which distances an overlap can matter.
pub fn with_overlaps(image: &Image, footprints: &Footprints) -> Option<Settings> {
    let rules = image.settings.room::<InputRules>();
    let surroundings = rules.surroundings.as_deref().filter(|surroundings| surroundings.footprints.is_empty())?;
    let meets_another = footprints.len() > 1 && footprints.values().any(|footprint| footprint.is_written);
    let meets_global = !footprints.is_empty() && surroundings.variables.iter().any(|&id| image.program.is_exported(id));
    let surroundings = Some(Arc::new(Surroundings { footprints: footprints.clone(), ..surroundings.clone() }));
    (meets_another || meets_global)
        .then(|| image.settings.clone().with_room(InputRules { surroundings, ..rules.clone() }))
}
