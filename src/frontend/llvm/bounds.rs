//! Address arithmetic, and the bounds of the members and rows that it passes through.
//!
//! Bounds follow an expression such as `s.rows[i][j]` to its access. A cast ends them, as does storing
//! the pointer, which leaves `container_of`, unions and access by bytes to the bounds of the object.

use std::rc::Rc;

use super::builder::{Builder, Operand, Region, Target, Value, ZERO};
use super::describe::last_members;
use super::integer::Integer;
use super::item::{Translated, malformed};
use super::types::{Parts, Type};
use crate::ir::Class::Long;
use crate::ir::Rule;

/// A library function, and the argument that it writes through.
const WRITERS: [(&str, usize); 20] = [
    ("memcpy", 0),
    ("memmove", 0),
    ("mempcpy", 0),
    ("memset", 0),
    ("bzero", 0),
    ("explicit_bzero", 0),
    ("bcopy", 1),
    ("strcpy", 0),
    ("stpcpy", 0),
    ("strncpy", 0),
    ("strlcpy", 0),
    ("strcat", 0),
    ("strncat", 0),
    ("sprintf", 0),
    ("snprintf", 0),
    ("vsprintf", 0),
    ("vsnprintf", 0),
    ("fgets", 0),
    ("fread", 0),
    ("read", 1),
];
/// A library function, and an argument that it reads as many bytes from as its third says.
const READERS: [(&str, usize); 6] =
    [("memcpy", 1), ("memmove", 1), ("mempcpy", 1), ("memcmp", 0), ("memcmp", 1), ("write", 1)];

impl<'s> Builder<'_, 's> {
    /// `getelementptr`.
    pub fn element_address(&mut self, of: &Type, base: &Value<'s>, indices: &[Value]) -> Translated<Value<'s>> {
        let mut target = match base.target.as_deref() {
            Some(known) if known.of.as_ref() == Some(of) => known.clone(),
            Some(&Target { global: Some((name, offset)), .. }) => {
                self.part_of_global(name, offset, of).unwrap_or_default()
            }
            _ => Target::default(),
        };
        let (types, mut of, mut address) = (&self.module.types, of, base.only()?.clone());
        for (position, index) in indices.iter().enumerate() {
            let index = self.resize(&Integer::of(index)?, 64, true).limbs.remove(0);
            let (index, stride) = match (of.parts(), index) {
                // One array among several is a row.
                (parts, index) if position == 0 => {
                    target.is_enclosed |= indices.len() == 1 && matches!(parts, Some(Parts::Array(..)));
                    (index, types.size(of))
                }
                (Some(Parts::Struct { fields, is_union }), Operand::Bits(number)) => {
                    let (offset, field) = types.part(of, number)?;
                    target.is_enclosed =
                        !is_union && (target.is_enclosed || !self.is_last(of, fields, number as usize));
                    (target.is_member, of) = (true, field);
                    (Operand::Bits(offset), 1)
                }
                (Some(Parts::Array(element, _) | Parts::Vector(element, _)), index) => {
                    let (start, size, is_member) = (address.clone(), types.size(of), target.is_member);
                    target.regions.extend((target.is_enclosed && size > 0).then_some(Region {
                        start,
                        size,
                        offset: Some(0),
                        is_member,
                    }));
                    (target.is_enclosed, target.is_member, of) = (true, false, element);
                    (index, types.size(element))
                }
                _ => return malformed(),
            };
            let constant = if let Operand::Bits(index) = index { Some(index.wrapping_mul(stride)) } else { None };
            let distance = constant.map_or_else(|| self.with_bits(Long, "mul", &index, stride), Operand::Bits);
            address = self.binary(Long, "add", &address, &distance);
            for region in &mut target.regions {
                region.offset = region.offset.zip(constant).map(|(offset, distance)| offset.wrapping_add(distance));
            }
        }
        let target = Rc::new(Target { of: Some(of.clone()), global: None, ..target });
        Ok(Value { target: Some(target), ..Value::new(Type::Pointer, vec![address]) })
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

    /// The parts of a global that start at an offset, the outermost first. Clang writes a constant
    /// address without the way to it.
    fn parts_of_global(&self, name: &str, mut offset: u64) -> Option<Vec<Target<'s>>> {
        let (types, whole) = (&self.module.types, self.module.variable(self.module.globals.get(name)?).ok()?.0);
        let (mut of, mut target, mut found) = (&whole, Target::default(), Vec::new());
        loop {
            found.extend((offset == 0).then(|| Target { of: Some(of.clone()), ..target.clone() }));
            let (index, is_last) = match of.parts() {
                Some(Parts::Array(element, _)) if offset < types.size(of) => (offset / types.size(element), false),
                Some(Parts::Struct { fields, is_union: false }) => {
                    let number = fields.iter().rposition(|(start, _)| *start <= offset)?;
                    (number as u64, self.is_last(of, fields, number))
                }
                _ => return Some(found),
            };
            (target.is_enclosed, target.is_member) =
                (target.is_enclosed || !is_last, matches!(of.parts(), Some(Parts::Struct { .. })));
            let start;
            (start, of) = types.part(of, index).ok()?;
            offset -= start;
        }
    }

    fn part_of_global(&self, name: &str, offset: u64, of: &Type) -> Option<Target<'s>> {
        self.parts_of_global(name, offset)?.into_iter().find(|part| part.of.as_ref() == Some(of))
    }

    fn offset_in(&mut self, region: &Region, pointer: &Operand) -> Operand {
        region.offset.map_or_else(|| self.binary(Long, "sub", pointer, &region.start), Operand::Bits)
    }

    /// Comes before an access through the pointer, and gives its address.
    pub fn checked_address(&mut self, pointer: &Value) -> Translated<Operand> {
        let address = pointer.only()?;
        let regions = pointer.target.iter().flat_map(|target| &target.regions);
        for region in regions.filter(|region| region.offset.is_none_or(|offset| offset >= region.size)) {
            let offset = self.checking(|own| own.offset_in(region, address));
            self.check(Rule::Index, Long, &offset, &Operand::Bits(region.size));
        }
        Ok(address.clone())
    }

    /// The array member that a pointer is in. A library function may go through all the rows of an array.
    fn member(&self, pointer: &Value) -> Option<Region> {
        let target = pointer.target.as_deref()?;
        if let Some((name, offset @ 1..)) = target.global {
            let part = self
                .parts_of_global(name, offset)?
                .into_iter()
                .next()
                .filter(|part| part.is_member && part.is_enclosed)?;
            let array = part.of.filter(|of| matches!(of.parts(), Some(Parts::Array(..))))?;
            let (start, size) = (pointer.parts[0].clone(), self.module.types.size(&array));
            return Some(Region { start, size, offset: Some(0), is_member: true });
        }
        target.regions.iter().rfind(|region| region.is_member).cloned()
    }

    /// Keeps a call of a library function within the members that it is given.
    pub fn within_members<T>(&mut self, function: &str, arguments: &[Value], call: impl FnOnce(&mut Self) -> T) -> T {
        let member = |own: &Self, &(name, position): &(&str, usize)| {
            let pointer = arguments.get(position).filter(|_| name == function)?;
            Some((pointer.parts.first()?, own.member(pointer)?))
        };
        for reader in &READERS {
            if let (Some((pointer, region)), Some(Value { of: Type::Integer(64), parts, .. })) =
                (member(self, reader), arguments.get(2))
            {
                self.checking(|own| {
                    let offset = own.offset_in(&region, pointer);
                    let room = own.binary(Long, "sub", &Operand::Bits(region.size), &offset);
                    own.check(Rule::Length, Long, &parts[0], &room);
                });
            }
        }
        let written = WRITERS.iter().find_map(|writer| member(self, writer));
        written
            .iter()
            .for_each(|(_, region)| self.check(Rule::Fence, Long, &region.start, &Operand::Bits(region.size)));
        let result = call(self);
        written.iter().for_each(|_| self.check(Rule::Fence, Long, &ZERO, &ZERO));
        result
    }
}
