//! How a memory opens [`Windows`] on its objects.

use super::windows::{Window, Windows};
use super::{CHUNK, Memory, Object, Value};
use crate::term::{Term, Terms};

/// A slab takes about three times its object's size, whether or not the bytes are written.
const LARGEST_SLAB: u64 = 1 << 25;

impl Object {
    /// Its size, if a window may show its bytes.
    #[inline]
    fn shown_size(&self) -> Option<u64> {
        let is_usable = self.released.is_none() && self.base.is_multiple_of(8) && self.base < 1 << 62;
        self.size.and_then(Term::value).filter(|&size| is_usable && size <= LARGEST_SLAB)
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
        let mut show = |object: &Object, slab: Option<usize>, is_writable: bool| {
            let end = slab.and(object.shown_size()).map_or(0, |size| object.base + size);
            (whole.start, whole.base, whole.slab) = (object.base, object.base, slab.unwrap_or(0));
            (whole.end_of_reads, whole.end_of_writes) = (end, if is_writable { end } else { 0 });
            whole.alignment = object.alignment;
        };
        match self.objects.get_unshared(id.0.into()) {
            Some(object) if let Some(size) = object.shown_size() => {
                let (count, content) = (size.div_ceil(CHUNK), &mut object.content);
                let has_missed =
                    content.unshared_slab(count).is_none() && (writes || content.whole_slab(count).is_none());
                if has_missed && windows.is_worth_gathering(id, count) {
                    windows.close(id);
                    content.gather(size);
                }
                let own = content.unshared_slab(count).map(|slab| slab.as_mut_ptr().expose_provenance());
                let slab = own.or_else(|| content.whole_slab(count).map(|slab| slab.expose_provenance()));
                show(object, slab, own.is_some() && !object.read_only);
            }
            _ => {
                let object = self.objects.get(id.0.into()).or_else(|| globals.get(id.0 as usize))?;
                let slab = object.shown_size().and_then(|size| object.content.whole_slab(size.div_ceil(CHUNK)));
                show(object, slab.map(|slab| slab.expose_provenance()), false);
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

    /// Whether each open window shows the slab that its object has now, and may write only where nothing is shared.
    pub fn are_windows_in_place(&mut self, globals: &[Object]) -> bool {
        let open = Vec::from_iter(self.lent.windows.iter().flat_map(|windows| windows.open_ones()).copied());
        open.into_iter().filter(|window| window.end_of_reads > 0).all(|window| {
            let mut slab = || {
                let id = Value::with_tag(0, window.tag).known_object()?;
                if window.end_of_writes > 0 {
                    self.objects.get_unshared(id.0.into()).filter(|object| !object.read_only)?;
                }
                let object = self.get(globals, id)?;
                let size = object.shown_size().filter(|size| object.base + size >= window.end_of_reads)?;
                object.content.whole_slab(size.div_ceil(CHUNK))
            };
            slab().is_some_and(|slab| slab.addr() == window.slab)
        })
    }
}
