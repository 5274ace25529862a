//! Builds the instructions between a block's phis and its jump.

use super::{BodyBuilder, Destination, ListItem, Value, check_markers};
use crate::ir::{Call, Class, Instruction, InstructionKind, Opcode};
use crate::source::{Diagnostic, Span};
use crate::syntax::mnemonic::{Mnemonic, Operation, Results};
use crate::syntax::{Spanned, error};

/// QBE keeps these numbers in 29 bits, signed for a blit.
const BLIT_LIMIT: u64 = 1 << 28;
const DEBUG_LOCATION_LIMIT: u64 = 1 << 29;

/// The mnemonic of a line and what follows it.
struct Written<'s> {
    name: &'s str,
    operands: Vec<Spanned<Value<'s>>>,
    span: Span,
}

impl<'s> Written<'s> {
    /// Like QBE, ignores surplus operands except the second of a unary instruction.
    fn operands<const N: usize>(&self) -> Result<[Spanned<Value<'s>>; N], Diagnostic> {
        let found = self.operands.len();
        match self.operands.first_chunk() {
            Some(operands) if N > 1 || found == 1 => Ok(operands.clone()),
            _ => {
                let plural = if N == 1 { "" } else { "s" };
                let title = format!("`{}` takes {N} operand{plural}, not {found}", self.name);
                Err(error(self.span, title))
            }
        }
    }

    fn result_class(&self, to: &Destination, results: Results) -> Result<Class, Diagnostic> {
        let class = to.base_class()?;
        if results.allows(class) {
            return Ok(class);
        }
        let allowed = Class::ALL.into_iter().filter(|&class| results.allows(class));
        let letters: Vec<_> = allowed.map(|class| format!("`{}`", class.letter())).collect();
        Err(Diagnostic::new(format!("`{}` cannot yield a {}", self.name, class.name()))
            .at(to.abi.span, format!("must be {}", letters.join(" or "))))
    }
}

impl<'s> BodyBuilder<'s> {
    pub fn instruction(
        &mut self,
        to: Option<Destination<'s>>,
        mnemonic: Mnemonic<'s>,
        operands: Vec<Spanned<Value<'s>>>,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let written = Written { name: mnemonic.name, operands, span };
        let kind = match mnemonic.operation {
            Operation::Yield { opcode, results } => self.assignment(to, opcode, results, &written)?,
            Operation::Store { bytes, class } => {
                let [value, address] = written.operands()?;
                let (value, address) = (self.operand(value, class), self.operand(address, Class::Long));
                self.idle_result(to, &written)?;
                InstructionKind::Store { bytes, value, address }
            }
            Operation::VaStart if !self.variadic => {
                return Err(error(span, "`vastart` needs a function whose parameters end in `...`"));
            }
            Operation::VaStart => {
                let [list] = written.operands()?;
                let list = self.operand(list, Class::Long);
                self.idle_result(to, &written)?;
                InstructionKind::VaStart(list)
            }
            Operation::Blit => {
                // QBE forgets the result of a blit altogether.
                to.as_ref().map(Destination::base_class).transpose()?;
                let [source, target, size] = written.operands()?;
                InstructionKind::Blit {
                    source: self.operand(source, Class::Long),
                    target: self.operand(target, Class::Long),
                    bytes: blit_size(size)?,
                }
            }
        };
        self.push(kind, span)
    }

    pub fn call(
        &mut self,
        to: Option<Destination<'s>>,
        callee: Spanned<Value<'s>>,
        arguments: Vec<Spanned<ListItem<Spanned<Value<'s>>>>>,
        span: Span,
    ) -> Result<(), Diagnostic> {
        check_markers(&arguments)?;
        let callee = self.operand(callee, Class::Long);
        let mut call = Call { result: None, callee, env: None, arguments: Vec::new(), has_ellipsis: false };
        for argument in arguments {
            match argument.value {
                ListItem::Ellipsis => call.has_ellipsis = true,
                ListItem::Env(value) => call.env = Some(self.operand(value, Class::Long)),
                ListItem::Typed(abi, value) => {
                    let operand = self.operand(value, abi.class());
                    call.arguments.push((abi, operand));
                }
            }
        }
        if let Some(Destination { name, abi }) = to {
            let temporary = self.assign(name, abi.value.class())?;
            call.result = Some((abi.value, temporary));
        }
        self.push(InstructionKind::Call(Box::new(call)), span)
    }

    pub fn debug_location(
        &mut self,
        line: Spanned<u64>,
        column: Option<Spanned<u64>>,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let checked = |number: Spanned<u64>| match number.value {
            ..DEBUG_LOCATION_LIMIT => Ok(number.value as u32),
            _ => Err(error(number.span, "a line or column must be between 0 and 2^29 - 1")),
        };
        let (line, column) = (checked(line)?, column.map_or(Ok(0), checked)?);
        self.push(InstructionKind::DebugLocation { line, column }, span)
    }

    fn assignment(
        &mut self,
        to: Option<Destination<'s>>,
        opcode: Opcode,
        results: Results,
        written: &Written<'s>,
    ) -> Result<InstructionKind, Diagnostic> {
        let Some(to) = to else {
            let title = format!("the result of `{}` must be assigned to a temporary", written.name);
            return Err(error(written.span, title));
        };
        let class = written.result_class(&to, results)?;
        let (first, second) = match opcode.operand_classes(class) {
            (only, None) => {
                let [value] = written.operands()?;
                (self.operand(value, only), None)
            }
            (left_class, Some(right_class)) => {
                let [left, right] = written.operands()?;
                (self.operand(left, left_class), Some(self.operand(right, right_class)))
            }
        };
        let result = self.assign(to.name, class)?;
        Ok(InstructionKind::Assign { result, class, opcode, first, second })
    }

    /// QBE lets a store or `vastart` name a word as its result, and never writes it.
    fn idle_result(&mut self, to: Option<Destination<'s>>, written: &Written) -> Result<(), Diagnostic> {
        if let Some(to) = to {
            let class = written.result_class(&to, Results::Only(Class::Word))?;
            self.assign(to.name, class)?;
        }
        Ok(())
    }

    fn push(&mut self, kind: InstructionKind, span: Span) -> Result<(), Diagnostic> {
        self.open_block(span)?.instructions.push(Instruction { kind, span });
        Ok(())
    }
}

fn blit_size(size: Spanned<Value>) -> Result<u64, Diagnostic> {
    match size.value {
        Value::Bits(bytes @ ..BLIT_LIMIT) => Ok(bytes),
        _ => Err(error(size.span, "the size of a `blit` must be a constant between 0 and 2^28 - 1")),
    }
}
