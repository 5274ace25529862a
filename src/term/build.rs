//! Constructors. Constants fold here, without touching the arena.

use super::rule::named;
use super::{NameId, Op, Tape, Term, TermMap, TermSet, Terms};
use crate::effort::{Work, cost};

const UNUSED: Term = Term::FALSE;

macro_rules! binary_constructors {
    ($($name:ident => $op:ident),*) => {$(
        #[inline]
        pub fn $name(&self, a: Term, b: Term) -> Term {
            self.binary(Op::$op, a, b)
        }
    )*};
}

impl Terms {
    pub fn scalar_variable(&self, name: NameId, width: u8) -> Term {
        self.make(Op::Variable(name), width, [UNUSED; 3])
    }

    pub fn byte_variable(&self, name: NameId, offset: i64) -> Term {
        self.make(Op::Variable(name), 8, [Term::long(offset as u64), UNUSED, UNUSED])
    }

    /// A variable's input, and its offset there if the input is a buffer.
    pub fn variable(&self, term: Term) -> Option<(NameId, Option<i64>)> {
        let (Op::Variable(name), [offset, ..]) = self.view(term)? else { return None };
        Some((name, (offset != UNUSED).then_some(offset.raw() as i64)))
    }

    #[inline(always)]
    pub fn build(&self, op: Op, width: u8, operands: [Term; 3]) -> Term {
        let [a, b, c] = operands;
        if !(a.is_constant() && b.is_constant() && c.is_constant()) {
            return self.make(op, width, operands);
        }
        Term::constant(self.apply(op, width, a.width(), [a.raw(), b.raw(), c.raw()]), width)
    }

    /// [`Op::apply`], with tables.
    #[inline(always)]
    pub fn apply(&self, op: Op, width: u8, from: u8, [a, b, c]: [u64; 3]) -> u64 {
        match op {
            Op::Lookup(table) => {
                let entries = self.table(table);
                entries[a.min(entries.len() as u64 - 1) as usize]
            }
            _ => op.apply(width, from, a, b, c),
        }
    }

    #[inline]
    pub fn unary(&self, op: Op, a: Term, width: u8) -> Term {
        self.build(op, width, [a, UNUSED, UNUSED])
    }

    #[inline]
    pub fn binary(&self, op: Op, a: Term, b: Term) -> Term {
        debug_assert!(op == Op::Concat || a.width() == b.width(), "{op:?} on unequal widths");
        let width = match op {
            Op::Eq | Op::ULt | Op::SLt | Op::FEq | Op::FLt => 1,
            Op::Concat => a.width() + b.width(),
            _ => a.width(),
        };
        self.build(op, width, [a, b, UNUSED])
    }

    binary_constructors!(add => Add, sub => Sub, mul => Mul, and => And, or => Or, xor => Xor);
    binary_constructors!(eq => Eq, ult => ULt, slt => SLt, concat => Concat);

    #[inline]
    pub fn not(&self, a: Term) -> Term {
        self.unary(Op::Not, a, a.width())
    }

    pub fn neg(&self, a: Term) -> Term {
        self.sub(a.like(0), a)
    }

    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    pub fn ule(&self, a: Term, b: Term) -> Term {
        self.not(self.ult(b, a))
    }

    pub fn sle(&self, a: Term, b: Term) -> Term {
        self.not(self.slt(b, a))
    }

    pub fn equals(&self, a: Term, value: u64) -> Term {
        self.eq(a, a.like(value))
    }

    pub fn nonzero(&self, a: Term) -> Term {
        self.not(self.equals(a, 0))
    }

    pub fn plus(&self, a: Term, value: u64) -> Term {
        self.add(a, a.like(value))
    }

    /// Whether `low <= a <= high`, counting upwards from `low` with wrapping.
    pub fn between(&self, a: Term, low: u64, high: u64) -> Term {
        self.ule(self.sub(a, a.like(low)), a.like(high.wrapping_sub(low)))
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::TRUE, |all, next| self.and(all, next))
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::FALSE, |any, next| self.or(any, next))
    }

    #[inline]
    pub fn ite(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        debug_assert!(condition.width() == 1 && then.width() == otherwise.width());
        match condition.value() {
            Some(value) => named("ite_constant", if value == 0 { otherwise } else { then }),
            None if then == otherwise => named("ite_same", then),
            None => self.make(Op::Ite, then.width(), [condition, then, otherwise]),
        }
    }

    #[inline]
    pub fn extract(&self, a: Term, low: u8, width: u8) -> Term {
        debug_assert!(low + width <= a.width());
        if width == a.width() { a } else { self.unary(Op::Extract(low), a, width) }
    }

    /// Cuts the term or extends it with zeros.
    #[inline]
    pub fn zext(&self, a: Term, width: u8) -> Term {
        if width > a.width() { self.unary(Op::ZeroExtend, a, width) } else { self.extract(a, 0, width) }
    }

    /// Cuts the term or extends it with its sign.
    #[inline]
    pub fn sext(&self, a: Term, width: u8) -> Term {
        if width > a.width() { self.unary(Op::SignExtend, a, width) } else { self.extract(a, 0, width) }
    }

    /// As [`Terms::select`], for entries that are numbers.
    pub fn look_up(&self, entries: &[u64], index: Term, width: u8) -> Term {
        self.unary(Op::Lookup(self.intern_table(entries)), index, width)
    }

    /// `entries[index]`, or the last entry for an index past the end.
    pub fn select(&self, entries: &[Term], index: Term) -> Term {
        let width = entries[0].width();
        if entries.iter().all(|&entry| entry == entries[0]) {
            return named("select_same", entries[0]);
        }
        if let Some(values) = entries.iter().map(|entry| entry.value()).collect::<Option<Vec<_>>>() {
            return self.look_up(&values, index, width);
        }
        // A tree on the index's bits solves several times faster than a chain of equalities.
        let last = entries[entries.len() - 1];
        let mut level = entries.to_vec();
        let mut bit = 0;
        while level.len() > 1 && bit < index.width() {
            let odd = self.extract(index, bit, 1);
            let pick = |pair: &[Term]| self.ite(odd, *pair.get(1).unwrap_or(&last), pair[0]);
            level = level.chunks(2).map(pick).collect();
            bit += 1;
        }
        if bit < index.width() { self.ite(self.ult(index, index.like(1 << bit)), level[0], last) } else { level[0] }
    }

    /// The nodes under the roots, each once and after its operands.
    pub fn postorder(&self, roots: &[Term], mut skip: impl FnMut(Term) -> bool) -> Vec<Term> {
        let mut order = Vec::new();
        let mut seen = TermSet::default();
        let mut pending: Vec<(Term, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, expanded)) = pending.pop() {
            if expanded {
                order.push(term);
            } else if !term.is_constant() && !skip(term) && seen.insert(term) {
                pending.push((term, true));
                pending.extend(self.node(term).operands().iter().rev().map(|&operand| (operand, false)));
            }
        }
        self.spend(2 * cost::NODE * order.len() as Work);
        order
    }

    pub fn variables(&self, roots: &[Term]) -> Vec<Term> {
        Tape::new(self, roots).variable_terms().collect()
    }

    /// Rebuilds the term, and so simplifies it, with some of its nodes replaced.
    pub fn substitute(&self, root: Term, replace: impl Fn(Term) -> Option<Term>) -> Term {
        let mut rebuilt = TermMap::default();
        let order = self.postorder(&[root], |term| replace(term).map(|new| rebuilt.insert(term, new)).is_some());
        for term in order {
            let node = self.node(term);
            let operands = node.operands.map(|operand| *rebuilt.get(&operand).unwrap_or(&operand));
            if operands != node.operands {
                rebuilt.insert(term, self.build(node.op, node.width, operands));
            }
        }
        *rebuilt.get(&root).unwrap_or(&root)
    }

    /// The same term in this arena.
    pub fn import(&self, from: &Terms, root: Term) -> Term {
        let mut copies = TermMap::default();
        for term in from.postorder(&[root], |_| false) {
            let node = from.node(term);
            let op = match node.op {
                Op::Variable(name) => Op::Variable(self.intern_name(from.name(name))),
                Op::Lookup(table) => Op::Lookup(self.intern_table(from.table(table))),
                op => op,
            };
            let operands = node.operands.map(|operand| *copies.get(&operand).unwrap_or(&operand));
            let build = if op.arity() == 0 { Terms::make } else { Terms::build };
            copies.insert(term, build(self, op, node.width, operands));
        }
        *copies.get(&root).unwrap_or(&root)
    }

    pub fn replace(&self, root: Term, old: Term, new: Term) -> Term {
        self.substitute(root, |term| (term == old).then_some(new))
    }
}
