//! A call, and C's rules on what is passed to it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::abi::Passing;
use super::builder::{Builder, Operand, Target, Value, ZERO, class};
use super::constant::{Written, take_operand};
use super::designators::Purpose;
use super::item::{Bracket, Clause, Item, Translated, after, clause, has_word, malformed};
use super::module::{Definition, Global, Module};
use super::statement::local;
use super::types::Type;
use super::uses::{Uses, takes_bytes};
use crate::ir::Class::Long;
use crate::ir::Rule;

impl<'s> Module<'s> {
    /// A number for a function's type. It leaves out what every compiler lets differ: signs, and what pointers point to.
    fn prototype(&self, result: &Type, parameters: &[Clause<'s>]) -> Translated<u64> {
        let spell = |of: &Type| match of {
            Type::Composite(composite) => format!("{} bytes", composite.size),
            scalar => format!("{scalar:?}"),
        };
        let mut types = vec![spell(result)];
        for parameter in parameters.iter().filter(|parameter| parameter[..] != [Item::Word("...")]) {
            types.push(spell(&match after(parameter, "byval").or_else(|| after(parameter, "sret")) {
                Some(Item::Group(_, inner)) => self.types.of(inner.first().map_or(&[], Vec::as_slice))?,
                _ => self.types.of(parameter)?,
            }));
        }
        Ok(FxBuildHasher.hash_one(types))
    }

    pub fn prototype_of(&self, function: &Global<'s>) -> Option<u64> {
        let (result, parameters) = function.header().ok()?;
        self.prototype(&self.types.of(result).ok()?, parameters).ok()
    }
}

fn purpose_of(library_function: &str) -> Purpose {
    match library_function {
        name if takes_bytes(name) => Purpose::Bytes,
        "fgets" | "sprintf" | "snprintf" | "vsprintf" | "vsnprintf" | "strcpy" | "stpcpy" | "strncpy" | "strlcpy"
        | "strcat" | "strncat" | "strlcat" | "strlen" | "strcmp" | "strchr" | "strdup" | "puts" => Purpose::String,
        _ => Purpose::Any,
    }
}

impl<'s> Builder<'_, 's> {
    pub fn call_instruction(&mut self, clauses: &[Clause<'s>], uses: &Uses) -> Translated<Value<'s>> {
        let module = self.module;
        let mut items = clause(clauses, 0)?;
        let (result, fixed) = match module.types.take(&mut items)? {
            Type::Function(result, fixed) => (Type::clone(&result), fixed),
            result => (result, None),
        };
        if has_word(items, "asm") {
            return self.assembly(&clauses.concat(), &result);
        }
        let written = take_operand(&mut items)?;
        let [Item::Group(Bracket::Round, list), ..] = items else { return malformed() };
        let name = if let Written::Item(Item::Global(name)) = written { name } else { "" };
        let is_elsewhere =
            |name: &str| module.globals.get(name).is_some_and(|global| global.definition == Definition::Elsewhere);
        let purpose = if is_elsewhere(name) { purpose_of(name) } else { Purpose::Any };
        let values = list.iter().map(|argument| self.typed(argument)).collect::<Translated<Vec<_>>>()?;
        if is_elsewhere(name) && name.ends_with("scanf") {
            self.check_scanned_types(&list[..], &values, fixed);
        }
        let values = Vec::from_iter(values.iter().map(|value| self.passed_on(value, purpose)));
        // Clang has no guard for the assignment of a struct, but states the alignment of each side.
        for (argument, side) in list.iter().zip(&values).filter(|_| name.starts_with("llvm.memcpy")) {
            if let Some(alignment @ 2..) = after(argument, "align").and_then(Item::number) {
                self.check_aligned(side, alignment)?;
            }
        }
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            // An exclusive access is as wide as what its pointer is said to point to.
            let typed = |(argument, value): (&Clause<'s>, &Value<'s>)| match self.pointed_type(argument, value) {
                of @ Some(_) if intrinsic.starts_with("arm.") => {
                    Value::pointer(value.parts[0].clone(), Target { of, ..Target::default() })
                }
                _ => value.clone(),
            };
            return self.intrinsic(intrinsic, &result, &Vec::from_iter(list.iter().zip(&values).map(typed)));
        }
        for (argument, value) in list.iter().zip(&values).filter(|(argument, _)| has_word(argument, "noundef")) {
            self.check_defined(local(argument), value, false, uses);
        }
        let callee = self.value(&Type::Pointer, written)?;
        // Old code declares the functions of other files loosely, so those are held only to what the machine needs.
        let prototype = module.prototype(&result, &list[..fixed.unwrap_or(list.len()).min(list.len())])?;
        let named = callee.known_target().global.and_then(|(name, _)| module.globals.get(name));
        if named.is_none_or(|named| {
            named.definition != Definition::Elsewhere && module.prototype_of(named) != Some(prototype)
        }) {
            self.check(Rule::Prototype, Long, callee.only()?, &Operand::Bits(prototype));
        }
        let passings = list.iter().map(|argument| self.passing(argument)).collect::<Translated<Vec<Passing>>>()?;
        self.latest_callee = callee.only()?.clone();
        self.call(callee.only()?, &result, &Vec::from_iter(values.into_iter().zip(passings)), fixed)
    }

    /// For a scalar that is passed or returned. A parameter was checked by the caller, and a result by the callee.
    pub fn check_defined(&mut self, name: Option<&str>, value: &Value, is_result: bool, uses: &Uses) {
        let is_checked = |name: &str| {
            uses.definition(name).is_none_or(|made| made.is_call())
                || uses.loaded_from(name).is_some_and(|slot| slot.ends_with(".addr"))
        };
        if let ([part], None) = (&value.parts[..], value.of.parts())
            && name.is_some_and(|name| !is_checked(name))
            && !value.known_target().is_in_variable
        {
            self.check(Rule::Defined, class(&value.of), part, &Operand::Bits(is_result.into()));
        }
    }

    /// What the two sides of a copy of a fixed size may be: the same object, as in an assignment, or apart.
    pub fn check_apart(&mut self, sides: [&Value; 2], size: u64) -> Translated<()> {
        if sides.iter().all(|side| side.known_target().whole_size != Some(size)) {
            self.check_with(Rule::Apart, Long, [sides[0].only()?, sides[1].only()?], size.min(u32::MAX.into()) as u32);
        }
        Ok(())
    }

    pub fn check_no_return(&mut self, function: &Operand) {
        self.check(Rule::NoReturn, Long, function, &ZERO);
    }
}
