//! Which variables a function may meet, and which of them anything may have changed.

use rustc_hash::FxHashSet;

use super::{Definition, Program};
use crate::ir::{Function, InstructionKind, Opcode, Operand, Symbol};
use crate::memory::ObjectId;

/// The symbols that an address which the function stores to is computed from.
fn stored_to(function: &Function) -> FxHashSet<&Symbol> {
    let (mut sources, mut pending) = (vec![Vec::new(); function.temporaries.len()], Vec::new());
    for block in &function.blocks {
        block.phis.iter().for_each(|phi| sources[phi.result.0 as usize].extend(phi.inputs.iter().map(|own| &own.1)));
        for instruction in &block.instructions {
            match &instruction.kind {
                InstructionKind::Assign {
                    result,
                    opcode: Opcode::Add | Opcode::Sub | Opcode::Copy,
                    first,
                    second,
                    ..
                } => sources[result.0 as usize].extend([first].into_iter().chain(second)),
                InstructionKind::Store { address, .. } | InstructionKind::Blit { target: address, .. } => {
                    pending.push(address)
                }
                _ => {}
            }
        }
    }
    let mut symbols = FxHashSet::default();
    while let Some(operand) = pending.pop() {
        match operand {
            Operand::Temp(temp) => pending.append(&mut sources[temp.0 as usize]),
            Operand::Symbol(symbol) => drop(symbols.insert(symbol)),
            Operand::Bits(_) => {}
        }
    }
    symbols
}

impl Program {
    /// The writable globals of the user's that the function mentions, or anything that it mentions does.
    pub fn variables_of(&self, function: u32) -> Vec<ObjectId> {
        let mut pending = vec![self.function(function).symbol];
        let (mut seen, mut found) = (FxHashSet::from_iter(pending.clone()), Vec::new());
        while let Some(id) = pending.pop() {
            let symbol = &self.symbols[id.0 as usize];
            if !symbol.built_in && matches!(&symbol.definition, Definition::Data(data) if !data.is_read_only()) {
                found.push(id);
            }
            pending.extend(self.references(id).into_iter().filter(|&other| seen.insert(other)));
        }
        found
    }

    /// Whether the user's own code in the entry's program names this part of the built-in library.
    pub fn mentions(&self, entry: u32, name: &str) -> bool {
        let own =
            (0..).zip(&self.functions).filter(|(number, own)| !own.built_in && self.is_linked_with(*number, entry));
        let (files, name) = (FxHashSet::from_iter(own.map(|(_, function)| function.ir.span.file)), Symbol::from(name));
        files
            .into_iter()
            .filter_map(|file| self.scopes.get(&(file, name.clone())))
            .any(|id| self.symbols[id.0 as usize].built_in)
    }

    pub fn is_exported(&self, id: ObjectId) -> bool {
        matches!(self.symbol(id).map(|own| &own.definition), Some(Definition::Data(data)) if data.linkage.export)
    }

    /// The globals that some function stores to by name.
    pub fn assigned_globals(&self) -> FxHashSet<ObjectId> {
        let own = self.functions.iter().filter(|function| !function.built_in).map(|function| &function.ir);
        let named = own.flat_map(|ir| stored_to(ir).into_iter().map(|name| self.address_of(ir.span.file, name)));
        named.filter_map(|address| address.origin().as_object()).collect()
    }

    /// The symbol of that name in a unit. A literal's name means nothing outside its own.
    pub fn namesake(&self, id: ObjectId, unit: usize) -> Option<ObjectId> {
        let symbol = self.symbol(id)?;
        let is_it = |other: &super::Symbol| other.unit == unit && other.name == symbol.name;
        match symbol.unit == unit {
            true => Some(id),
            false if symbol.name.starts_with(".Lstring.") => None,
            false => self.symbols.iter().position(is_it).map(|at| ObjectId(at as u32)),
        }
    }

    pub fn unit_of(&self, function: u32) -> usize {
        self.symbols[self.function(function).symbol.0 as usize].unit
    }
}
