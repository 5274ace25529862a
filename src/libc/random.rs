//! `rand` after a seed that is an input. Its numbers are taken to be any at all, which covers every seed.

use super::{Arguments, Function, returns};
use crate::inputs;
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::world::{Draw, World};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "__qsym_is_symbolic" => |_, arguments| returns(Term::word(arguments.get(0).is_symbolic().into())),
        "__qsym_draw" => draw,
        _ => return None,
    })
}

fn draw(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, seed, index) = (machine.terms, arguments.integer(machine, 0, 32)?, arguments.integer(machine, 1, 32)?);
    // One seed gives the same numbers each time.
    let known = machine
        .state
        .get::<World>()
        .draws
        .iter()
        .find(|own| (own.seed, own.index) == (seed, index))
        .map(|own| own.value);
    let value = known.unwrap_or_else(|| {
        let value = inputs::fresh(machine, "rand", 32, false);
        machine.state.get_mut::<World>().draws.push(Draw { seed, index, value });
        value
    });
    returns(terms.and(value, Term::word(i32::MAX as u32)))
}
