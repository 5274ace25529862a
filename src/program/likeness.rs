//! Whether two functions are the same code, down to all that they mention.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::{Definition, Program, operands};
use crate::ir::{Block, Data, DataItem, Function, InstructionKind, Operand, Symbol, successors};
use crate::memory::ObjectId;
use crate::source::FileId;

/// Symbols of the two sides that have to stand for each other, one to one.
struct Matching<'a> {
    program: &'a Program,
    partners: [FxHashMap<ObjectId, ObjectId>; 2],
    pending: Vec<[ObjectId; 2]>,
    files: [FileId; 2],
}

impl Program {
    /// Names of labels, temporaries, functions and literals may differ; those of variables may not.
    pub fn are_identical(&self, a: u32, b: u32) -> bool {
        let functions = [a, b].map(|function| self.function(function));
        let files = functions.map(|function| function.ir.span.file);
        let mut matching = Matching { program: self, partners: Default::default(), pending: Vec::new(), files };
        let mut alike = matching.pair(functions.map(|function| function.symbol));
        // Initialisers run before either function.
        let units = functions.map(|function| self.symbols[function.symbol.0 as usize].unit);
        for section in [".init_array", ".fini_array"] {
            let [x, y] = units.map(|unit| self.listed_in(unit, section));
            let symbol = |function: &u32| self.function(*function).symbol;
            alike &= each(&x, &y, |x, y| matching.pair([symbol(x), symbol(y)]));
        }
        while alike && let Some(pair) = matching.pending.pop() {
            alike = matching.definitions(pair);
        }
        alike
    }
}

fn each<T>(a: &[T], b: &[T], mut alike: impl FnMut(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
}

impl Matching<'_> {
    fn pair(&mut self, [a, b]: [ObjectId; 2]) -> bool {
        match (self.partners[0].insert(a, b), self.partners[1].insert(b, a)) {
            (None, None) => {
                self.pending.push([a, b]);
                true
            }
            known => known == (Some(b), Some(a)),
        }
    }

    fn symbols(&mut self, a: &Symbol, b: &Symbol) -> bool {
        let scopes = &self.program.scopes;
        self.pair([scopes[&(self.files[0], a.clone())], scopes[&(self.files[1], b.clone())]])
    }

    fn definitions(&mut self, pair: [ObjectId; 2]) -> bool {
        let program = self.program;
        let [a, b] = pair.map(|id| &program.symbols[id.0 as usize]);
        match (&a.definition, &b.definition) {
            (Definition::Missing, Definition::Missing) => a.name == b.name,
            (Definition::Data(x), Definition::Data(y)) => self.data(x, y),
            (Definition::Function(x), Definition::Function(y)) => {
                self.functions(&program.function(*x).ir, &program.function(*y).ir)
            }
            _ => false,
        }
    }

    fn data(&mut self, a: &Data, b: &Data) -> bool {
        self.files = [a.span.file, b.span.file];
        a.is_read_only() == b.is_read_only()
            && (a.is_read_only() || a.name == b.name)
            && each(&a.items, &b.items, |a, b| match (a, b) {
                (
                    DataItem::Address { symbol, offset, bytes },
                    DataItem::Address { symbol: other, offset: other_offset, bytes: other_bytes },
                ) => (offset, bytes) == (other_offset, other_bytes) && self.symbols(symbol, other),
                _ => a == b,
            })
    }

    fn functions(&mut self, a: &Function, b: &Function) -> bool {
        self.files = [a.span.file, b.span.file];
        // Only `main` runs the exit handlers when it returns.
        (&*a.name == "main") == (&*b.name == "main")
            && (&a.returns, a.env, &a.parameters, a.variadic) == (&b.returns, b.env, &b.parameters, b.variadic)
            && each(&a.temporaries, &b.temporaries, |a, b| a.class == b.class)
            && each(&a.blocks, &b.blocks, |a, b| self.blocks(a, b))
    }

    fn blocks(&mut self, a: &Block, b: &Block) -> bool {
        let [x, y] = [a, b].map(|block| {
            let kinds = block.instructions.iter().map(|instruction| &instruction.kind);
            kinds.filter(|kind| !matches!(kind, InstructionKind::DebugLocation { .. })).collect::<Vec<_>>()
        });
        let [operands_a, operands_b] = [a, b].map(|block| operands(block).collect::<Vec<_>>());
        each(&a.phis, &b.phis, |a, b| {
            (a.result, a.class) == (b.result, b.class) && each(&a.inputs, &b.inputs, |a, b| a.0 == b.0)
        }) && each(&x, &y, |a, b| alike_but_for_operands(a, b))
            && (discriminant(&a.jump), successors(a)) == (discriminant(&b.jump), successors(b))
            && each(&operands_a, &operands_b, |a, b| match (a, b) {
                (Operand::Symbol(a), Operand::Symbol(b)) => self.symbols(a, b),
                _ => a == b,
            })
    }
}

/// Such instructions have equally many operands, so the operands of two blocks line up.
fn alike_but_for_operands(a: &InstructionKind, b: &InstructionKind) -> bool {
    use InstructionKind::{Assign, Blit, Call, Check, Store, VaStart};
    match (a, b) {
        (Assign { result, class, opcode, .. }, Assign { result: r, class: c, opcode: o, .. }) => {
            (result, class, opcode) == (r, c, o)
        }
        (Store { bytes: a, .. }, Store { bytes: b, .. }) => a == b,
        (Check { rule, class, constant, .. }, Check { rule: r, class: c, constant: k, .. }) => {
            (rule, class, constant) == (r, c, k)
        }
        (Blit { bytes: a, .. }, Blit { bytes: b, .. }) => a == b,
        (Call(a), Call(b)) => {
            (&a.result, a.env.is_some(), a.has_ellipsis) == (&b.result, b.env.is_some(), b.has_ellipsis)
                && each(&a.arguments, &b.arguments, |a, b| a.0 == b.0)
        }
        _ => matches!((a, b), (VaStart(_), VaStart(_))),
    }
}
