//! `rand`, whose numbers may be any at all. That covers every seed, and every C library.

use super::outside::concrete;
use super::{Arguments, Function, returns};
use crate::inputs;
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::world::{Draw, World, transcript};

pub fn find(name: &str) -> Option<Function> {
    (name == "__qsym_draw").then_some(draw)
}

fn draw(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, seed, index) = (machine.terms, arguments.integer(machine, 0, 32)?, arguments.integer(machine, 1, 32)?);
    let usual = arguments.integer(machine, 2, 32)?;
    if !inputs::is_open_world(machine) {
        inputs::note_closed_world(machine);
        return match seed.is_constant() {
            true => returns(usual),
            false => {
                Err(super::unmodelled(machine, "`rand` in a closed world, after a seed that depends on an input,"))
            }
        };
    }
    // One seed gives the same numbers each time, and does so for both of two compared functions.
    let may_repeat = concrete(machine, arguments, 3, 8)? != 0 || inputs::surroundings_of(machine).is_some();
    let draws = machine.state.components.snapshot::<World>();
    let mut known = None;
    for earlier in draws.draws.iter().take_while(|_| may_repeat) {
        if machine.decide(terms.and(terms.eq(earlier.seed, seed), terms.eq(earlier.index, index)))? {
            known = Some(earlier.value);
            break;
        }
    }
    drop(draws);
    transcript::answer(machine);
    let value = known.unwrap_or_else(|| {
        let value = inputs::outside_number(machine, "rand".into(), usual.value().unwrap_or(0) as u32, false);
        machine.state.get_mut::<World>().draws.push(Draw { seed, index, value });
        value
    });
    returns(terms.and(value, Term::word(i32::MAX as u32)))
}
