//! Address arithmetic, and the bounds of the members and rows that it passes through.
//!
//! An index that is used at once is held to its array by clang's guard. A pointer that goes further takes the array's
//! bounds with it, which `interp/members.rs` looks after.

use super::builder::{Builder, Operand, Position, Target, Value, ZERO};
use super::describe::last_members;
use super::designators::Purpose;
use super::integer::Integer;
use super::item::{Item, Translated, malformed};
use super::types::{Parts, Type};
use super::uses::Use;
use crate::ir::Class::Long;
use crate::ir::{ArrayShape, Rule};

/// What is known of a `getelementptr` beyond its operands.
#[derive(Default)]
pub struct Context<'s> {
    /// Clang names the result after the kind of expression.
    pub name: &'s str,
    pub uses: Use,
    /// Whether its last index has at most 32 bits.
    pub is_narrow: bool,
    /// Whether that index is the negation of a count.
    pub is_negated: bool,
    pub advance: Option<Rule>,
    pub guard: Option<IndexGuard>,
}

pub struct IndexGuard {
    pub index: Operand,
    pub count: Operand,
    pub may_be_count: bool,
}

/// The alignment that an address keeps when it moves by a multiple of `distance`.
pub fn moved_alignment(alignment: u64, distance: u64) -> u64 {
    if distance == 0 { alignment } else { alignment.min(1 << distance.trailing_zeros()) }
}

fn starts_with_array(of: &Type) -> bool {
    match of.parts() {
        Some(Parts::Struct { fields, .. }) => fields.first().is_some_and(|(_, first)| starts_with_array(first)),
        parts => matches!(parts, Some(Parts::Array(..))),
    }
}

impl<'s> Builder<'_, 's> {
    /// `getelementptr`.
    pub fn element_address(
        &mut self,
        of: &Type,
        base: &Value<'s>,
        indices: &[Value],
        mut context: Context,
    ) -> Translated<Value<'s>> {
        let indices = indices.iter().map(|index| Ok(self.resize(&Integer::of(index)?, 64, true).limbs.remove(0)));
        let indices = indices.collect::<Translated<Vec<Operand>>>()?;
        let (Some((first, rest)), mut target) = (indices.split_first(), base.known_target()) else {
            return malformed();
        };
        let types = &self.module.types;
        let is_whole = target.whole_size == Some(types.size(of));
        let is_in_range = match (of.parts(), &indices[..]) {
            (Some(Parts::Array(_, count)), [ZERO, Operand::Bits(index)]) => index < count,
            (Some(Parts::Struct { .. }), [ZERO, _]) => true,
            _ => context.guard.is_some(),
        };
        let needs_bounds = (context.uses.wanders || !is_in_range) && !context.name.starts_with("arrayinit");
        let purpose = if context.uses.spans_rows { Purpose::Bytes } else { Purpose::Any };
        let mut address = if needs_bounds && !is_whole {
            self.passed_on(base, purpose).only()?.clone()
        } else {
            base.only()?.clone()
        };
        if target.of.as_ref() != Some(of) {
            target.position = Position::Unknown;
        }
        let goes_back = context.is_negated || matches!(*first, Operand::Bits(bits) if (bits as i64) < 0);
        // This is how a program gets from a member to its struct, which clang's guard takes for a bad index.
        let is_container =
            goes_back && types.size(of) == 1 && context.name.starts_with("add.ptr") && !context.uses.is_accessed;
        context.guard.take_if(|_| is_container && !target.is_in_whole_array);
        self.check_move(of, &address, &indices, is_whole, &context)?;

        address = self.moved(&address, first, types.size(of), &mut target);
        match (rest, of.parts()) {
            // One array among several is a row.
            ([], Some(Parts::Array(..))) => target.position = Position::Element { is_first: *first == ZERO },
            ([], _) if is_container => address = self.assigned(Rule::Container, &address, 0),
            ([_, ..], Some(Parts::Struct { .. })) if target.position == Position::Unknown => {
                // An access that follows at once checks for null itself, and a constant is the idiom for `offsetof`.
                let is_unchecked = context.uses.wanders || !context.uses.leads_to_access;
                if is_unchecked && !target.is_in_variable && !matches!(address, Operand::Bits(_)) {
                    self.check(Rule::HasMembers, Long, &address, &ZERO);
                }
                if starts_with_array(of) && target.whole_size.is_none() && target.global.is_none() {
                    address = self.assigned(Rule::Enclosing, &address, types.size(of));
                }
            }
            _ => {}
        }
        let is_in_whole_array = is_whole && matches!(of.parts(), Some(Parts::Array(..)));
        let mut of = of;
        for index in rest {
            match (of.parts(), index) {
                (Some(Parts::Struct { fields, .. }), &Operand::Bits(number)) => {
                    let (lead, field) = types.part(of, number)?;
                    let outermost = match target.position {
                        Position::Unknown => Some(types.size(of)),
                        Position::Member { last_of, .. } => last_of,
                        Position::Element { .. } => None,
                    };
                    let last_of = outermost.filter(|_| self.is_last(of, fields, number as usize));
                    address = self.moved(&address, &Operand::Bits(1), lead, &mut target);
                    (target.position, of) = (Position::Member { lead, last_of }, field);
                }
                (Some(Parts::Array(element, count) | Parts::Vector(element, count)), index) => {
                    if let Some(shape) =
                        self.array_shape(of, *count, target.position, index, &context).filter(|_| needs_bounds)
                    {
                        address = self.assigned(Rule::Member, &address, shape.to_bits());
                    }
                    address = self.moved(&address, index, types.size(element), &mut target);
                    let is_first = *index == ZERO && target.position != Position::Element { is_first: false };
                    (target.position, of) = (Position::Element { is_first }, element);
                }
                _ => return malformed(),
            }
        }
        Ok(Value::pointer(
            address,
            Target { of: Some(of.clone()), whole_size: None, is_in_whole_array, global: None, ..target },
        ))
    }

    fn moved(&mut self, address: &Operand, index: &Operand, stride: u64, target: &mut Target) -> Operand {
        let constant = if let Operand::Bits(index) = index { Some(index.wrapping_mul(stride)) } else { None };
        target.alignment = moved_alignment(target.alignment, constant.unwrap_or(stride));
        let distance = constant.map_or_else(|| self.with_bits(Long, "mul", index, stride), Operand::Bits);
        self.binary(Long, "add", address, &distance)
    }

    /// Checks the last index, unless the access that follows is sure to find all that would be wrong with it.
    fn check_move(
        &mut self,
        of: &Type,
        address: &Operand,
        indices: &[Operand],
        is_whole: bool,
        context: &Context,
    ) -> Translated<()> {
        let is_plain_access =
            context.is_narrow && context.uses.leads_to_access && !context.uses.escapes && !context.uses.wanders;
        match (&context.guard, context.advance, indices) {
            (Some(guard), ..)
                if is_plain_access && is_whole && !guard.may_be_count && guard.count != ZERO && indices.len() == 2 => {}
            (Some(guard), ..) => self.check_index(guard),
            (None, Some(rule), [index] | [ZERO, index]) if !is_plain_access && *index != ZERO => {
                let element = if indices.len() == 1 { of } else { self.module.types.part(of, 0)?.1 };
                let stride = self.module.types.size(element).min(u32::MAX.into()) as u32;
                self.check_with(rule, Long, [address, index], stride);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn check_index(&mut self, guard: &IndexGuard) {
        self.check_with(Rule::Index, Long, [&guard.index, &guard.count], guard.may_be_count.into());
    }

    /// The bounds that a pointer to an element of this array takes with it, if they may be less than its object's.
    fn array_shape(
        &self,
        of: &Type,
        count: u64,
        position: Position,
        index: &Operand,
        context: &Context,
    ) -> Option<ArrayShape> {
        let (lead, open_in) = match position {
            Position::Unknown => return None,
            // The address of the first element of the first row stands for all the rows.
            Position::Element { is_first: true } if *index == ZERO && context.name.starts_with("arrayidx") => {
                return None;
            }
            Position::Element { .. } if context.uses.spans_rows => return None,
            Position::Element { .. } if context.uses.is_taken_as_bytes && self.module.types.size(of) > count => {
                return None;
            }
            Position::Element { .. } => (0, 0),
            Position::Member { lead, last_of: None } => (lead, 0),
            // A last member of one element always stands for a longer one.
            Position::Member { lead, last_of: Some(outermost) } => {
                (lead, u32::try_from(outermost).ok().filter(|_| count > 1)?)
            }
        };
        ArrayShape::new(self.module.types.size(of), lead, open_in)
    }

    /// Bytes at the end may be a member or padding, which only the debug information can tell.
    fn is_last(&self, whole: &Type, fields: &[(u64, Type)], number: usize) -> bool {
        let is_bytes =
            |of: &Type| *of == Type::Integer(8) || matches!(of.parts(), Some(Parts::Array(Type::Integer(8), _)));
        match &fields[number + 1..] {
            [] => true,
            [(_, after)] if is_bytes(after) && fields[number].1.parts().is_some() => {
                let known = self.module.last_members.get_or_init(|| last_members(&self.module.metadata));
                known.contains(&(self.module.types.size(whole), fields[number].0))
            }
            _ => false,
        }
    }

    /// A constant address as an operand.
    pub fn global_address(&mut self, name: &'s str, offset: u64) -> Value<'s> {
        let (global, symbol) = (self.module.globals.get(name), self.module.symbol(name));
        let is_thread_local = global.is_some_and(|global| global.has(&["thread_local"]));
        let symbol = if is_thread_local { format!("thread {symbol}").into() } else { symbol };
        let address = self.with_bits(Long, "add", &Operand::Named(symbol), offset);
        let alignment = global.and_then(|global| global.attribute("align")).and_then(Item::number).unwrap_or(0);
        let of = global.and_then(|global| self.module.variable(global).ok()).map(|(of, _)| of).filter(|_| offset == 0);
        let whole_size = of.as_ref().map(|of| self.module.types.size(of));
        let alignment = moved_alignment(alignment, offset);
        Value::pointer(
            address,
            Target {
                of,
                alignment,
                whole_size,
                is_in_variable: true,
                global: Some((name, offset)),
                ..Target::default()
            },
        )
    }

    /// A value that is stored or passed. A constant address within a global gets its bounds here.
    pub fn passed_on(&mut self, value: &Value<'s>, purpose: Purpose) -> Value<'s> {
        let Some((name, offset)) = value.target.as_ref().and_then(|target| target.global) else { return value.clone() };
        let array = self.module.designated(name, offset, self.location, purpose);
        let Some((start, shape)) =
            array.and_then(|array| Some((array.start, ArrayShape::new(array.size, array.lead, 0)?)))
        else {
            return value.clone();
        };
        let array = self.global_address(name, start).parts.remove(0);
        let array = self.assigned(Rule::Member, &array, shape.to_bits());
        Value { parts: vec![self.with_bits(Long, "add", &array, offset - start)], ..value.clone() }
    }
}
