//! A function of an input that no term can say. Its result is an unknown, which is held to what is sure to be true of it.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use super::host::Host;
use crate::inputs::{self, InputId};
use crate::machine::Machine;
use crate::outcome::OrEnd;
use crate::term::{Op, Term, Terms};
use crate::world::{Approximated, Approximation, World};

const ALL: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const FINITE: [f64; 2] = [f64::MIN, f64::MAX];
const POSITIVE: [f64; 2] = [0.0, f64::INFINITY];
const UNIT: [f64; 2] = [-1.0, 1.0];
/// A monotonic function is held between its values at these arguments and their negatives.
const STEPS: [f64; 12] = [0.0, 1e-30, 0.5, 1.0, 2.0, 10.0, 20.0, 80.0, 700.0, 1e6, 1e19, f64::MAX];
/// No library is off by this part of a value.
const SLACK: f64 = 1e-5;
const USUAL_ARGUMENTS: [f64; 12] =
    [0.0, 1.0, -1.0, 2.0, 0.5, FRAC_PI_2, -FRAC_PI_2, PI, 10.0, 1000.0, f64::INFINITY, f64::NAN];

/// What is known of a function of one argument.
struct Curve {
    /// The result is a NaN just where the argument is outside this.
    domain: [f64; 2],
    range: [f64; 2],
    /// Whether it rises or falls, if it does only one.
    rises: Option<bool>,
}

fn curve_of(name: &str) -> Option<Curve> {
    let (domain, range, rises) = match name {
        "sin" | "cos" => (FINITE, UNIT, None),
        "tan" => (FINITE, FINITE, None),
        "asin" => (UNIT, [-FRAC_PI_2, FRAC_PI_2], Some(true)),
        "acos" => (UNIT, [0.0, PI], Some(false)),
        "atan" => (ALL, [-FRAC_PI_2, FRAC_PI_2], Some(true)),
        "sinh" | "asinh" | "cbrt" => (ALL, ALL, Some(true)),
        "cosh" => (ALL, [1.0, f64::INFINITY], None),
        "acosh" => ([1.0, f64::INFINITY], POSITIVE, Some(true)),
        "tanh" | "erf" => (ALL, UNIT, Some(true)),
        "erfc" => (ALL, [0.0, 2.0], Some(false)),
        "atanh" => (UNIT, ALL, Some(true)),
        "exp" | "exp2" => (ALL, POSITIVE, Some(true)),
        "expm1" => (ALL, [-1.0, f64::INFINITY], Some(true)),
        "log" | "log2" | "log10" => (POSITIVE, ALL, Some(true)),
        "log1p" => ([-1.0, f64::INFINITY], ALL, Some(true)),
        _ => return None,
    };
    Some(Curve { domain, range, rises })
}

/// The one unknown for this function of these arguments. No decision may follow.
pub fn approximate(
    machine: &mut Machine,
    name: &str,
    arguments: Vec<Term>,
    width: u8,
    function: Arc<dyn Approximated>,
) -> Term {
    let handles = Vec::from_iter(arguments.iter().map(|&argument| format!("{:x}", machine.terms.rank(argument))));
    let result =
        inputs::single_scalar(machine, InputId::Derived(format!("{name}({})", handles.join(", ")).into()), width);
    machine.forbid_forks();
    machine.state.get_mut::<World>().approximations.push(Approximation { arguments, result, function });
    result
}

fn at_most(terms: &Terms, low: Term, high: Term) -> Term {
    terms.or(terms.binary(Op::FLt, low, high), terms.binary(Op::FEq, low, high))
}

fn implies(terms: &Terms, premise: Term, conclusion: Term) -> Term {
    terms.or(terms.not(premise), conclusion)
}

/// A host's function at one width.
pub struct Function {
    pub host: Host,
    pub width: u8,
}

impl Function {
    fn float(&self, value: f64) -> Term {
        let largest = if self.width == 32 { f32::MAX.into() } else { f64::MAX };
        Term::float(if value.is_finite() { value.clamp(-largest, largest) } else { value }, self.width)
    }

    fn value(&self, bits: u64) -> f64 {
        Term::constant(bits, self.width).float_value().expect("it is a constant")
    }

    pub fn call(self, machine: &mut Machine, name: &str, arguments: Vec<Term>) -> OrEnd<Term> {
        let (terms, width) = (machine.terms, self.width);
        let result = approximate(machine, name, arguments.clone(), width, Arc::new(Function { ..self }));
        let facts = match (curve_of(self.host.name), &arguments[..]) {
            (Some(curve), &[x]) => self.curve_facts(terms, &curve, x, result),
            (_, &[x, y]) => self.pair_facts(terms, [x, y], result),
            _ => Vec::new(),
        };
        machine.assume(terms.all(facts)).map(|()| result)
    }

    fn within(&self, terms: &Terms, x: Term, [low, high]: [f64; 2]) -> Term {
        terms.and(at_most(terms, self.float(low), x), at_most(terms, x, self.float(high)))
    }

    fn curve_facts(&self, terms: &Terms, curve: &Curve, x: Term, result: Term) -> Vec<Term> {
        let is_defined = self.within(terms, x, curve.domain);
        let mut facts = vec![terms.ite(is_defined, self.within(terms, result, curve.range), terms.is_nan(result))];
        let Some(rises) = curve.rises else { return facts };
        let steps = STEPS.into_iter().flat_map(|step| [step, -step]).map(|step| self.float(step));
        for step in steps.filter(|&step| self.within(terms, step, curve.domain) == Term::TRUE) {
            let value = self.value(self.compute(&[step.raw()]));
            // Libraries are exact where these functions pass through 0 and 1.
            let is_exact = [0.0, 1.0].contains(&self.value(step.raw()).abs()) && [0.0, 1.0].contains(&value);
            let slack = if is_exact { 0.0 } else { (value.abs() * SLACK).max(f32::MIN_POSITIVE.into()) };
            let sides = [at_most(terms, x, step), at_most(terms, step, x)];
            let [is_lower, is_higher] =
                if rises { sides } else { [sides[1], sides[0]] }.map(|side| terms.and(is_defined, side));
            if value.is_finite() {
                facts.push(implies(terms, is_lower, at_most(terms, result, Term::float(value + slack, self.width))));
                facts.push(implies(terms, is_higher, at_most(terms, Term::float(value - slack, self.width), result)));
            }
        }
        facts
    }

    fn pair_facts(&self, terms: &Terms, [x, y]: [Term; 2], result: Term) -> Vec<Term> {
        let is = |value: Term, range: [f64; 2]| self.within(terms, value, range);
        let (are_numbers, less) = (terms.and(is(x, ALL), is(y, ALL)), |a: Term, b: Term| terms.binary(Op::FLt, a, b));
        let divides = terms.and(is(x, FINITE), less(self.float(0.0), terms.float_abs(y)));
        match self.host.name {
            "atan2" => vec![terms.ite(are_numbers, is(result, [-PI, PI]), terms.is_nan(result))],
            "hypot" => vec![implies(
                terms,
                are_numbers,
                terms.all([x, y].map(|side| at_most(terms, terms.float_abs(side), result))),
            )],
            "pow" => vec![implies(terms, terms.and(less(self.float(0.0), x), is(y, ALL)), is(result, POSITIVE))],
            "remainder" => {
                vec![terms.ite(divides, less(terms.float_abs(result), terms.float_abs(y)), terms.is_nan(result))]
            }
            "fmod" => {
                let sign = |value: Term| terms.extract(value, self.width - 1, 1);
                let is_rest = terms.all([
                    less(terms.float_abs(result), terms.float_abs(y)),
                    at_most(terms, terms.float_abs(result), terms.float_abs(x)),
                    terms.eq(sign(result), sign(x)),
                ]);
                vec![terms.ite(divides, is_rest, terms.is_nan(result))]
            }
            _ => Vec::new(),
        }
    }

    /// The two neighbours between which the result passes `wanted`, as the argument at `position` goes through a range.
    fn bisect(&self, arguments: &[u64], position: usize, [low, high]: [f64; 2], wanted: f64) -> [u64; 2] {
        let sign = 1u64 << (self.width - 1);
        let bits = |rank: i128| if rank < 0 { sign | rank.unsigned_abs() as u64 } else { rank as u64 };
        let rank = |value: f64| i128::from(self.float(value).raw() & !sign) * if value < 0.0 { -1 } else { 1 };
        let is_below = |rank: i128| {
            let mut changed = arguments.to_vec();
            changed[position] = bits(rank);
            self.value(self.compute(&changed)) < wanted
        };
        let (mut low, mut high) = (rank(low), rank(high));
        let starts_below = is_below(low);
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if is_below(middle) == starts_below { &mut low } else { &mut high } = middle;
        }
        [bits(low), bits(high)]
    }
}

impl Approximated for Function {
    fn compute(&self, arguments: &[u64]) -> u64 {
        let values = Vec::from_iter(arguments.iter().map(|&bits| self.value(bits)));
        Term::float(self.host.compute(&values, self.width), self.width).raw()
    }

    fn candidates(&self, arguments: &[u64], wanted: u64) -> Vec<Vec<u64>> {
        let range = match (self.host.name, curve_of(self.host.name)) {
            ("cos", _) => [0.0, PI],
            ("sin" | "tan", _) => [-FRAC_PI_2, FRAC_PI_2],
            (_, Some(Curve { domain, rises: Some(_), .. })) => domain,
            _ => POSITIVE,
        };
        let changes = |position: usize| {
            let solved = self.bisect(arguments, position, range, self.value(wanted));
            let values = USUAL_ARGUMENTS.into_iter().map(|value| self.float(value).raw()).chain(solved);
            values.map(move |value| [&arguments[..position], &[value], &arguments[position + 1..]].concat())
        };
        (0..arguments.len()).flat_map(changes).collect()
    }
}
