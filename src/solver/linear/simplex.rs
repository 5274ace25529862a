//! Whether some bounds on sums of variables can all hold over the fractions, by the method of Dutertre and de Moura.
//!
//! Each bound carries the decisions that it rests on, so a conflict says which of them are to blame.

use std::cmp::Ordering;

/// A bit for each decision. A bound with none always holds, and is never taken back.
pub type Levels = u128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ratio {
    numerator: i128,
    /// It is positive, and has no factor in common with the numerator.
    denominator: i128,
}

pub enum Failure {
    Conflict(Levels),
    /// A number has outgrown its bits, or the work has run out.
    Unknown,
}

#[derive(Clone, Copy)]
struct Bound {
    value: i128,
    levels: Levels,
}

/// The lower bound, and then the upper.
type Interval = [Option<Bound>; 2];

/// A variable as a sum of those that have no rows, in their order.
struct Row {
    variable: usize,
    sum: Vec<(usize, Ratio)>,
}

#[derive(Default)]
pub struct Simplex {
    values: Vec<Ratio>,
    lasting: Vec<Interval>,
    decided: Vec<Interval>,
    rows: Vec<Row>,
    row_of: Vec<Option<usize>>,
    trail: Vec<(usize, Interval)>,
    /// The rows and the parts of rows that have been visited, for whoever counts the work.
    pub steps: usize,
}

pub fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        // A division of 128 bits is a call, and most numbers here are far smaller.
        let narrow = i64::try_from(a).ok().zip(i64::try_from(b).ok()).and_then(|(a, b)| a.checked_rem(b));
        (a, b) = (b, narrow.map_or_else(|| a % b, i128::from));
    }
    a.abs()
}

impl Ratio {
    const ZERO: Ratio = Ratio::whole(0);

    const fn whole(numerator: i128) -> Ratio {
        Ratio { numerator, denominator: 1 }
    }

    fn new(numerator: i128, denominator: i128) -> Ratio {
        if denominator == 1 {
            return Ratio::whole(numerator);
        }
        let divisor = gcd(numerator, denominator) * denominator.signum();
        if divisor == 1 {
            return Ratio { numerator, denominator };
        }
        Ratio { numerator: numerator / divisor, denominator: denominator / divisor }
    }

    pub fn floor(self) -> i128 {
        if self.denominator == 1 { self.numerator } else { self.numerator.div_euclid(self.denominator) }
    }

    pub fn is(self, whole: i128) -> bool {
        self == Ratio::whole(whole)
    }

    fn plus(self, other: Ratio) -> Option<Ratio> {
        if self.denominator == other.denominator {
            return Some(Ratio::new(self.numerator.checked_add(other.numerator)?, self.denominator));
        }
        let numerator = self
            .numerator
            .checked_mul(other.denominator)?
            .checked_add(other.numerator.checked_mul(self.denominator)?)?;
        Some(Ratio::new(numerator, self.denominator.checked_mul(other.denominator)?))
    }

    fn times(self, other: Ratio) -> Option<Ratio> {
        Some(Ratio::new(self.numerator.checked_mul(other.numerator)?, self.denominator.checked_mul(other.denominator)?))
    }

    fn negated(self) -> Ratio {
        Ratio { numerator: -self.numerator, ..self }
    }

    fn inverse(self) -> Ratio {
        Ratio::new(self.denominator, self.numerator)
    }

    fn compare(self, whole: i128) -> Ordering {
        self.floor().cmp(&whole).then(self.denominator.cmp(&1))
    }
}

fn factor(sum: &[(usize, Ratio)], variable: usize) -> Option<Ratio> {
    sum.binary_search_by_key(&variable, |part| part.0).ok().map(|at| sum[at].1)
}

fn add_multiple(sum: &mut Vec<(usize, Ratio)>, more: &[(usize, Ratio)], times: Ratio) -> Option<()> {
    for &(variable, own) in more {
        match sum.binary_search_by_key(&variable, |part| part.0) {
            Ok(at) => sum[at].1 = sum[at].1.plus(own.times(times)?)?,
            Err(at) => sum.insert(at, (variable, own.times(times)?)),
        }
    }
    sum.retain(|part| part.1 != Ratio::ZERO);
    Some(())
}

impl Simplex {
    pub fn value(&self, variable: usize) -> Ratio {
        self.values[variable]
    }

    fn push(&mut self, value: Ratio, row: Option<usize>) -> usize {
        self.values.push(value);
        self.lasting.push([None; 2]);
        self.decided.push([None; 2]);
        self.row_of.push(row);
        self.values.len() - 1
    }

    pub fn add_variable(&mut self, (low, high): (i128, i128), start: i128) -> usize {
        let variable = self.push(Ratio::whole(start.clamp(low, high)), None);
        self.lasting[variable] = [low, high].map(|value| Some(Bound { value, levels: 0 }));
        variable
    }

    /// A variable that is this sum of others.
    pub fn add_sum(&mut self, parts: &[(usize, i128)]) -> Option<usize> {
        let (mut sum, mut value) = (Vec::new(), Ratio::ZERO);
        for &(variable, times) in parts {
            let (times, alone) = (Ratio::whole(times), [(variable, Ratio::whole(1))]);
            add_multiple(&mut sum, self.row_of[variable].map_or(&alone, |row| &self.rows[row].sum), times)?;
            value = value.plus(self.values[variable].times(times)?)?;
        }
        let variable = self.push(value, Some(self.rows.len()));
        self.rows.push(Row { variable, sum });
        Some(variable)
    }

    /// The lower bound for side 0, and the upper for side 1.
    fn bound(&self, variable: usize, side: usize) -> Option<Bound> {
        match (self.lasting[variable][side], self.decided[variable][side]) {
            (Some(lasting), Some(decided)) if decided.value.cmp(&lasting.value) == inwards(side) => Some(decided),
            (lasting, decided) => lasting.or(decided),
        }
    }

    pub fn restrict(&mut self, variable: usize, side: usize, value: i128, levels: Levels) -> Result<(), Failure> {
        let known = if levels == 0 { self.lasting[variable][side] } else { self.bound(variable, side) };
        if known.is_some_and(|known| value.cmp(&known.value) != inwards(side)) {
            return Ok(());
        }
        let opposite = self.bound(variable, 1 - side).filter(|opposite| value.cmp(&opposite.value) == inwards(side));
        if levels == 0 {
            self.lasting[variable][side] = Some(Bound { value, levels });
        } else if opposite.is_none() {
            self.trail.push((variable, self.decided[variable]));
            self.decided[variable][side] = Some(Bound { value, levels });
        }
        if self.row_of[variable].is_none() && self.values[variable].compare(value) == inwards(side).reverse() {
            let is_kept = levels == 0 || opposite.is_none();
            is_kept.then(|| self.move_to(variable, Ratio::whole(value)).ok_or(Failure::Unknown)).transpose()?;
        }
        opposite.map_or(Ok(()), |opposite| Err(Failure::Conflict(levels | opposite.levels)))
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for (variable, interval) in self.trail.drain(mark..).rev() {
            self.decided[variable] = interval;
        }
    }

    /// For a variable that has no row.
    fn move_to(&mut self, variable: usize, value: Ratio) -> Option<()> {
        let change = value.plus(self.values[variable].negated())?;
        self.steps += self.rows.len();
        for row in &self.rows {
            if let Some(times) = factor(&row.sum, variable) {
                self.values[row.variable] = self.values[row.variable].plus(times.times(change)?)?;
            }
        }
        self.values[variable] = value;
        Some(())
    }

    /// Gives a row's variable this value by moving one of its parts, which then has the row.
    fn pivot(&mut self, row: usize, entering: usize, value: i128) -> Option<()> {
        let (leaving, inverse) = (self.rows[row].variable, factor(&self.rows[row].sum, entering)?.inverse());
        let change = Ratio::whole(value).plus(self.values[leaving].negated())?.times(inverse)?;
        self.move_to(entering, self.values[entering].plus(change)?)?;
        let mut sum = vec![(leaving, inverse), (entering, Ratio::whole(1))];
        sum.sort_by_key(|part| part.0);
        add_multiple(&mut sum, &self.rows[row].sum, inverse.negated())?;
        for (_, other) in self.rows.iter_mut().enumerate().filter(|&(at, _)| at != row) {
            if let Ok(at) = other.sum.binary_search_by_key(&entering, |part| part.0) {
                let (_, times) = other.sum.remove(at);
                self.steps += 4 * (sum.len() + other.sum.len());
                add_multiple(&mut other.sum, &sum, times)?;
            }
        }
        self.rows[row] = Row { variable: entering, sum };
        (self.row_of[entering], self.row_of[leaving]) = (Some(row), None);
        Some(())
    }

    /// Moves the values until all bounds hold. After [`Failure::Unknown`] nothing more may be asked.
    pub fn check(&mut self) -> Result<(), Failure> {
        // Always taking the first variable that will do is Bland's rule, which never goes round in a circle.
        loop {
            self.steps += self.rows.len();
            let breach = |row: &Row| {
                let outside = |side: usize| {
                    Some((row.variable, side, self.bound(row.variable, side)?))
                        .filter(|(.., bound)| self.values[row.variable].compare(bound.value) == inwards(side).reverse())
                };
                outside(0).or_else(|| outside(1))
            };
            let Some((variable, side, bound)) = self.rows.iter().filter_map(breach).min_by_key(|breach| breach.0)
            else {
                return Ok(());
            };
            let row = self.row_of[variable].expect("it has a row");
            // The bound that stops a part from moving the way that would help.
            let obstacle = |&(part, times): &(usize, Ratio)| {
                self.bound(part, if times.numerator > 0 { 1 - side } else { side })
                    .filter(|bound| self.values[part].is(bound.value))
            };
            match self.rows[row].sum.iter().find(|part| obstacle(part).is_none()) {
                Some(&(entering, _)) => self.pivot(row, entering, bound.value).ok_or(Failure::Unknown)?,
                None => {
                    return Err(Failure::Conflict(
                        self.rows[row]
                            .sum
                            .iter()
                            .filter_map(obstacle)
                            .fold(bound.levels, |levels, bound| levels | bound.levels),
                    ));
                }
            }
        }
    }
}

/// How a tighter bound of this side compares with a looser one.
fn inwards(side: usize) -> Ordering {
    if side == 0 { Ordering::Greater } else { Ordering::Less }
}
