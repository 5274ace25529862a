//! Loops that walk along an input of undeclared size, which would grow for ever. A walk is cut at
//! `--length`, and a scan for a terminator must not pass one.

use super::component::{length_cut, park_beyond, pointee_mut, pointee_of};
use super::fresh::input_content;
use super::input::{Growth, Scanning};
use super::promise::{element_size, longest_walk};
use super::{End, Inputs};
use crate::machine::{Goal, Intent, Machine};
use crate::memory::ObjectId;
use crate::outcome::{Assumption, Bound, Ending, Fault, FaultKind, OrEnd};
use crate::term::Term;

const STRINGS: &str = "an input that a loop scans for a zero byte ends at that byte (else pass --arg NAME=buf:SIZE)";

/// The scan that a frame is in.
fn scan_at(machine: &Machine, depth: usize) -> Option<(usize, u32, usize)> {
    let frame = machine.state.frames.get(depth)?;
    let scans = &machine.image.code(frame.function).usage().scans;
    Some((depth, frame.serial, scans.iter().position(|scan| scan.positions.contains(&frame.pc))?))
}

fn current_scan(machine: &Machine, id: ObjectId) -> Option<Scanning> {
    pointee_of(machine, id).scanning.filter(|scanning| scan_at(machine, scanning.owner.0) == Some(scanning.owner))
}

/// Whether the current instruction reads the byte that ends a scan.
pub fn is_scanning(machine: &Machine) -> bool {
    let frame = machine.state.top();
    machine.image.code(frame.function).usage().scans.iter().any(|scan| scan.tests.contains(&frame.pc))
}

/// Notes a read of one byte, which may be the first of a scan.
pub fn begin_scan(machine: &mut Machine, id: ObjectId, start: i64) {
    // The second of two compared functions finds the objects grown, so would not be checked alike.
    let is_checked = machine.settings().goal != Goal::Endings && machine.checks(FaultKind::OutOfBounds);
    let is_checked = is_checked && pointee_of(machine, id).end == End::None;
    let frame = *machine.state.top();
    let Some(owner) = scan_at(machine, machine.state.frames.len() - 1).filter(|_| is_checked) else { return };
    if machine.image.code(frame.function).usage().scans[owner.2].tests.contains(&frame.pc)
        && current_scan(machine, id).is_none()
    {
        pointee_mut(machine, id).scanning = Some(Scanning { owner, start, is_string: false });
    }
}

/// Accounts for an access that lengthens the object.
pub fn note_growth(machine: &mut Machine, id: ObjectId, offset: i64, length: u64, intent: Intent) -> OrEnd<()> {
    let (site, frames) = (machine.state.top().site(), machine.state.frames.len());
    let earlier = pointee_of(machine, id).growths.iter().find(|growth| growth.site == site).copied();
    let mut scanned = 0;
    if let Some(mut scanning) = current_scan(machine, id).filter(|_| (length, intent) == (1, Intent::Read)) {
        scanning.is_string |= earlier.is_some_and(|earlier| earlier.offset + 1 == offset);
        if scanning.is_string {
            require_no_terminator(machine, id, scanning.start..offset)?;
            pointee_mut(machine, id).scanning = Some(scanning);
            scanned = offset.abs_diff(scanning.start) + 1;
        }
    }
    let decisions = machine.state.path.len();
    let Some(earlier) = earlier else {
        pointee_mut(machine, id).growths.push(Growth { site, offset, count: 1, decisions, frames });
        return Ok(());
    };
    let is_free = is_loop_counted(machine).map_or(frames > earlier.frames, |counted| !counted);
    let is_free = is_free && decisions != earlier.decisions;
    let count = earlier.count + u64::from(is_free);
    for growth in pointee_mut(machine, id).growths.iter_mut().filter(|growth| growth.site == site) {
        *growth = Growth { site, offset, count, decisions, frames };
    }
    // Several loops may take turns along a string or a buffer, as those of a parser do.
    if is_free && pointee_of(machine, id).end != End::None {
        let from = *pointee_mut(machine, id).walked_from.get_or_insert(offset - length as i64);
        scanned = offset.abs_diff(from) / element_size(machine, id) + 1;
    }
    cut_walk(machine, id, if is_free { count.max(scanned) } else { count })
}

fn require_no_terminator(machine: &mut Machine, id: ObjectId, offsets: std::ops::Range<i64>) -> OrEnd<()> {
    let terms = machine.terms;
    let name = machine.state.get::<Inputs>().input_at(id).expect("only inputs lack a size").0.name;
    let (before, now) = (input_content(machine, name), machine.object(id).content.clone());
    machine.note(Assumption::Environment(STRINGS));
    // Earlier bytes were checked on the way here, unless one step passed over very many.
    for offset in offsets.start.max(offsets.end - 8)..offsets.end {
        let is_zero = |content: &crate::memory::Content| {
            content.load(terms, offset as u64, 1).map_or(Term::FALSE, |byte| terms.equals(byte.term(terms, 8), 0))
        };
        machine.require(terms.not(terms.and(is_zero(&before), is_zero(&now))), |machine| {
            let message = format!("read at offset {} of a string whose terminator is at {offset}", offsets.end);
            Fault::about(machine.fault(FaultKind::OutOfBounds, message), id)
        })?;
    }
    Ok(())
}

/// Whether the innermost loop has a bound that no input decides; `None` outside loops.
pub fn is_loop_counted(machine: &Machine) -> Option<bool> {
    machine.state.frames.iter().rev().take(8).find_map(|frame| {
        let code = machine.image.code(frame.function);
        let guards = &code.blocks[code.block_at(frame.pc).in_loop?.0 as usize].guards;
        let is_concrete = |slot: &u32| machine.state.registers[(frame.base + slot) as usize].is_known();
        Some(guards.iter().any(|guard| guard.iter().all(is_concrete)))
    })
}

fn cut_walk(machine: &mut Machine, id: ObjectId, count: u64) -> OrEnd<()> {
    let limit = longest_walk(machine, id);
    // One more than the limit, for a terminator.
    if count <= limit + 1 {
        return Ok(());
    }
    machine.note(length_cut(machine, limit, element_size(machine, id)));
    park_beyond(machine, Term::FALSE, Bound::Length);
    Err(Box::new(Ending::Excluded))
}
