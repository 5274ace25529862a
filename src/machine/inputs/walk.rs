//! Loops that walk along an input of undeclared size, which would grow for ever. A walk is cut at
//! `--length`, and a scan for a terminator must not pass one.

use super::input::{Bound, Growth, Scanning};
use crate::machine::state::Probe;
use crate::machine::{Assumption, Ending, Fault, FaultKind, Goal, Intent, Machine, OrEnd};
use crate::memory::ObjectId;
use crate::program::Operation;
use crate::term::Term;

/// How far a probe goes, which is past the end of most fixed buffers.
const LONGEST_PROBE: u64 = 1100;
const STRINGS: &str = "an input that a loop scans for a zero byte ends at that byte (else pass --arg NAME=buf:SIZE)";

impl Machine<'_> {
    /// The scan that a frame is in.
    fn scan_at(&self, depth: usize) -> Option<(usize, u32, usize)> {
        let frame = self.state.frames.get(depth)?;
        let scans = &self.image.code(frame.function).usage().scans;
        Some((depth, frame.serial, scans.iter().position(|scan| scan.positions.contains(&frame.pc))?))
    }

    fn current_scan(&self, id: ObjectId) -> Option<Scanning> {
        self.pointee(id).scanning.filter(|scanning| self.scan_at(scanning.owner.0) == Some(scanning.owner))
    }

    /// Notes a read of one byte, which may be the first of a scan.
    pub(super) fn begin_scan(&mut self, id: ObjectId, start: i64) {
        // The second of two compared functions finds the objects grown, so would not be checked alike.
        let is_checked = !matches!(self.settings().goal, Goal::Difference(_)) && self.checks(FaultKind::OutOfBounds);
        let is_checked = is_checked && self.pointee(id).bound == Bound::None;
        let frame = *self.state.top();
        let Some(owner) = self.scan_at(self.state.frames.len() - 1).filter(|_| is_checked) else { return };
        if self.image.code(frame.function).usage().scans[owner.2].tests.contains(&frame.pc)
            && self.current_scan(id).is_none()
        {
            self.pointee_mut(id).scanning = Some(Scanning { owner, start, is_string: false });
        }
    }

    /// Accounts for an access that lengthens the object.
    pub(super) fn note_growth(&mut self, id: ObjectId, offset: i64, length: u64, intent: Intent) -> OrEnd<()> {
        let (site, frames) = (self.state.top().site(), self.state.frames.len());
        let earlier = self.pointee(id).growths.iter().find(|growth| growth.site == site).copied();
        let mut scanned = 0;
        if let Some(mut scanning) = self.current_scan(id).filter(|_| (length, intent) == (1, Intent::Read)) {
            scanning.is_string |= earlier.is_some_and(|earlier| earlier.offset + 1 == offset);
            if scanning.is_string {
                self.require_no_terminator(id, scanning.start..offset)?;
                self.pointee_mut(id).scanning = Some(scanning);
                scanned = offset.abs_diff(scanning.start) + 1;
            }
        }
        let decisions = self.state.path.len();
        let Some(earlier) = earlier else {
            if self.pointee(id).growths.is_empty() && !self.state.probe.is_active {
                self.state.probe = Probe::default();
            }
            self.pointee_mut(id).growths.push(Growth { site, offset, count: 1, decisions, frames });
            return Ok(());
        };
        let is_free = self.is_loop_counted().map_or(frames > earlier.frames, |counted| !counted);
        let is_free = is_free && decisions != earlier.decisions;
        let count = earlier.count + u64::from(is_free);
        for growth in self.pointee_mut(id).growths.iter_mut().filter(|growth| growth.site == site) {
            *growth = Growth { site, offset, count, decisions, frames };
        }
        // Several loops may take turns along a string or a buffer, as those of a parser do.
        if is_free && self.pointee(id).bound != Bound::None {
            let from = *self.pointee_mut(id).walked_from.get_or_insert(offset - length as i64);
            scanned = offset.abs_diff(from) / self.element_size(id) + 1;
        }
        self.cut_walk(if is_free { count.max(scanned) } else { count }, self.longest_walk(id))
    }

    fn require_no_terminator(&mut self, id: ObjectId, offsets: std::ops::Range<i64>) -> OrEnd<()> {
        let terms = self.terms;
        let name = self.state.world.input_at(id).expect("only inputs lack a size").0.name;
        let (before, now) = (self.input_content(name), self.object(id).content.clone());
        self.note(Assumption::Environment(STRINGS));
        // Earlier bytes were checked on the way here, unless one step passed over very many.
        for offset in offsets.start.max(offsets.end - 8)..offsets.end {
            let is_zero = |content: &crate::memory::Content| {
                content.load(terms, offset as u64, 1).map_or(Term::FALSE, |byte| terms.equals(byte.term(terms, 8), 0))
            };
            self.require(terms.not(terms.and(is_zero(&before), is_zero(&now))), |machine| {
                let message = format!("read at offset {} of a string whose terminator is at {offset}", offsets.end);
                Fault::about(machine.fault(FaultKind::OutOfBounds, message), id)
            })?;
        }
        Ok(())
    }

    /// Whether the innermost loop has a bound that no input decides; `None` outside loops.
    pub(super) fn is_loop_counted(&self) -> Option<bool> {
        self.state.frames.iter().rev().take(8).find_map(|frame| {
            let code = self.image.code(frame.function);
            let guards = &code.blocks[code.block_at(frame.pc).in_loop?.0 as usize].guards;
            let is_concrete = |slot: &u32| self.state.registers[(frame.base + slot) as usize].is_known();
            Some(guards.iter().any(|guard| guard.iter().all(is_concrete)))
        })
    }

    /// A loop that stores may be filling a buffer, so a path that has always gone one way goes on.
    fn cut_walk(&mut self, count: u64, limit: u64) -> OrEnd<()> {
        // One more than the limit, for a terminator.
        if count <= limit + 1 {
            return Ok(());
        }
        let longest = self.settings().inputs.max_length;
        self.note(Assumption::Length(longest));
        let (frame, probe) = (self.state.top(), self.state.probe);
        let code = self.image.code(frame.function);
        let stores = code.block_at(frame.pc).in_loop.is_some_and(|header| {
            let header = &code.blocks[header.0 as usize];
            let body = &code.details[header.start as usize..header.loop_end as usize];
            body.iter().any(|detail| matches!(detail.operation, Operation::Store { .. }))
        });
        let starts = self.settings().inputs.probes && limit == longest && stores && probe.sides_taken != [true; 2];
        self.state.probe.is_active |= starts;
        match self.state.probe.is_active && count <= LONGEST_PROBE {
            true => Ok(()),
            false => Err(Box::new(Ending::Excluded)),
        }
    }
}
