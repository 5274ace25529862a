//! A call of a function that no term can say. It is computed for each value of an argument that has few, and is otherwise held to its range.

use super::host::Host;
use super::ranges::Function;
use crate::inputs;
use crate::libc::call::{Arguments, each_value, returns};
use crate::libc::errno::{self, EDOM, ERANGE};
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::{Op, Term};

/// Those whose result is zero only by underflow, unless the first argument is.
const NEVER_ZERO: [&str; 6] = ["exp", "exp2", "pow", "erfc", "tgamma", "atan2"];

const FEW_VALUES: u64 = 256;

pub fn call(host: Host, machine: &mut Machine, arguments: Arguments, width: u8, name: &str) -> OrEnd<Returned> {
    let terms = machine.terms;
    let mut values =
        (0..host.arity).map(|position| arguments.integer(machine, position, width)).collect::<OrEnd<Vec<_>>>()?;
    // A listing would show paths that no input takes.
    let must_be_exact = !inputs::rules_of(machine).may_approximate;
    for value in &mut values {
        if must_be_exact || has_few_values(machine, *value) {
            *value =
                value.like(each_value(machine, *value, || format!("`{name}` of a value that depends on an input"))?);
        }
    }
    let result = match values.iter().map(|value| value.float_value()).collect::<Option<Vec<_>>>() {
        Some(known) => Term::float(host.compute(&known, width), width),
        None => Function { host, width }.call(machine, name, values.clone())?,
    };
    let is_finite = |value: Term| terms.binary(Op::FLt, terms.float_abs(value), Term::float(f64::INFINITY, width));
    let is_zero = |value: Term| terms.equals(terms.float_abs(value), 0);
    let is_undefined =
        terms.and(terms.is_nan(result), terms.not(terms.any(values.iter().map(|&value| terms.is_nan(value)))));
    let underflows =
        terms.all([Term::boolean(NEVER_ZERO.contains(&host.name)), is_zero(result), terms.not(is_zero(values[0]))]);
    let overflows = terms.not(terms.or(is_finite(result), terms.is_nan(result)));
    let is_out_of_range =
        terms.and(terms.or(overflows, underflows), terms.all(values.iter().map(|&value| is_finite(value))));
    errno::set_if(machine, is_undefined, EDOM)?;
    errno::set_if(machine, is_out_of_range, ERANGE)?;
    returns(result)
}

/// Whether the float is a choice among constants, or is computed from integers that have few values between them.
fn has_few_values(machine: &mut Machine, float: Term) -> bool {
    let (terms, mut pending, mut count) = (machine.terms, vec![float], 1u64);
    while let Some(term) = pending.pop().filter(|_| count <= FEW_VALUES) {
        let ways = match terms.view(term) {
            _ if term.is_constant() => 1,
            Some((Op::Ite, [_, then, otherwise])) => {
                pending.extend([then, otherwise]);
                2
            }
            Some((Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, [a, b, _])) => {
                pending.extend([a, b]);
                1
            }
            Some((Op::FResize, [a, ..])) => {
                pending.push(a);
                1
            }
            Some((Op::FFromSigned | Op::FFromUnsigned, [integer, ..])) => {
                let bounds = machine.bounds(integer);
                bounds.signed_max.abs_diff(bounds.signed_min).saturating_add(1)
            }
            _ => u64::MAX,
        };
        count = count.saturating_mul(ways);
    }
    count <= FEW_VALUES
}
