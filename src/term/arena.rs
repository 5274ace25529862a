//! Where nodes live: one append-only arena for a run, and a caching handle for each thread.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::op::TableId;
use super::{Bounds, NameId, Op, Term};
use crate::effort::{Work, cost};
use crate::target::Target;

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub width: u8,
    /// Unused operands are [`Term::FALSE`].
    pub operands: [Term; 3],
    pub bounds: Bounds,
    pub support: Support,
    pub depth: u32,
    /// Of the structure alone, so it is the same in every run.
    pub hash: u64,
}

/// The variables under a node, as far as they can be kept in a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Support {
    /// The variable's index.
    One(u32),
    Many,
}

impl Node {
    pub fn operands(&self) -> &[Term] {
        &self.operands[..self.op.arity()]
    }
}

const SHARDS: usize = 64;
const CACHE_ENTRIES: usize = 2048;

pub struct Arena {
    /// That of the program which the terms are about.
    target: Target,
    nodes: boxcar::Vec<Node>,
    shards: [Mutex<HashTable<u32>>; SHARDS],
    names: Pool<str>,
    tables: Pool<[u64]>,
}

/// Interned values, each with a hash of its content.
struct Pool<T: ?Sized> {
    items: boxcar::Vec<(Arc<T>, u64)>,
    indices: Mutex<FxHashMap<Arc<T>, u32>>,
}

impl<T: ?Sized + Hash + Eq> Pool<T>
where
    for<'a> Arc<T>: From<&'a T>,
{
    fn new() -> Self {
        Pool { items: boxcar::Vec::new(), indices: Mutex::default() }
    }

    fn intern(&self, item: &T) -> u32 {
        let mut indices = self.indices.lock().expect("no panic under this lock");
        if let Some(&index) = indices.get(item) {
            return index;
        }
        let shared = Arc::<T>::from(item);
        let index = self.items.push((shared.clone(), FxBuildHasher.hash_one(item))) as u32;
        indices.insert(shared, index);
        index
    }
}

impl Arena {
    pub fn new(target: Target) -> Arena {
        let shards = std::array::from_fn(|_| Mutex::default());
        Arena { target, nodes: boxcar::Vec::new(), shards, names: Pool::new(), tables: Pool::new() }
    }
}

/// The operands' words, and the widths of the result and of constant operands.
type Request = (Op, [u64; 3], u32);
type Answered = (Request, Term);
/// No request has a width of zero.
const UNASKED: Answered = ((Op::Boxed, [0; 3], 0), Term::FALSE);

/// One thread's view of an arena. Recent requests are answered without rewriting or locking.
pub struct Terms {
    arena: Arc<Arena>,
    target: Target,
    /// A power of two long.
    recent: Box<[Cell<Answered>]>,
    /// All the work that has been done with this view at hand, whether or not it was on terms.
    work: Cell<Work>,
}

impl Default for Terms {
    fn default() -> Self {
        Terms::new(Arc::new(Arena::new(Target::AMD64)))
    }
}

impl Terms {
    pub fn new(arena: Arc<Arena>) -> Terms {
        Terms {
            target: arena.target,
            arena,
            recent: vec![Cell::new(UNASKED); CACHE_ENTRIES].into(),
            work: Cell::new(0),
        }
    }

    /// A view that is cheap to make, for a single task.
    pub fn brief(arena: Arc<Arena>) -> Terms {
        Terms { target: arena.target, arena, recent: vec![Cell::new(UNASKED); 16].into(), work: Cell::new(0) }
    }

    #[inline(always)]
    pub fn spend(&self, work: Work) {
        self.work.set(self.work.get().saturating_add(work));
    }

    pub fn work(&self) -> Work {
        self.work.get()
    }

    #[inline(always)]
    pub fn target(&self) -> Target {
        self.target
    }

    /// The word that a long is extended from, where pointers are words. Otherwise the long itself.
    #[inline]
    pub fn as_pointer(&self, long: Term) -> Term {
        let word = self.target.is_32_bit().then(|| self.under(Op::ZeroExtend, long)).flatten();
        word.map(|[word, ..]| word).filter(|word| word.width() == 32).unwrap_or(long)
    }

    pub fn arena(&self) -> &Arc<Arena> {
        &self.arena
    }

    #[inline]
    pub fn node(&self, term: Term) -> &Node {
        &self.arena.nodes[term.index() as usize]
    }

    /// The operator and operands, unless the term is a constant.
    #[inline]
    pub fn view(&self, term: Term) -> Option<(Op, [Term; 3])> {
        (!term.is_constant()).then(|| self.node(term)).map(|node| (node.op, node.operands))
    }

    #[inline]
    pub fn bounds(&self, term: Term) -> Bounds {
        term.value().map_or_else(|| self.node(term).bounds, |value| Bounds::exactly(value, term.width()))
    }

    /// Bounds for an operator's result from bounds for its operands, of which the first is `from` bits wide.
    pub fn derive_bounds(&self, op: Op, width: u8, from: u8, known: [Bounds; 3]) -> Bounds {
        match op {
            Op::Lookup(table) => Bounds::lookup(self.table(table), known[0], width),
            _ => Bounds::derive(op, width, from, known),
        }
    }

    pub fn depth(&self, term: Term) -> u32 {
        if term.is_constant() { 0 } else { self.node(term).depth }
    }

    /// An order on terms that is the same in every run.
    pub fn rank(&self, term: Term) -> u64 {
        term.value().unwrap_or_else(|| self.node(term).hash)
    }

    pub fn intern_name(&self, name: &str) -> NameId {
        NameId(self.arena.names.intern(name))
    }

    pub fn name(&self, name: NameId) -> &Arc<str> {
        &self.arena.names.items[name.0 as usize].0
    }

    pub(super) fn intern_table(&self, entries: &[u64]) -> TableId {
        TableId(self.arena.tables.intern(entries))
    }

    pub fn table(&self, table: TableId) -> &[u64] {
        &self.arena.tables.items[table.0 as usize].0
    }

    /// An index that stands for the term, constant or not, in [`Terms::unpack`].
    pub fn pack(&self, term: Term) -> u32 {
        let boxed = || self.make(Op::Boxed, term.width(), [term, Term::FALSE, Term::FALSE]);
        if term.is_constant() { boxed().index() } else { term.index() }
    }

    #[inline]
    pub fn unpack(&self, index: u32) -> Term {
        let node = &self.arena.nodes[index as usize];
        if node.op == Op::Boxed { node.operands[0] } else { handle(index, node.width, node.hash) }
    }

    /// The simplest term known for an operator on operands that are not all constants.
    #[inline(always)]
    pub(super) fn make(&self, op: Op, width: u8, [a, b, c]: [Term; 3]) -> Term {
        let work = self.work.get().saturating_add(cost::TERM);
        self.work.set(work);
        let widths = u32::from_le_bytes([width, a.constant_width(), b.constant_width(), c.constant_width()]);
        let words = [a.raw(), b.raw(), c.raw()];
        let key = FxBuildHasher.hash_one((op, words[0] ^ words[1].rotate_left(21) ^ words[2].rotate_left(42), widths));
        let slot = &self.recent[key as usize & (self.recent.len() - 1)];
        let ((asked, [x, y, z], asked_widths), answer) = slot.get();
        if (x ^ words[0]) | (y ^ words[1]) | (z ^ words[2]) == 0 && asked_widths == widths && asked == op {
            return answer;
        }
        let answer = self.simplify(op, width, [a, b, c]);
        // Which requests are recent depends on other threads, so rewriting must add nothing to the count.
        self.work.set(work);
        slot.set(((op, words, widths), answer));
        answer
    }

    pub(super) fn intern(&self, op: Op, width: u8, operands: [Term; 3], bounds: Bounds) -> Term {
        let arena = &*self.arena;
        let operator = match op {
            Op::Variable(name) => arena.names.items[name.0 as usize].1,
            Op::Lookup(table) => arena.tables.items[table.0 as usize].1,
            _ => FxBuildHasher.hash_one(op),
        };
        let hash = operands.iter().fold(operator ^ u64::from(width), |hash, &operand| {
            scramble(scramble(hash) ^ self.rank(operand)).wrapping_add(u64::from(operand.width()))
        });
        let mut shard = arena.shards[(hash >> 32) as usize % SHARDS].lock().expect("no panic under this lock");
        let same = |&index: &u32| {
            let node = &arena.nodes[index as usize];
            (node.op, node.width, node.operands) == (op, width, operands)
        };
        if let Some(&index) = shard.find(hash, same) {
            return handle(index, width, hash);
        }
        let below = operands.iter().filter(|operand| !operand.is_constant());
        let depth = below.clone().map(|&operand| self.node(operand).depth).max();
        let support =
            below.map(|&operand| self.node(operand).support).reduce(|a, b| if a == b { a } else { Support::Many });
        let index = arena.nodes.push_with(|index| Node {
            op,
            width,
            operands,
            bounds,
            support: support.unwrap_or(Support::One(index as u32)),
            depth: depth.unwrap_or(0) + 1,
            hash,
        });
        assert!(index < 1 << 30, "memory runs out before indices do");
        shard.insert_unique(hash, index as u32, |&index| arena.nodes[index as usize].hash);
        handle(index as u32, width, hash)
    }
}

fn handle(index: u32, width: u8, hash: u64) -> Term {
    Term::from_handle(hash >> 40 << 40 | u64::from(width) << 32 | u64::from(index))
}

fn scramble(value: u64) -> u64 {
    let product = u128::from(value ^ 0x2d35_8dcc_aa6c_78a5) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
