//! Every assignment that matters to a summary, when there are few.

use super::Summary;
use crate::error::Error;
use crate::expression::Expression;
use crate::solver::Solver;
use crate::term::{Tape, Term, TermMap, mask};

const MOST_ROWS: usize = 1 << 16;

pub struct TruthTable {
    pub columns: Vec<Column>,
    tape: Tape,
    positions: TermMap<u32>,
}

pub struct Column {
    pub input: Expression,
    /// The bits that matter, if the others are left out.
    pub mask: Option<u64>,
    values: Vec<u64>,
}

/// The values of a summary's expressions on one assignment.
pub struct Row<'a> {
    pub inputs: Vec<u64>,
    table: &'a TruthTable,
    values: Vec<u64>,
}

impl Row<'_> {
    pub fn value(&self, expression: &Expression) -> u64 {
        self.values[self.table.positions[&expression.term] as usize]
    }
}

impl TruthTable {
    pub fn new(summary: &Summary) -> Result<TruthTable, Error> {
        let (scope, terms) = (&summary.domain.scope, &summary.domain.scope.terms());
        let roots: Vec<Term> = summary.expressions().map(|expression| expression.term).collect();
        let demanded = terms.demanded_bits(&roots);
        let mut inputs = summary.inputs.clone();
        inputs.retain(|input| demanded.contains_key(&input.term));
        let mut bytes = terms.variables(&roots);
        bytes.retain(|&variable| inputs.iter().all(|input| input.term != variable));
        bytes.sort_by_key(|&byte| terms.variable(byte).map(|(name, offset)| (terms.name(name).clone(), offset)));
        inputs.extend(bytes.into_iter().map(|byte| scope.expression(byte, false)));

        let (mut columns, mut room) = (Vec::new(), MOST_ROWS as u64);
        for input in inputs {
            let known = Solver::bounds_given(terms, summary.domain.term, input.term);
            let (span, low) = match known.signed_max.abs_diff(known.signed_min) {
                span if span < known.max - known.min => (span, known.signed_min as u64),
                _ => (known.max - known.min, known.min),
            };
            let bits = demanded[&input.term];
            let subsets = u64::MAX.checked_shr(bits.count_zeros()).unwrap_or(0);
            if span.min(subsets) >= room {
                return Err(Error::with_help(
                    format!("the table would have more than {MOST_ROWS} rows"),
                    format!("give `{input}` fewer values, as in `--arg {input}=0..3`"),
                ));
            }
            room /= span.min(subsets) + 1;
            columns.push(if span <= subsets {
                let values = (0..=span).map(|step| low.wrapping_add(step) & mask(input.width())).collect();
                Column { input, mask: None, values }
            } else {
                let next = |&subset: &u64| (subset != bits).then(|| subset.wrapping_sub(bits) & bits);
                Column { input, mask: Some(bits), values: std::iter::successors(Some(0), next).collect() }
            });
        }
        let tape = Tape::new(terms, &roots);
        Ok(TruthTable { columns, positions: roots.into_iter().zip(tape.roots.iter().copied()).collect(), tape })
    }

    /// Those within the summary's domain; the last column changes fastest.
    pub fn rows<'a>(&'a self, summary: &'a Summary) -> impl Iterator<Item = Row<'a>> {
        let terms = summary.domain.scope.terms();
        let count: usize = self.columns.iter().map(|column| column.values.len()).product();
        let positions: TermMap<usize> = self.columns.iter().map(|column| column.input.term).zip(0..).collect();
        let row = move |mut number: usize| {
            let mut inputs = vec![0; self.columns.len()];
            for (input, column) in inputs.iter_mut().zip(&self.columns).rev() {
                *input = column.values[number % column.values.len()];
                number /= column.values.len();
            }
            Row { values: self.tape.evaluate(&terms, |variable| inputs[positions[&variable]]), inputs, table: self }
        };
        (0..count).map(row).filter(|row| row.value(&summary.domain) == 1)
    }
}
