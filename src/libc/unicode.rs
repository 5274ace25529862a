//! The locale, and what Unicode says of a character outside ASCII. glibc's tables may be of another version.

use std::sync::Arc;

use unicode_width::UnicodeWidthChar;

use super::math::approximate;
use super::outside::concrete;
use super::{Arguments, Function, returns};
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::world::{Approximated, World};

/// In the order of `prelude/wide_classes.c`.
#[derive(Debug, Clone, Copy)]
enum Property {
    IsLetter,
    IsUpper,
    IsLower,
    IsSpace,
    IsPrintable,
    AsUpper,
    AsLower,
    Width,
}

/// Between them these have each value of each property.
const SAMPLES: [char; 8] = ['é', 'É', '\u{80}', '\u{2003}', '\u{300}', '€', '漢', '\u{2028}'];

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "__qsym_is_utf8" => |machine, _| returns(Term::word(machine.state.get::<World>().is_utf8.into())),
        "__qsym_set_utf8" => |machine, arguments| {
            machine.state.get_mut::<World>().is_utf8 = concrete(machine, arguments, 0, 8)? != 0;
            Ok(Returned::Nothing)
        },
        "__qsym_unicode" => property,
        _ => return None,
    })
}

fn property(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    use Property::*;
    let character = arguments.integer(machine, 0, 32)?;
    let property = [IsLetter, IsUpper, IsLower, IsSpace, IsPrintable, AsUpper, AsLower, Width]
        [concrete(machine, arguments, 1, 32)? as usize];
    if let Some(character) = character.value() {
        return returns(Term::word(property.compute(&[character]) as u32));
    }
    let result = approximate(machine, &format!("{property:?}"), vec![character], 32, Arc::new(property));
    let most = match property {
        AsUpper | AsLower => u32::MAX,
        Width => 2,
        _ => 1,
    };
    machine.assume(machine.terms.ule(result, Term::word(most)))?;
    returns(result)
}

impl Approximated for Property {
    fn compute(&self, arguments: &[u64]) -> u64 {
        let Some(character) = char::from_u32(arguments[0] as u32) else {
            return if matches!(self, Property::AsUpper | Property::AsLower) { arguments[0] } else { 0 };
        };
        let only = |all: Vec<char>| u64::from(if let [only] = all[..] { only } else { character });
        match self {
            Property::IsLetter => character.is_alphanumeric().into(),
            Property::IsUpper => character.is_uppercase().into(),
            Property::IsLower => character.is_lowercase().into(),
            // A space that must not break a line does not count, nor does the control for the next line.
            Property::IsSpace => {
                (character.is_whitespace() && !"\u{85}\u{a0}\u{2007}\u{202f}".contains(character)).into()
            }
            Property::IsPrintable => (!character.is_control() && !"\u{2028}\u{2029}".contains(character)).into(),
            Property::AsUpper => only(character.to_uppercase().collect()),
            Property::AsLower => only(character.to_lowercase().collect()),
            Property::Width => character.width().unwrap_or(0) as u64,
        }
    }

    fn candidates(&self, _: &[u64], _: u64) -> Vec<Vec<u64>> {
        SAMPLES.map(|sample| vec![sample.into()]).into()
    }
}
