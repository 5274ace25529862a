//! SV-COMP's properties, each as a choice of checks.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use clap::ValueEnum;

use crate::machine::{FunctionModel, Models};
use crate::outcome::FaultKind;
use crate::world;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Property {
    UnreachCall,
    ValidMemsafety,
    NoOverflow,
}

/// Each property, with its name and the formulas of its `.prp` file, without spaces.
const PROPERTIES: [(Property, &str, &[&str]); 4] = [
    (Property::UnreachCall, "unreach-call", &["G!call(reach_error())"]),
    (Property::UnreachCall, "unreach-call", &["G!call(__VERIFIER_error())"]),
    (Property::ValidMemsafety, "valid-memsafety", &["Gvalid-deref", "Gvalid-free", "Gvalid-memtrack"]),
    (Property::NoOverflow, "no-overflow", &["G!overflow"]),
];

impl Property {
    pub fn named(name: &str) -> Option<Property> {
        PROPERTIES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    fn is_violated_by(self, kind: FaultKind) -> bool {
        match self {
            Property::UnreachCall => kind == FaultKind::Assertion,
            Property::NoOverflow => matches!(kind, FaultKind::SignedOverflow | FaultKind::DivisionOverflow),
            Property::ValidMemsafety => kind.misuses_memory() || kind == FaultKind::Leak,
        }
    }

    /// The checks that it turns off.
    pub fn allowed(self) -> impl Iterator<Item = FaultKind> {
        FaultKind::value_variants().iter().copied().filter(move |&kind| !self.is_violated_by(kind))
    }

    /// The call of `reach_error` is the violation, whatever its body does. `abort` and a failed `assert`
    /// only end the program, which may have lost a block by then.
    pub fn add_models(self, models: &mut Models) {
        let stop: FunctionModel = Arc::new(|machine, _| {
            world::check_leaks(machine, machine.state.registers.clone(), true)?;
            Err(machine.fault(FaultKind::Abort, "the program aborts").into())
        });
        for name in ["abort", "__assert_fail"] {
            models.0.push((name.into(), stop.clone()));
        }
        for name in ["reach_error", "__VERIFIER_error"].into_iter().filter(|_| self == Property::UnreachCall) {
            models.0.extend(crate::libc::find_model(name).map(|model| (name.into(), model)));
        }
    }

    /// Reads lines such as `CHECK( init(main()), LTL(G ! overflow) )`.
    fn from_formulas(text: &str) -> Option<Property> {
        let text: String = text.chars().filter(|letter| !letter.is_whitespace() && *letter != '\u{feff}').collect();
        let formula = |check| str::split_once(check, ",LTL(")?.1.strip_suffix("))");
        let mut formulas: Vec<&str> = text.split("CHECK(").skip(1).map(formula).collect::<Option<_>>()?;
        formulas.sort_unstable();
        PROPERTIES.iter().find(|(.., known)| *known == formulas).map(|&(property, ..)| property)
    }
}

impl FromStr for Property {
    type Err = String;

    fn from_str(word: &str) -> Result<Property, String> {
        const KNOWN: &str = "the properties are unreach-call, valid-memsafety and no-overflow";
        if !word.ends_with(".prp") {
            return Property::named(word).ok_or(KNOWN.into());
        }
        let text = std::fs::read_to_string(word).map_err(|error| format!("the file cannot be read: {error}"))?;
        Property::from_formulas(&text).ok_or_else(|| format!("the file states some other property; {KNOWN}"))
    }
}

impl fmt::Display for Property {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(PROPERTIES.iter().find(|row| row.0 == *self).map_or("", |row| row.1))
    }
}
