//! A vector clock: for each thread, the last of its moments that comes before this one.

use smallvec::SmallVec;

/// Counts from 0, in the order in which the path has started them.
pub type ThreadId = usize;

#[derive(Debug, Clone, Default)]
pub struct Clock(SmallVec<[u32; 6]>);

impl Clock {
    pub fn get(&self, thread: ThreadId) -> u32 {
        self.0.get(thread).copied().unwrap_or(0)
    }

    pub fn has(&self, thread: ThreadId, moment: u32) -> bool {
        self.get(thread) >= moment
    }

    pub fn set(&mut self, thread: ThreadId, moment: u32) {
        self.0.resize(self.0.len().max(thread + 1), 0);
        self.0[thread] = moment;
    }

    /// Starts the thread's next moment, and gives it.
    pub fn tick(&mut self, thread: ThreadId) -> u32 {
        self.set(thread, self.get(thread) + 1);
        self.0[thread]
    }

    pub fn join(&mut self, other: &Clock) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }

    pub fn iter(&self) -> impl Iterator<Item = (ThreadId, u32)> {
        self.0.iter().copied().enumerate()
    }
}
