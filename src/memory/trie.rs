//! A persistent map from integers, shallow for small keys. Forks share all that neither writes.

use triomphe::Arc;

const BITS: u32 = 4;
const FAN: usize = 1 << BITS;

#[derive(Clone)]
pub struct Trie<T> {
    root: Node<T>,
    /// Keys below two to this power fit under the root.
    reach: u32,
}

#[derive(Clone, Default)]
enum Node<T> {
    #[default]
    Empty,
    Leaf(Arc<T>),
    Branch(Arc<[Node<T>; FAN]>),
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Trie { root: Node::Empty, reach: 0 }
    }
}

fn digit(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % FAN
}

impl<T: Clone> Node<T> {
    fn children_mut(&mut self) -> &mut [Node<T>; FAN] {
        if let Node::Empty = self {
            *self = Node::Branch(Arc::new(Default::default()));
        }
        match self {
            Node::Branch(children) => Arc::make_mut(children),
            _ => unreachable!("leaves are all at one depth"),
        }
    }

    fn remove(&mut self, key: u64, reach: u32) {
        if let Node::Branch(children) = self {
            let children = Arc::make_mut(children);
            children[digit(key, reach - BITS)].remove(key, reach - BITS);
            if children.iter().any(|child| !matches!(child, Node::Empty)) {
                return;
            }
        }
        *self = Node::Empty;
    }

    fn collect<'a>(&'a self, prefix: u64, reach: u32, [low, high]: [u64; 2], found: &mut Vec<(u64, &'a T)>) {
        match self {
            _ if prefix < low >> reach || prefix > high >> reach => {}
            Node::Empty => {}
            Node::Leaf(item) => found.push((prefix, item)),
            Node::Branch(children) => {
                for (digit, child) in (0..).zip(children.iter()).filter(|(_, child)| !matches!(child, Node::Empty)) {
                    child.collect(prefix << BITS | digit, reach - BITS, [low, high], found);
                }
            }
        }
    }

    fn child(&self, digit: usize) -> &Node<T> {
        match self {
            Node::Branch(children) => &children[digit],
            _ => self,
        }
    }

    fn differing(&self, other: &Node<T>, prefix: u64, keys: &mut Vec<u64>) {
        match (self, other) {
            (Node::Empty, Node::Empty) => {}
            (Node::Leaf(a), Node::Leaf(b)) if Arc::ptr_eq(a, b) => {}
            (Node::Branch(a), Node::Branch(b)) if Arc::ptr_eq(a, b) => {}
            (Node::Leaf(_), _) | (_, Node::Leaf(_)) => keys.push(prefix),
            _ => (0..FAN).for_each(|at| self.child(at).differing(other.child(at), prefix << BITS | at as u64, keys)),
        }
    }
}

/// Keys are below 2^60.
impl<T: Clone> Trie<T> {
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&T> {
        if key >> self.reach != 0 {
            return None;
        }
        let (mut node, mut shift) = (&self.root, self.reach);
        loop {
            match node {
                Node::Empty => return None,
                Node::Leaf(item) => return Some(item),
                Node::Branch(children) => {
                    shift -= BITS;
                    node = &children[digit(key, shift)];
                }
            }
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        matches!(self.root, Node::Empty)
    }

    pub fn unshare_root(&mut self) {
        if let Node::Branch(children) = &mut self.root {
            Arc::make_mut(children);
        }
    }

    #[inline(always)]
    pub fn get_unshared(&mut self, key: u64) -> Option<&mut T> {
        if key >> self.reach != 0 {
            return None;
        }
        let (mut node, mut shift) = (&mut self.root, self.reach);
        loop {
            match node {
                Node::Empty => return None,
                Node::Leaf(item) => return Arc::get_mut(item),
                Node::Branch(children) => {
                    shift -= BITS;
                    node = &mut Arc::get_mut(children)?[digit(key, shift)];
                }
            }
        }
    }

    fn deepen(&mut self) {
        let old = std::mem::take(&mut self.root);
        if !matches!(old, Node::Empty) {
            self.root.children_mut()[0] = old;
        }
        self.reach += BITS;
    }

    fn slot(&mut self, key: u64) -> &mut Node<T> {
        while key >> self.reach != 0 {
            self.deepen();
        }
        let shifts = (0..self.reach / BITS).rev().map(|level| level * BITS);
        shifts.fold(&mut self.root, |node, shift| &mut node.children_mut()[digit(key, shift)])
    }

    pub fn get_or_insert(&mut self, key: u64, make: impl FnOnce() -> T) -> &mut T {
        let slot = self.slot(key);
        if let Node::Empty = slot {
            *slot = Node::Leaf(Arc::new(make()));
        }
        match slot {
            Node::Leaf(item) => Arc::make_mut(item),
            _ => unreachable!("leaves are all at one depth"),
        }
    }

    pub fn set(&mut self, key: u64, item: Option<Arc<T>>) {
        match item {
            Some(item) => *self.slot(key) = Node::Leaf(item),
            None if key >> self.reach == 0 => self.root.remove(key, self.reach),
            None => {}
        }
    }

    /// Removes an entry. Where `next` is to be added beside it, their branch is kept for that.
    pub fn remove_before(&mut self, key: u64, next: u64) {
        match key >> BITS == next >> BITS {
            true => *self.slot(key) = Node::Empty,
            false => self.set(key, None),
        }
    }

    /// The entries with keys in `low..=high`, in order.
    pub fn entries(&self, low: u64, high: u64) -> Vec<(u64, &T)> {
        let mut found = Vec::new();
        self.root.collect(0, self.reach, [low, high], &mut found);
        found
    }

    /// The keys whose entries are not shared by the two, in order.
    pub fn differing(&self, other: &Trie<T>) -> Vec<u64> {
        let (mut a, mut b) = (self.clone(), other.clone());
        while a.reach != b.reach {
            if a.reach < b.reach { a.deepen() } else { b.deepen() }
        }
        let mut keys = Vec::new();
        a.root.differing(&b.root, 0, &mut keys);
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn behaves_as_a_map_and_leaves_its_copies_alone() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut trie, mut map) = (Trie::default(), BTreeMap::new());
        for step in 0..2000u32 {
            let (before, key) = (trie.clone(), rng.u64(..40) << (rng.u32(..=step / 500) * 18));
            let old = match rng.bool() {
                true => map.insert(key, step),
                false => map.remove(&key),
            };
            trie.set(key, map.get(&key).copied().map(Arc::new));
            assert_eq!(before.get(key), old.as_ref());
            assert_eq!(before.differing(&trie), Vec::from_iter((old.as_ref() != map.get(&key)).then_some(key)));
            assert!(trie.entries(3, 1 << 38).into_iter().eq(map.range(3..=1 << 38).map(|(&key, item)| (key, item))));
        }
    }
}
