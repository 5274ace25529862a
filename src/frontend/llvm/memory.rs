//! Loads and stores of any type. A width that QBE lacks is moved in pieces.

use super::builder::{Builder, Operand, Value, ZERO, class};
use super::integer::Integer;
use super::item::Translated;
use super::types::{Parts, Type};
use crate::ir::Class::Long;
use crate::ir::{Manner, Rule};

/// `qbe` writes a `blit` out in full, so a longer copy is a call.
const LONGEST_BLIT: u64 = 256;

impl<'s> Builder<'_, 's> {
    /// The offset and size of each access that makes up so many bytes of a scalar.
    fn pieces(&self, bytes: u32, scalar: &Type) -> Vec<(u64, u32)> {
        // An interrupt may come between the halves of a long.
        if bytes == 8
            && self.manner.has(Manner::VOLATILE)
            && !self.manner.has(Manner::ATOMIC)
            && self.module.types.target.is_32_bit()
            && !class(scalar).is_float()
        {
            return vec![(0, 4), (4, 4)];
        }
        let sizes = [8, 4, 2, 1].into_iter().filter(|size| bytes & size != 0);
        sizes.map(|size| ((bytes & !(2 * size - 1)).into(), size)).collect()
    }

    fn state_manner(&mut self, of: &Type) {
        if self.manner != Manner::PLAIN {
            let manner = if self.module.types.size(of) > 8 { self.manner | Manner::WIDE } else { self.manner };
            self.check_with(Rule::Manner, Long, [&ZERO, &ZERO], manner.0.into());
        }
    }

    /// Each part of a value: its offset, its bytes, and the scalar that it belongs to.
    fn layout(&self, of: &Type) -> Translated<Vec<(u64, u32, Type)>> {
        if let Some(Parts::Vector(Type::Integer(..8), _)) = of.parts() {
            return Err("a vector of bits in memory".into());
        }
        let limbs = |(offset, scalar): (u64, Type)| {
            let bytes = self.module.types.stored_bytes(&scalar) as u32;
            (0..bytes).step_by(8).map(move |at| (offset + u64::from(at), (bytes - at).min(8), scalar.clone()))
        };
        Ok(self.module.types.scalars(of)?.into_iter().flat_map(limbs).collect())
    }

    pub fn load(&mut self, of: &Type, address: &Operand) -> Translated<Value<'s>> {
        // `qbe` refuses a slot that is read before it is written, unless its address is also put to use.
        if self.untouched.remove(address) {
            self.early(|own| drop(own.unary(Long, "copy", address)));
        }
        let mut parts = Vec::new();
        for (offset, bytes, scalar) in self.layout(of)? {
            let (class, mut whole) = (class(&scalar), ZERO);
            for (within, size) in self.pieces(bytes, &scalar) {
                let opcode = if 8 * size == u32::from(class.bits()) {
                    "load"
                } else {
                    ["loadub", "loaduh", "loaduw"][size.ilog2() as usize]
                };
                let at = self.with_bits(Long, "add", address, offset + within);
                self.state_manner(of);
                let piece = self.unary(class, opcode, &at);
                whole = if within == 0 {
                    piece
                } else {
                    let raised = self.with_bits(class, "shl", &piece, 8 * within);
                    self.binary(class, "or", &whole, &raised)
                };
            }
            parts.push(whole);
        }
        match *of {
            Type::Integer(width) if width % 8 != 0 => Ok(self.extended(Integer { width, limbs: parts }, false).value()),
            _ => Ok(Value::new(of.clone(), parts)),
        }
    }

    pub fn store(&mut self, value: &Value, address: &Operand) -> Translated<()> {
        self.untouched.remove(address);
        for ((offset, bytes, scalar), part) in self.layout(&value.of)?.into_iter().zip(&value.parts) {
            let class = class(&scalar);
            for (within, size) in self.pieces(bytes, &scalar) {
                let letter =
                    if class.is_float() { class.letter() } else { ['b', 'h', 'w', 'l'][size.ilog2() as usize] };
                let piece = if within == 0 { part.clone() } else { self.with_bits(class, "shr", part, 8 * within) };
                let at = self.with_bits(Long, "add", address, offset + within);
                self.state_manner(&value.of);
                self.line(format_args!("store{letter} {piece}, {at}"));
            }
        }
        Ok(())
    }

    /// A copy of the value in memory, in a whole number of longs.
    pub fn spill(&mut self, value: &Value) -> Translated<Operand> {
        let address = self.scratch(self.module.types.size(&value.of).next_multiple_of(8));
        self.store(value, &address).map(|()| address)
    }

    /// An assignment, whose two sides may be the same object.
    pub fn copy(&mut self, target: &Operand, source: &Operand, size: &Operand) {
        match size {
            &ZERO => {}
            Operand::Bits(..=LONGEST_BLIT) => self.line(format_args!("blit {source}, {target}, {size}")),
            _ => self.line(format_args!("call $memmove(l {target}, l {source}, l {size})")),
        }
    }
}
