//! A vector whose copies share their blocks, so that changing one item of a long one copies only a few others.

use std::ops::{Index, IndexMut, Range};

use triomphe::Arc;

const BLOCK: usize = 16;

/// Each block but the last is full, and none is empty.
#[derive(Debug, Clone)]
pub struct Blocks<T>(Vec<Arc<Vec<T>>>);

#[derive(Clone)]
pub struct Iter<'a, T> {
    blocks: &'a Blocks<T>,
    positions: Range<usize>,
}

impl<T> Default for Blocks<T> {
    fn default() -> Self {
        Blocks(Vec::new())
    }
}

impl<T: Clone> Blocks<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * BLOCK + last.len())
    }

    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        self.range(0..self.len())
    }

    #[inline]
    pub fn range(&self, positions: Range<usize>) -> Iter<'_, T> {
        Iter { blocks: self, positions }
    }

    /// It copies each shared block that it gets to.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flat_map(|block| Arc::make_mut(block).iter_mut())
    }

    pub fn last(&self) -> Option<&T> {
        self.0.last()?.last()
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        Arc::make_mut(self.0.last_mut()?).last_mut()
    }

    pub fn push(&mut self, item: T) {
        match self.0.last_mut().filter(|last| last.len() < BLOCK) {
            Some(last) => Arc::make_mut(last).push(item),
            None => self.0.push(Arc::new(vec![item])),
        }
    }
}

impl<T> Index<usize> for Blocks<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: usize) -> &T {
        &self.0[position / BLOCK][position % BLOCK]
    }
}

impl<T: Clone> IndexMut<usize> for Blocks<T> {
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.0[position / BLOCK])[position % BLOCK]
    }
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        self.positions.next().map(|position| &self.blocks[position])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl<T> DoubleEndedIterator for Iter<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.positions.next_back().map(|position| &self.blocks[position])
    }
}

impl<T> ExactSizeIterator for Iter<'_, T> {}

impl<T: Clone> FromIterator<T> for Blocks<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut blocks = Blocks::default();
        items.into_iter().for_each(|item| blocks.push(item));
        blocks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn behaves_as_a_vector_and_leaves_its_copies_alone() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut blocks, mut vector) = (Blocks::default(), Vec::new());
        for step in 0..200 {
            let before = (blocks.clone(), vector.clone());
            blocks.push(step);
            vector.push(step);
            let position = random.usize(..vector.len());
            (blocks[position], vector[position]) = (step, step);
            blocks.iter_mut().chain(&mut vector).filter(|item| **item == step / 2).for_each(|item| *item += 1);
            assert!(blocks.iter().eq(&vector) && blocks.last() == vector.last() && before.0.iter().eq(&before.1));
        }
    }
}
