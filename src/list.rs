//! A persistent list, so that forked states share their common past.

use triomphe::Arc;

/// Iterates newest first.
pub struct List<T>(Option<Arc<Link<T>>>);

struct Link<T> {
    item: T,
    length: usize,
    older: List<T>,
}

impl<T> List<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        let older = List(self.0.take());
        self.0 = Some(Arc::new(Link { item, length: older.len() + 1, older }));
    }

    pub fn without_newest(&self) -> List<T> {
        List(self.0.as_ref().and_then(|link| link.older.0.clone()))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.length)
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        std::iter::successors(self.0.as_deref(), |link| link.older.0.as_deref()).map(|link| &link.item)
    }

    pub fn oldest_first(&self) -> Vec<&T> {
        let mut items: Vec<_> = self.iter().collect();
        items.reverse();
        items
    }

    /// Whether the two are one list, not merely equal.
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// The past that both lists share.
    pub fn common<'a>(mut self: &'a Self, mut other: &'a Self) -> &'a Self {
        while !self.is(other) {
            if self.len() < other.len() {
                std::mem::swap(&mut self, &mut other);
            }
            self = &self.0.as_ref().expect("the longer of two different lists").older;
        }
        self
    }

    /// The items pushed since `past`, oldest first.
    pub fn since(&self, past: &Self) -> Vec<&T> {
        let mut items: Vec<_> = self.iter().take(self.len() - past.len()).collect();
        items.reverse();
        items
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List(None)
    }
}

impl<T> Clone for List<T> {
    #[inline]
    fn clone(&self) -> Self {
        List(self.0.clone())
    }
}

/// Unlinks in a loop, since a list is as long as its path.
impl<T> Drop for List<T> {
    #[inline]
    fn drop(&mut self) {
        while let Some(mut link) = self.0.take().and_then(|link| Arc::try_unique(link).ok()) {
            self.0 = link.older.0.take();
        }
    }
}
