//! A function in the form that is executed: operands are slots, labels are positions.

use std::ops::Range;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use smallvec::{SmallVec, smallvec};

use crate::ir::{AbiType, BlockId, Class, Comparison, Manner, Opcode, Rule};
use crate::memory::{ObjectId, Value};
use crate::source::Span;

/// A temporary, a constant or a promoted stack slot, by its position in the frame.
pub type Slot = u32;

#[derive(Default)]
pub struct Code {
    /// Blocks are laid out so that only a loop jumps backwards.
    pub instructions: Vec<Instruction>,
    pub details: Vec<Detail>,
    pub calls: Vec<CallSite>,
    /// A new frame: constants in place, all else undefined.
    pub frame: Vec<Value>,
    pub parameters: Vec<Slot>,
    pub env: Option<Slot>,
    /// Holds the address of a variadic function's surplus arguments.
    pub surplus: Option<Slot>,
    /// The name, slot and width of each local that a report can show, sorted.
    pub locals: Vec<(String, Slot, u8)>,
    /// The stack slots that have become registers.
    pub variables: Vec<Slot>,
    /// By source order, like the IR's.
    pub blocks: Vec<Block>,
    /// Slots from here on hold nothing from one block to the next.
    pub first_scratch: Slot,
    pub returns_aggregate: bool,
    /// The stack that a native call takes besides its objects: the way back, and the slots that are registers here.
    pub frame_bytes: u64,
    /// Whether it calls `setjmp`, so that control can come back to it from any call.
    pub sets_jumps: bool,
    pub(super) usage: OnceLock<Usage>,
}

#[derive(Debug, Clone, Default)]
pub struct Block {
    pub start: u32,
    /// The header of the innermost loop around the block.
    pub in_loop: Option<BlockId>,
    /// Whether each side of its jump leaves that loop.
    pub exits: [bool; 2],
    /// For a loop header, the position after the loop's last block.
    pub loop_end: u32,
    /// For a loop header, the operands of the orderings on which the loop may end.
    pub guards: Vec<[Slot; 2]>,
    /// For a loop header, whether the loop writes to memory or makes a call.
    pub has_effects: bool,
}

/// What the fast loop needs. For a jump, `result` and `second` are the targets.
#[derive(Debug, Clone, Copy)]
pub struct Instruction {
    pub kind: Kind,
    /// For a jump, the number of IL instructions in its block.
    pub cost: u16,
    pub result: Slot,
    pub first: Slot,
    pub second: Slot,
    /// For a jump, the coverage mark of its first side. For a check, its constant.
    pub mark: u32,
}

/// The instructions that have a concrete fast path, by operand width.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Move,
    Add32,
    Add64,
    Sub32,
    Sub64,
    Mul32,
    Mul64,
    And32,
    And64,
    Or32,
    Or64,
    Xor32,
    Xor64,
    Shl32,
    Shl64,
    Shr32,
    Shr64,
    Sar32,
    Sar64,
    Eq32,
    Eq64,
    Ne32,
    Ne64,
    Lt32,
    Lt64,
    Le32,
    Le64,
    ULt32,
    ULt64,
    ULe32,
    ULe64,
    ExtendS8,
    ExtendU8,
    ExtendS16,
    ExtendU16,
    ExtendS32,
    ExtendU32,
    LoadU8,
    LoadU16,
    LoadU32,
    Load64,
    LoadS8,
    LoadS16,
    LoadS32,
    Store8,
    Store16,
    Store32,
    Store64,
    CheckSum32,
    CheckSum64,
    CheckDifference32,
    CheckDifference64,
    CheckProduct32,
    CheckProduct64,
    CheckBelow32,
    CheckBelow64,
    CheckNonzero,
    CheckDefined,
    CheckAlignment,
    CheckAdvance,
    CheckAdvanceUp,
    CheckAdvanceDown,
    CheckObject,
    CheckSameObject,
    /// Any other check that known operands may settle.
    Check,
    /// Any other operation that only computes.
    Compute,
    Blit,
    Jump,
    Branch,
    Call,
    Return,
    Other,
}

/// What the general path and reports need.
#[derive(Debug, Clone, Copy)]
pub struct Detail {
    pub operation: Operation,
    pub span: Span,
    pub block: BlockId,
    /// The line and column of the `dbgloc` in force.
    pub source: Option<(u32, u32)>,
    pub manner: Manner,
}

/// What comes after a place at which something else may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Load,
    Store,
    /// One that may go to the library.
    Call,
    Return,
    Halt,
    /// The head of a loop.
    Round,
}

/// What may run between the instructions of a program's own code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Company {
    None,
    Handlers,
    Threads,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Move,
    /// Never `Gt`, `Ge` or their unsigned forms: those have their operands swapped.
    Compute(Opcode, Class),
    Load {
        bytes: u8,
        signed: bool,
        class: Class,
    },
    /// Of `first` to the address `second`.
    Store {
        bytes: u8,
    },
    Alloc {
        align: u8,
    },
    /// From `first` to `second`.
    Blit {
        bytes: u64,
    },
    /// An index into [`Code::calls`].
    Call(u32),
    VaStart,
    VaArg(Class),
    Check(Rule, Class),
    /// `first` is the address or the callee of the instruction that it comes before.
    Pause(Pause),
    /// The running thread's copy of the variable at `first`.
    OwnCopy,
    Jump,
    Branch,
    Return {
        has_value: bool,
    },
    Halt,
    /// Stands in for the first instruction of a block that a search is looking for.
    Target,
}

pub struct CallSite {
    pub arguments: Vec<Argument>,
    pub has_ellipsis: bool,
    pub env: Option<Slot>,
    pub result: Option<AbiType>,
    /// Holds the address of the space for an aggregate result, once the call has been made.
    pub result_space: Option<Slot>,
    /// The function that is named, if it takes just the scalars that are passed.
    pub plain_callee: Option<(ObjectId, u32)>,
    /// Whether a test calls the library here.
    pub leaves_test: bool,
    pub(super) fate: OnceLock<Fate>,
}

/// What a function does with the result of one of its calls. Where its ways differ, the last of these counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It is unused, or is used as an address before any test.
    Trusted,
    /// It is tested, and one side of the test aborts at once.
    Demanded,
    Returned,
    /// It may be tested, here or wherever it is stored or passed to.
    Tested,
}

pub struct Argument {
    pub abi: AbiType,
    pub slot: Slot,
}

impl CallSite {
    /// Whether the function takes just the scalars that are passed and gives what is wanted, so that nothing need be checked.
    #[inline]
    pub fn is_plain_for(&self, callee: &crate::ir::Function) -> bool {
        let (taken, passed) = (callee.parameters.iter().map(|own| &own.0), self.arguments.iter().map(|own| &own.abi));
        let is_plain = taken.len() == passed.len()
            && taken.zip(passed).all(|pair| matches!(pair, (AbiType::Base(a), AbiType::Base(b)) if a == b));
        let returns_plainly = match (&callee.returns, &self.result) {
            (Some(AbiType::Aggregate(_)), _) => self.result == callee.returns,
            (Some(returned), Some(wanted)) => wanted.class() == returned.class() && !wanted.is_aggregate(),
            _ => true,
        };
        is_plain && returns_plainly && !callee.variadic && callee.env.is_none() && !self.leaves_test
    }
}

impl Operation {
    pub(super) fn kind(self) -> Kind {
        use Kind::*;
        let by_width = |class: Class, narrow: Kind, wide: Kind| match class {
            Class::Word => narrow,
            Class::Long => wide,
            Class::Single | Class::Double => Compute,
        };
        let by_size = |bytes: u8, kinds: [Kind; 4]| kinds[bytes.ilog2() as usize];
        match self {
            Operation::Move => Move,
            Operation::Jump => Jump,
            Operation::Branch => Branch,
            Operation::Blit { .. } => Blit,
            Operation::Call(_) => Call,
            Operation::Return { .. } => Return,
            Operation::Load { bytes, signed: false, .. } => by_size(bytes, [LoadU8, LoadU16, LoadU32, Load64]),
            Operation::Load { bytes, .. } => by_size(bytes, [LoadS8, LoadS16, LoadS32, Load64]),
            Operation::Store { bytes } => by_size(bytes, [Store8, Store16, Store32, Store64]),
            Operation::Check(rule, class) => match rule {
                Rule::Sum => by_width(class, CheckSum32, CheckSum64),
                Rule::Difference => by_width(class, CheckDifference32, CheckDifference64),
                Rule::Product => by_width(class, CheckProduct32, CheckProduct64),
                Rule::ShiftCount | Rule::Index | Rule::Boolean => by_width(class, CheckBelow32, CheckBelow64),
                Rule::Fits | Rule::Conversion | Rule::ArraySize | Rule::HasBits | Rule::Reachable => CheckNonzero,
                Rule::Defined => CheckDefined,
                Rule::Alignment | Rule::PromisedAlignment => CheckAlignment,
                Rule::Advance => CheckAdvance,
                Rule::AdvanceUp => CheckAdvanceUp,
                Rule::AdvanceDown => CheckAdvanceDown,
                Rule::HasMembers | Rule::NonNullArgument | Rule::NonNullResult => CheckObject,
                Rule::SameObject => CheckSameObject,
                Rule::Apart | Rule::Prototype | Rule::Member | Rule::Container | Rule::Enclosing => Check,
                _ => Other,
            },
            Operation::Compute(opcode, class) => match opcode {
                Opcode::Add => by_width(class, Add32, Add64),
                Opcode::Sub => by_width(class, Sub32, Sub64),
                Opcode::Mul => by_width(class, Mul32, Mul64),
                Opcode::And => by_width(class, And32, And64),
                Opcode::Or => by_width(class, Or32, Or64),
                Opcode::Xor => by_width(class, Xor32, Xor64),
                Opcode::Shl => by_width(class, Shl32, Shl64),
                Opcode::Shr => by_width(class, Shr32, Shr64),
                Opcode::Sar => by_width(class, Sar32, Sar64),
                Opcode::Compare(Comparison::Eq, class) => by_width(class, Eq32, Eq64),
                Opcode::Compare(Comparison::Ne, class) => by_width(class, Ne32, Ne64),
                Opcode::Compare(Comparison::Lt, class) => by_width(class, Lt32, Lt64),
                Opcode::Compare(Comparison::Le, class) => by_width(class, Le32, Le64),
                Opcode::Compare(Comparison::ULt, class) => by_width(class, ULt32, ULt64),
                Opcode::Compare(Comparison::ULe, class) => by_width(class, ULe32, ULe64),
                Opcode::Extend { bits, signed: true } => by_size(bits / 8, [ExtendS8, ExtendS16, ExtendS32, Move]),
                Opcode::Extend { bits, .. } => by_size(bits / 8, [ExtendU8, ExtendU16, ExtendU32, Move]),
                _ => Compute,
            },
            _ => Other,
        }
    }
}

impl Code {
    /// The slots that the instruction reads, and the one it writes.
    pub fn effects(&self, pc: usize) -> (SmallVec<[Slot; 4]>, Option<Slot>) {
        let Instruction { result, first, second, .. } = self.instructions[pc];
        match self.details[pc].operation {
            Operation::Compute(..) => (smallvec![first, second], Some(result)),
            Operation::Move
            | Operation::OwnCopy
            | Operation::Load { .. }
            | Operation::Alloc { .. }
            | Operation::VaArg(_) => (smallvec![first], Some(result)),
            Operation::Check(rule, _) if rule.assigns() => (smallvec![first, second], Some(result)),
            Operation::Store { .. } | Operation::Blit { .. } | Operation::Check(..) | Operation::Pause(_) => {
                (smallvec![first, second], None)
            }
            Operation::VaStart => ([first].into_iter().chain(self.surplus).collect(), None),
            Operation::Branch | Operation::Return { has_value: true } => (smallvec![first], None),
            Operation::Jump | Operation::Return { .. } | Operation::Halt | Operation::Target => (smallvec![], None),
            Operation::Call(call) => {
                let call = &self.calls[call as usize];
                let arguments = call.arguments.iter().map(|argument| argument.slot);
                let read = [first].into_iter().chain(call.env).chain(call.result_space).chain(arguments);
                (read.collect(), call.result.as_ref().map(|_| result))
            }
        }
    }

    pub fn make_target(&mut self, block: BlockId, span: Span) {
        let start = self.blocks[block.0 as usize].start as usize;
        // A block that nothing jumps to has no code.
        if self.details[start].block == block {
            self.instructions[start].kind = Kind::Other;
            self.details[start] = Detail { operation: Operation::Target, span, ..self.details[start] };
        }
    }

    /// Makes a target of what runs for a line of the source. A stack slot is made long before its line,
    /// and a phi comes before its block's `dbgloc`. False if there is nothing else.
    pub fn make_line_target(&mut self, line: u32, function: &crate::ir::Function) -> bool {
        for (pc, (instruction, detail)) in self.instructions.iter_mut().zip(&mut self.details).enumerate() {
            let block = detail.block.0 as usize;
            let is_phi = pc < self.blocks[block].start as usize + function.blocks[block].phis.len();
            let is_early = matches!(detail.operation, Operation::Alloc { .. } | Operation::Check(Rule::ScopeEnds, _));
            if detail.source.is_some_and(|(own, _)| own == line) && !is_phi && !is_early {
                (instruction.kind, detail.operation) = (Kind::Other, Operation::Target);
            }
        }
        self.details.iter().any(|detail| detail.operation == Operation::Target)
    }

    /// The symbol that the instruction calls, if it is a call that names one.
    pub fn callee(&self, pc: u32) -> Option<ObjectId> {
        let is_call = matches!(self.details[pc as usize].operation, Operation::Call(_));
        is_call.then(|| self.frame[self.instructions[pc as usize].first as usize].origin().as_object())?
    }

    pub fn block_at(&self, pc: u32) -> &Block {
        &self.blocks[self.details[pc as usize].block.0 as usize]
    }
}

/// What merging and input objects need to know about a function's slots.
pub struct Usage {
    /// For each block, the slots whose values on entry may be read.
    pub live: Vec<FixedBitSet>,
    /// Values that feed an address, a size or the end of a loop: making one symbolic costs queries.
    /// A slot stands for itself; after the slots, a position stands for a scratch result made there.
    pub(super) steering: FixedBitSet,
    /// Values that feed the function's result.
    pub(super) returned: FixedBitSet,
    pub scans: Vec<Scan>,
}

impl Usage {
    /// `result_steers` says whether the function's own result steers its caller.
    pub fn steers(&self, value: usize, result_steers: bool) -> bool {
        self.steering[value] || result_steers && self.returned[value]
    }

    /// How [`Usage::steers`] knows the result of an instruction.
    pub fn result_of(code: &Code, pc: usize) -> Option<usize> {
        let result = code.effects(pc).1?;
        Some(if result >= code.first_scratch { code.frame.len() + pc } else { result as usize })
    }
}

/// An outermost loop that ends on a zero byte, and on no count or limit that it was given.
pub struct Scan {
    pub positions: Range<u32>,
    /// The loads of that byte.
    pub tests: Vec<u32>,
}
