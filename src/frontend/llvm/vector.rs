//! Vectors, which are worked on one lane at a time.

use super::builder::{Builder, Operand, Value};
use super::integer::Integer;
use super::item::{Clause, Translated, clause, malformed};
use super::types::{Parts, Type};
use crate::ir::Class::Long;
use crate::ir::Rule;

pub fn lanes<'s>(vector: &Value) -> Translated<Vec<Value<'s>>> {
    let Some(Parts::Vector(lane, _)) = vector.of.parts() else { return malformed() };
    Ok(vector
        .parts
        .chunks(lane.width()?.div_ceil(64) as usize)
        .map(|parts| Value::new(lane.clone(), parts.into()))
        .collect())
}

impl<'s> Builder<'_, 's> {
    /// Applies an operation on scalars to scalars or to vectors. `result` is the type of a lane of
    /// the result, if it is not that of the first operand.
    pub fn each_lane(
        &mut self,
        operands: &[Value<'s>],
        result: Option<&Type>,
        mut operation: impl FnMut(&mut Self, &[Value<'s>]) -> Translated<Value<'s>>,
    ) -> Translated<Value<'s>> {
        let Some(Parts::Vector(lane, count)) = operands[0].of.parts() else { return operation(self, operands) };
        let (split, mut parts) = (operands.iter().map(lanes).collect::<Translated<Vec<_>>>()?, Vec::new());
        for at in 0..*count as usize {
            let own = split.iter().map(|lanes| lanes.get(at).cloned()).collect::<Option<Vec<_>>>();
            parts.extend(operation(self, &own.map_or_else(malformed, Ok)?)?.parts);
        }
        Ok(Value::new(self.module.types.vector(result.unwrap_or(lane).clone(), *count)?, parts))
    }

    /// `extractelement`, `insertelement` and `shufflevector`.
    pub fn lane_instruction(&mut self, opcode: &str, clauses: &[Clause<'s>]) -> Translated<Value<'s>> {
        let (vector, second) = (self.typed(&clauses[0])?, self.typed(clause(clauses, 1)?)?);
        let Some(Parts::Vector(lane, count)) = vector.of.parts() else { return malformed() };
        let last = if opcode == "extractelement" { second.clone() } else { self.typed(clause(clauses, 2)?)? };
        if opcode == "shufflevector" {
            let both = [lanes(&vector)?, lanes(&second)?].concat();
            let pick =
                |index: &Operand| if let Operand::Bits(index) = index { both.get(*index as usize) } else { None };
            let picked = last.parts.iter().map(pick).collect::<Option<Vec<_>>>().map_or_else(malformed, Ok)?;
            let parts = picked.into_iter().flat_map(|lane| lane.parts.clone()).collect();
            return Ok(Value::new(self.module.types.vector(lane.clone(), last.parts.len() as u64)?, parts));
        }
        let (size, index) = (self.module.types.size(lane), self.resize(&Integer::of(&last)?, 64, false));
        let (start, offset) = (self.spill(&vector)?, self.with_bits(Long, "mul", &index.limbs[0], size));
        self.check(Rule::Index, Long, &offset, &Operand::Bits(size * count));
        let address = self.binary(Long, "add", &start, &offset);
        if opcode == "extractelement" {
            return self.load(lane, &address);
        }
        self.store(&second, &address)?;
        self.load(&vector.of, &start)
    }
}
