//! The instructions that stay within their block, and their operands.

use super::atomics::orders;
use super::bounds::Context;
use super::builder::{Builder, Operand, Value, ZERO};
use super::constant::{Constant, Written, take_operand};
use super::data::elements;
use super::designators::Purpose;
use super::integer::Integer;
use super::item::{Clause, Item, Translated, clause, has_word, malformed, predicate};
use super::module::Definition;
use super::types::{Parts, Type};
use crate::ir::Class::Long;
use crate::ir::{Manner, Rule};
use crate::target::System;

pub fn void<'s>() -> Value<'s> {
    Value::new(Type::Void, Vec::new())
}

impl<'s> Builder<'_, 's> {
    pub fn zeros(&self, of: &Type) -> Translated<Value<'s>> {
        Ok(Value::new(of.clone(), vec![ZERO; self.classes(of)?.len()]))
    }

    /// The operand after a type.
    pub fn typed(&mut self, mut items: &[Item<'s>]) -> Translated<Value<'s>> {
        let of = self.module.types.take(&mut items)?;
        self.value(&of, take_operand(&mut items)?)
    }

    pub fn value(&mut self, of: &Type, written: Written<'_, 's>) -> Translated<Value<'s>> {
        match written {
            Written::Item(Item::Local(name)) => match self.values.get(name) {
                Some(value) if value.of == *of => Ok(value.clone()),
                Some(_) => malformed(),
                // What should have made it was a gap, so no path gets here.
                None => self.zeros(of),
            },
            Written::Item(Item::Word("poison")) if of.parts().is_none() => {
                Err("a constant expression that C leaves undefined".into())
            }
            Written::Item(Item::Word("zeroinitializer" | "undef" | "poison")) => self.zeros(of),
            _ if of.parts().is_some() => {
                let parts = elements(written, of)?.into_iter().map(|element| match &element[..] {
                    [.., Item::Word("poison")] => self.zeros(&self.module.types.of(element)?),
                    _ => self.typed(element),
                });
                let parts = parts.collect::<Translated<Vec<_>>>()?.into_iter().flat_map(|value| value.parts).collect();
                self.fitted(of, parts)
            }
            _ => match (self.module.constant(of, written), written) {
                (Ok(Constant { base: None, limbs }), _) => {
                    Ok(Value::new(of.clone(), limbs.into_iter().map(Operand::Bits).collect()))
                }
                (Ok(Constant { base: Some(name), limbs }), _) => {
                    Ok(Value { of: of.clone(), ..self.global_address(name, limbs[0]) })
                }
                (Err(_), Written::Expression(operator, flags, [first, rest @ ..])) => {
                    let value = self.instruction(operator, &[&[[flags, first].concat()], rest].concat())?;
                    if value.of == *of { Ok(value) } else { malformed() }
                }
                (Err(why), _) => Err(why),
            },
        }
    }

    pub fn fitted(&self, of: &Type, parts: Vec<Operand>) -> Translated<Value<'s>> {
        if parts.len() == self.classes(of)?.len() { Ok(Value::new(of.clone(), parts)) } else { malformed() }
    }

    /// Two operands, of which the second may leave out the type.
    pub fn pair(&mut self, clauses: &[Clause<'s>]) -> Translated<[Value<'s>; 2]> {
        let (first, mut second) = (self.typed(clause(clauses, 0)?)?, clause(clauses, 1)?);
        if second.len() > 1
            && matches!(second[0], Item::Word(word) if word == "ptr" || word.strip_prefix('i').is_some_and(|width| width.parse::<u32>().is_ok()))
        {
            self.module.types.take(&mut second)?;
        }
        let second = self.value(&first.of, take_operand(&mut second)?)?;
        Ok([first, second])
    }

    /// For `VALUE to TYPE`, where the value is about to be cut and to shift one of the type.
    pub fn check_wide_count(&mut self, items: &[Item<'s>]) -> Translated<()> {
        let at = items.iter().position(|item| *item == Item::Word("to")).map_or_else(malformed, Ok)?;
        if let Type::Integer(width) = self.module.types.of(&items[at..])? {
            let limits = std::iter::once(width.into()).chain(std::iter::repeat(1));
            for (limb, limit) in self.typed(&items[..at])?.parts.iter().zip(limits) {
                self.check(Rule::ShiftCount, Long, limb, &Operand::Bits(limit));
            }
        }
        Ok(())
    }

    /// Also serves for constant expressions that the linker cannot work out.
    pub fn instruction(&mut self, opcode: &str, clauses: &[Clause<'s>]) -> Translated<Value<'s>> {
        let (first, types) = (clause(clauses, 0)?, &self.module.types);
        let value = match opcode {
            "load" => {
                let (of, pointer) = (types.of(first)?, self.typed(clause(clauses, 1)?)?);
                self.in_manner(self.manner_of(clauses, &pointer), |own| own.load(&of, pointer.only()?))?
            }
            "store" => {
                let (value, pointer) = (self.typed(first)?, self.typed(clause(clauses, 1)?)?);
                let value = self.passed_on(&value, Purpose::Any);
                self.in_manner(self.manner_of(clauses, &pointer), |own| own.store(&value, pointer.only()?))
                    .map(|()| void())?
            }
            "getelementptr" => self.address_instruction(clauses, Context::default())?,
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "and" | "or" | "xor" | "shl" | "lshr"
            | "ashr" => {
                let operands = self.pair(clauses)?;
                self.each_lane(&operands, None, |own, lanes| {
                    let (a, b) = (own.integer(&lanes[0])?, own.integer(&lanes[1])?);
                    own.check_arithmetic(opcode, has_word(first, "nsw"), &a, &b)?;
                    own.arithmetic(opcode, &a, &b).map(Integer::value)
                })?
            }
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
                let operands = self.pair(clauses)?;
                self.each_lane(&operands, None, |own, lanes| own.float_arithmetic(opcode, &lanes[0], &lanes[1]))?
            }
            "fneg" => {
                let operand = self.typed(first)?;
                self.each_lane(&[operand], None, |own, lanes| own.change_sign("xor", &lanes[0]))?
            }
            "icmp" | "fcmp" => {
                let test = predicate(first, |word| matches!(word.len(), 2 | 3) && !["nsz", "afn"].contains(&word))?;
                let operands = self.pair(clauses)?;
                self.each_lane(&operands, Some(&Type::Integer(1)), |own, lanes| {
                    let holds = match opcode {
                        "icmp" => {
                            let [a, b] = [own.number(&lanes[0])?, own.number(&lanes[1])?];
                            own.compare(test, &a, &b)?
                        }
                        _ => own.compare_floats(test, &lanes[0], &lanes[1])?,
                    };
                    Ok(Value::new(Type::Integer(1), vec![holds]))
                })?
            }
            "select" => {
                let [condition, yes, no] = [0, 1, 2].map(|position| self.typed(clause(clauses, position)?));
                let (condition, yes, no) =
                    (condition?, self.passed_on(&yes?, Purpose::Any), self.passed_on(&no?, Purpose::Any));
                let pick = |own: &mut Self, lanes: &[Value<'s>]| {
                    own.choose(lanes[2].only()?, &lanes[0], &lanes[1]).and_then(|parts| own.fitted(&lanes[0].of, parts))
                };
                if condition.of.parts().is_some() {
                    self.each_lane(&[yes, no, condition], None, pick)?
                } else {
                    pick(self, &[yes, no, condition])?
                }
            }
            // Clang leaves this to the back end only for a scalar on Apple's arm64.
            "va_arg" => {
                let (list, of) = (self.typed(first)?, types.of(clause(clauses, 1)?)?);
                let [class] = self.classes(&of)?[..] else { return Err("a variadic argument of 128 bits".into()) };
                Value::new(of, vec![self.unary(class, "vaarg", list.only()?)])
            }
            "freeze" => self.typed(first)?,
            "extractvalue" | "insertvalue" => self.part_instruction(opcode == "insertvalue", clauses)?,
            "extractelement" | "insertelement" | "shufflevector" => self.lane_instruction(opcode, clauses)?,
            "atomicrmw" | "cmpxchg" | "fence" => self.atomic(opcode, clauses)?,
            _ if let Some(at) = first.iter().position(|item| *item == Item::Word("to")) => {
                let (value, to) = (self.typed(&first[..at])?, types.of(&first[at..])?);
                match to.parts() {
                    Some(Parts::Vector(lane, _)) if opcode != "bitcast" => {
                        self.each_lane(&[value], Some(lane), |own, lanes| own.cast(opcode, &lanes[0], lane))?
                    }
                    _ => self.cast(opcode, &value, &to)?,
                }
            }
            _ => return Err(format!("the instruction `{opcode}`")),
        };
        Ok(Value { target: value.target, ..self.fitted(&value.of, value.parts)? })
    }

    /// Under a system, no variable is a device's register. Without one, an interrupt may share any global.
    fn manner_of(&self, clauses: &[Clause], pointer: &Value) -> Manner {
        let words = &clauses[0];
        if has_word(words, "atomic") {
            return orders(clauses).next().unwrap_or(Manner::STRONGEST);
        }
        let (target, is_bare) = (pointer.known_target(), self.module.types.target.system == System::Bare);
        let is_defined_here =
            |(name, _)| self.module.globals.get(name).is_some_and(|own| own.definition == Definition::Data);
        let is_volatile = match has_word(words, "volatile") {
            true => is_bare || !target.is_in_variable,
            false => is_bare && target.global.is_some_and(is_defined_here),
        };
        if is_volatile { Manner::VOLATILE } else { Manner::PLAIN }
    }

    fn integer(&self, value: &Value) -> Translated<Integer> {
        if let Type::Float(_) = value.of { malformed() } else { Integer::of(value) }
    }

    /// The same, with only the bits that a pointer has on the target.
    fn number(&mut self, value: &Value) -> Translated<Integer> {
        match value.of {
            Type::Pointer => Ok(Integer { width: 64, limbs: vec![self.wrapped_address(value.only()?)] }),
            _ => self.integer(value),
        }
    }

    fn cast(&mut self, opcode: &str, value: &Value<'s>, to: &Type) -> Translated<Value<'s>> {
        let bits = match opcode {
            "bitcast" | "addrspacecast" if value.of == *to => return Ok(value.clone()),
            "bitcast" if value.of.parts().is_some() || to.parts().is_some() => {
                let address = self.spill(value)?;
                return self.load(to, &address);
            }
            "bitcast" => self.bits(value)?,
            "trunc" | "zext" | "sext" => self.resize(&self.integer(value)?, to.width()?, opcode == "sext"),
            "ptrtoint" | "ptrtoaddr" | "inttoptr" => {
                let address = self.resize(&self.integer(value)?, self.module.types.target.pointer_bits().into(), false);
                self.resize(&address, to.width()?, false)
            }
            "fptosi" | "fptoui" => self.float_to_integer(value, opcode == "fptosi", to.width()?)?,
            "sitofp" | "uitofp" => return self.integer_to_float(&self.integer(value)?, opcode == "sitofp", to),
            "fpext" | "fptrunc" => return self.resize_float(value, to),
            _ => return Err(format!("the instruction `{opcode}`")),
        };
        self.with_type(bits, to)
    }

    /// `extractvalue` and `insertvalue`.
    fn part_instruction(&mut self, inserts: bool, clauses: &[Clause<'s>]) -> Translated<Value<'s>> {
        let (mut whole, types) = (self.typed(&clauses[0])?, &self.module.types);
        let (mut of, mut first) = (&whole.of, 0);
        for index in clauses.iter().skip(1 + usize::from(inserts)) {
            let index =
                index[0].number().filter(|&index| index < whole.parts.len() as u64).map_or_else(malformed, Ok)?;
            first += (0..index)
                .map(|earlier| Ok(self.classes(types.part(of, earlier)?.1)?.len()))
                .sum::<Translated<usize>>()?;
            of = types.part(of, index)?.1;
        }
        let (of, end) = (of.clone(), first + self.classes(of)?.len());
        let own = whole.parts.get(first..end).map_or_else(malformed, |own| Ok(own.to_vec()))?;
        if !inserts {
            return Ok(Value::new(of, own));
        }
        whole.parts.splice(first..end, self.typed(clause(clauses, 1)?)?.parts);
        Ok(whole)
    }

    pub fn address_instruction(&mut self, clauses: &[Clause<'s>], context: Context) -> Translated<Value<'s>> {
        let of = self.module.types.of(clause(clauses, 0)?)?;
        let operands = clauses[1..].iter().map(|operand| self.typed(operand)).collect::<Translated<Vec<_>>>()?;
        let Some((base, indices)) = operands.split_first() else { return malformed() };
        self.element_address(&of, base, indices, context)
    }
}
