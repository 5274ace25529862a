//! Evaluation: terms flattened once into steps that can be run on many assignments.

use smallvec::SmallVec;

use super::places::Places;
use super::{Op, Term, Terms};
use crate::effort::{Work, cost};

const LARGE_TABLE: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub struct TapeStep {
    pub term: Term,
    /// [`Op::Boxed`] for a constant.
    pub op: Op,
    pub width: u8,
    /// The first operand's width.
    pub from: u8,
    /// Positions of earlier steps.
    pub operands: [u32; 3],
}

#[derive(Debug, Clone, Default)]
pub struct Tape {
    pub steps: Vec<TapeStep>,
    /// Positions of the terms that the tape was made for.
    pub roots: Vec<u32>,
    /// Positions of the variables, in order of first use.
    pub variables: Vec<u32>,
}

impl Tape {
    pub fn new(terms: &Terms, roots: &[Term]) -> Tape {
        let mut tape = Tape { steps: Vec::with_capacity(16 + 4 * roots.len()), ..Tape::default() };
        let mut pending = SmallVec::<[Term; 32]>::new();
        Places::with(|places| {
            for &root in roots {
                let mut position = 0;
                pending.push(root);
                while let Some(&term) = pending.last() {
                    match tape.add(terms, term, places) {
                        Ok(own) => (position, _) = (own, pending.pop()),
                        Err(missing) => pending.push(missing),
                    }
                }
                tape.roots.push(position);
            }
        });
        terms.spend(cost::NODE * tape.steps.len() as Work);
        tape
    }

    /// The position of the term's step, or else an operand that has to be added first.
    #[inline(always)]
    fn add(&mut self, terms: &Terms, term: Term, places: &mut Places) -> Result<u32, Term> {
        if let Some(position) = places.find(term, &self.steps, |step| step.term) {
            return Ok(position);
        }
        if term.is_constant() {
            return Ok(self.push(term, Op::Boxed, term.width(), [0; 3], places));
        }
        let (node, mut operands) = (terms.node(term), [0; 3]);
        for (position, &operand) in operands.iter_mut().zip(node.operands()) {
            *position = match places.find(operand, &self.steps, |step| step.term) {
                Some(known) => known,
                None if operand.is_constant() => self.push(operand, Op::Boxed, operand.width(), [0; 3], places),
                None => return Err(operand),
            };
        }
        if let Op::Variable(_) = node.op {
            self.variables.push(self.steps.len() as u32);
        }
        Ok(self.push(term, node.op, node.operands[0].width(), operands, places))
    }

    #[inline(always)]
    fn push(&mut self, term: Term, op: Op, from: u8, operands: [u32; 3], places: &mut Places) -> u32 {
        let position = self.steps.len() as u32;
        places.note(term, position);
        self.steps.push(TapeStep { term, op, width: term.width(), from, operands });
        position
    }

    pub fn variable_terms(&self) -> impl Iterator<Item = Term> {
        self.variables.iter().map(|&position| self.steps[position as usize].term)
    }

    pub fn root_terms(&self) -> impl DoubleEndedIterator<Item = Term> {
        self.roots.iter().map(|&position| self.steps[position as usize].term)
    }

    pub fn has_float_arithmetic(&self) -> bool {
        self.steps.iter().any(|step| step.op.is_float_arithmetic())
    }

    pub fn multiplies(&self) -> bool {
        self.steps.iter().any(|step| step.op.multiplies())
    }

    /// Whether it looks up in a table whose circuit would be larger than a list of many solutions.
    pub fn has_large_table(&self, terms: &Terms) -> bool {
        self.steps.iter().any(|step| matches!(step.op, Op::Lookup(table) if terms.table(table).len() > LARGE_TABLE))
    }

    /// Whether some dividend comes from a division.
    pub fn divides_twice(&self) -> bool {
        let divides = |step: &TapeStep| matches!(step.op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem);
        if self.steps.iter().filter(|step| divides(step)).count() < 2 {
            return false;
        }
        let mut is_divided = Vec::with_capacity(self.steps.len());
        self.steps.iter().any(|step| {
            let was_divided = step.operands[..step.op.arity()].iter().any(|&operand| is_divided[operand as usize]);
            is_divided.push(was_divided || divides(step));
            was_divided && divides(step)
        })
    }

    /// The value of every step.
    pub fn evaluate(&self, terms: &Terms, mut value_of: impl FnMut(Term) -> u64) -> Vec<u64> {
        terms.spend(cost::ITEM * self.steps.len() as Work);
        let leaf = |step: &TapeStep| match step.op {
            Op::Variable(_) => value_of(step.term),
            _ => step.term.value().unwrap_or(0),
        };
        let mut values: Vec<u64> = self.steps.iter().map(leaf).collect();
        self.refresh(terms, &mut values);
        values
    }

    /// Recomputes the values after those of variables were changed in place.
    pub fn refresh(&self, terms: &Terms, values: &mut [u64]) {
        for (position, step) in self.steps.iter().enumerate() {
            if step.op.arity() > 0 {
                let operands = step.operands.map(|operand| values[operand as usize]);
                values[position] = terms.apply(step.op, step.width, step.from, operands);
            }
        }
    }

    pub fn holds(&self, values: &[u64]) -> bool {
        self.roots.iter().all(|&root| values[root as usize] != 0)
    }

    /// Which of `rows` assignments make every root true; `fill` gives a variable's column.
    /// `columns` is space to work in.
    pub fn holds_on_rows(
        &self,
        terms: &Terms,
        rows: usize,
        columns: &mut Vec<u64>,
        fill: impl Fn(Term, &mut [u64]),
    ) -> Vec<bool> {
        columns.resize(self.steps.len() * rows, 0);
        for (position, step) in self.steps.iter().enumerate() {
            let (earlier, rest) = columns.split_at_mut(position * rows);
            let column = &mut rest[..rows];
            macro_rules! by_operator {
                ($($op:ident)*) => {
                    match step.op {
                        Op::Variable(_) => fill(step.term, column),
                        Op::Boxed => column.fill(step.term.raw()),
                        $(Op::$op => apply_to_column(terms, Op::$op, step, earlier, column),)*
                        op => apply_to_column(terms, op, step, earlier, column),
                    }
                };
            }
            by_operator!(Not Add Sub Mul And Or Xor LShr Eq ULt SLt ZeroExtend SignExtend Concat UDiv URem SDiv SRem Ite Shl);
        }
        let mut holds = vec![true; rows];
        for &root in &self.roots {
            holds.iter_mut().zip(&columns[root as usize * rows..]).for_each(|(holds, &value)| *holds &= value != 0);
        }
        holds
    }
}

/// Inlined for each common operator, so that the loop has no dispatch in it.
#[inline(always)]
fn apply_to_column(terms: &Terms, op: Op, step: &TapeStep, earlier: &[u64], column: &mut [u64]) {
    let rows = column.len();
    let [a, b, c] = step.operands.map(|operand| &earlier[operand as usize * rows..][..rows]);
    let TapeStep { width, from, .. } = *step;
    for (row, result) in column.iter_mut().enumerate() {
        *result = terms.apply(op, width, from, [a[row], b[row], c[row]]);
    }
}

impl Terms {
    pub fn evaluate(&self, term: Term, value_of: impl FnMut(Term) -> u64) -> u64 {
        term.value().unwrap_or_else(|| {
            let tape = Tape::new(self, &[term]);
            tape.evaluate(self, value_of)[tape.roots[0] as usize]
        })
    }
}
