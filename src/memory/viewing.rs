//! How a memory opens [`Windows`] on its objects.

use std::sync::atomic::{AtomicBool, Ordering};

use super::windows::{Window, Windows};
use super::{CHUNK, Memory, Object, ObjectId, Value};
use crate::term::{Term, Terms};

/// A row takes about three times its object's size, whether or not the bytes are written.
const LARGEST_ROW: u64 = 1 << 25;
/// So many chunks can be gathered in the time that an access takes without a window.
const CREDIT_PER_MISS: u64 = 16;

/// The windows that a memory has been lent. A copy has none.
#[derive(Default)]
pub(super) struct Lent {
    windows: Option<Box<Windows>>,
    /// Whether the memory has been copied, so that a write through a window would reach the copy too.
    was_copied: AtomicBool,
}

impl Clone for Lent {
    fn clone(&self) -> Lent {
        if self.windows.is_some() {
            self.was_copied.store(true, Ordering::Relaxed);
        }
        Lent::default()
    }
}

impl Lent {
    #[inline(always)]
    pub fn close(&mut self, id: ObjectId) {
        if let Some(windows) = &mut self.windows {
            windows.close(id);
        }
    }
}

impl Object {
    /// Its size, if a window may show its bytes.
    #[inline]
    fn shown_size(&self) -> Option<u64> {
        let is_usable = self.released.is_none() && self.base.is_multiple_of(8) && self.base < 1 << 62;
        self.size.and_then(Term::value).filter(|&size| is_usable && size <= LARGEST_ROW)
    }
}

impl Memory {
    /// The table of its windows, which `spare` gives if it has none yet. They hold until the memory is next copied.
    #[inline]
    pub fn windows(&mut self, spare: impl FnOnce() -> Box<Windows>) -> *const Window {
        let windows = self.lent.windows.get_or_insert_with(spare);
        if std::mem::take(self.lent.was_copied.get_mut()) {
            windows.close_all();
        }
        windows.table()
    }

    pub fn take_windows(&mut self) -> Option<Box<Windows>> {
        let mut windows = self.lent.windows.take()?;
        windows.close_all();
        Some(windows)
    }

    /// Opens the widest window that it can for the pointer. False if that is no wider than the one that it had.
    #[inline]
    pub fn open_window(&mut self, globals: &[Object], terms: &Terms, pointer: Value, writes: bool) -> bool {
        let ends = |memory: &Memory| {
            let window = memory.lent.windows.as_ref()?.get(pointer.tag())?;
            Some((window.end_of_reads, window.end_of_writes))
        };
        let before = ends(self);
        self.try_open(globals, terms, pointer, writes).is_some() && ends(self) > before
    }

    #[inline]
    fn try_open(&mut self, globals: &[Object], terms: &Terms, pointer: Value, writes: bool) -> Option<()> {
        let (id, windows) = (pointer.known_object()?, self.lent.windows.as_mut()?);
        let mut whole = Window::CLOSED;
        let mut show = |object: &Object, row: Option<usize>, is_writable: bool| {
            let end = row.and(object.shown_size()).map_or(0, |size| object.base + size);
            (whole.start, whole.base, whole.row) = (object.base, object.base, row.unwrap_or(0));
            (whole.end_of_reads, whole.end_of_writes) = (end, if is_writable { end } else { 0 });
            whole.alignment = object.alignment;
        };
        match self.objects.get_unshared(id.0.into()) {
            Some(object) if let Some(size) = object.shown_size() => {
                let (count, content) = (size.div_ceil(CHUNK), &mut object.content);
                if content.unshared_row(count).is_none() && (writes || content.whole_row(count).is_none()) {
                    windows.credit += CREDIT_PER_MISS;
                    if let Some(left) = windows.credit.checked_sub(count) {
                        windows.credit = left;
                        windows.close(id);
                        content.gather(size);
                    }
                }
                let own = content.unshared_row(count).map(|row| row.as_mut_ptr().expose_provenance());
                let row = own.or_else(|| content.whole_row(count).map(|row| row.expose_provenance()));
                show(object, row, own.is_some() && !object.read_only);
            }
            _ => {
                let object = self.objects.get(id.0.into()).or_else(|| globals.get(id.0 as usize))?;
                let row = object.shown_size().and_then(|size| object.content.whole_row(size.div_ceil(CHUNK)));
                show(object, row.map(|row| row.expose_provenance()), false);
            }
        }
        whole.tag = Value::pointer(0, id).tag();
        let member = pointer.member(terms).map(|member| {
            // One that depends on inputs, or that starts outside its object, shows nothing.
            let (mut part, range) = (whole, member.known_range().unwrap_or(0..0));
            let end = whole.base.saturating_add(range.end);
            (part.tag, part.start) = (pointer.tag(), whole.base.wrapping_add(range.start));
            (part.end_of_reads, part.end_of_writes) = (whole.end_of_reads.min(end), whole.end_of_writes.min(end));
            part
        });
        windows.open(whole, member);
        Some(())
    }

    /// Whether each open window shows the row that its object has now, and may write only where nothing is shared.
    pub fn are_windows_in_place(&mut self, globals: &[Object]) -> bool {
        let open = Vec::from_iter(self.lent.windows.iter().flat_map(|windows| windows.open_ones()).copied());
        open.into_iter().filter(|window| window.end_of_reads > 0).all(|window| {
            let mut row = || {
                let id = Value::with_tag(0, window.tag).known_object()?;
                if window.end_of_writes > 0 {
                    self.objects.get_unshared(id.0.into()).filter(|object| !object.read_only)?;
                }
                let object = self.get(globals, id)?;
                let size = object.shown_size().filter(|size| object.base + size >= window.end_of_reads)?;
                object.content.whole_row(size.div_ceil(CHUNK))
            };
            row().is_some_and(|row| row.addr() == window.row)
        })
    }
}
