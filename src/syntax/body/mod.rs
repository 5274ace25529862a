//! Builds one function line by line: its parameters, blocks, phis and jumps.

mod instruction;

use std::sync::Arc;

use super::flow::Flow;
use super::labels::Labels;
use super::temporaries::Temporaries;
use super::undefined::Role;
use super::{Spanned, error};
use crate::ir::{AbiType, Block, BlockId, Class, Function, Jump, Linkage, Operand, Phi, Symbol, TempId};
use crate::source::{Diagnostic, Span};

type Name<'s> = Spanned<&'s str>;

/// An operand as written.
#[derive(Clone)]
pub enum Value<'s> {
    Temporary(&'s str),
    Bits(u64),
    Symbol(Symbol),
}

/// The `%name =type` that opens a line.
pub struct Destination<'s> {
    pub name: Name<'s>,
    pub abi: Spanned<AbiType>,
}

impl Destination<'_> {
    fn base_class(&self) -> Result<Class, Diagnostic> {
        match self.abi.value {
            AbiType::Base(class) => Ok(class),
            _ => Err(error(self.abi.span, "only a call can yield this type").help("use `w`, `l`, `s` or `d`")),
        }
    }
}

/// A parameter or an argument.
pub enum ListItem<T> {
    Typed(AbiType, T),
    Env(T),
    Ellipsis,
}

#[derive(Default)]
pub struct BodyBuilder<'s> {
    returns: Option<AbiType>,
    env: Option<TempId>,
    parameters: Vec<(AbiType, TempId)>,
    variadic: bool,
    temporaries: Temporaries<'s>,
    labels: Labels<'s>,
    blocks: Vec<Block>,
    /// The last block awaits its jump, and holds a placeholder until then.
    is_open: bool,
}

impl<'s> BodyBuilder<'s> {
    pub fn declare(
        &mut self,
        returns: Option<AbiType>,
        parameters: Vec<Spanned<ListItem<Name<'s>>>>,
    ) -> Result<(), Diagnostic> {
        check_markers(&parameters)?;
        self.returns = returns;
        for parameter in parameters {
            match parameter.value {
                _ if self.variadic => {
                    return Err(error(parameter.span, "no parameter may follow `...`"));
                }
                ListItem::Ellipsis => self.variadic = true,
                ListItem::Env(name) => self.env = Some(self.assign(name, Class::Long)?),
                ListItem::Typed(abi, name) => {
                    let temporary = self.assign(name, abi.class())?;
                    self.parameters.push((abi, temporary));
                }
            }
        }
        Ok(())
    }

    pub fn label(&mut self, name: Name<'s>) -> Result<(), Diagnostic> {
        self.labels.define(name, BlockId(self.blocks.len() as u32))?;
        if self.is_open {
            self.jump(name, name.span)?;
        }
        self.blocks.push(Block {
            label: name.value.into(),
            span: name.span,
            phis: Vec::new(),
            instructions: Vec::new(),
            jump: Jump::Halt,
            jump_span: name.span,
        });
        self.is_open = true;
        Ok(())
    }

    pub fn phi(
        &mut self,
        to: Destination<'s>,
        inputs: Vec<(Name<'s>, Spanned<Value<'s>>)>,
        span: Span,
    ) -> Result<(), Diagnostic> {
        if let Some(earlier) = self.open_block(span)?.instructions.first() {
            return Err(error(span, "a phi must come before the other instructions of its block")
                .also(earlier.span, "the first of them"));
        }
        if self.blocks.len() == 1 {
            return Err(error(span, "the first block cannot have a phi"));
        }
        let class = to.base_class()?;
        let result = self.temporaries.assign(to.name, class, Role::PhiResult, self.current_block())?;
        let inputs = inputs
            .into_iter()
            .map(|(label, value)| {
                let from = self.labels.mention(label);
                (from, self.read(value, Role::PhiInput { result }, from))
            })
            .collect();
        self.open_block(span)?.phis.push(Phi { result, class, inputs, span });
        Ok(())
    }

    pub fn jump(&mut self, target: Name<'s>, span: Span) -> Result<(), Diagnostic> {
        let jump = Jump::Always(self.labels.target(target)?);
        self.close_block(jump, span)
    }

    pub fn branch(
        &mut self,
        test: Spanned<Value<'s>>,
        yes: Name<'s>,
        no: Name<'s>,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let test = self.operand(test, Class::Word);
        let jump = Jump::IfNonZero(test, self.labels.target(yes)?, self.labels.target(no)?);
        self.close_block(jump, span)
    }

    pub fn ret(&mut self, value: Option<Spanned<Value<'s>>>, span: Span) -> Result<(), Diagnostic> {
        let operand = match (value, &self.returns) {
            (None, _) => None,
            (Some(value), Some(abi)) => Some(self.operand(value, abi.class())),
            (Some(value), None) => {
                let title = "this function has no return type, so it cannot return a value";
                return Err(error(value.span, title));
            }
        };
        self.close_block(Jump::Return(operand), span)
    }

    pub fn halt(&mut self, span: Span) -> Result<(), Diagnostic> {
        self.close_block(Jump::Halt, span)
    }

    pub fn finish(
        mut self,
        name: Spanned<Symbol>,
        linkage: Linkage,
        debug_file: Option<Arc<str>>,
        closing_brace: Span,
    ) -> Result<Function, Diagnostic> {
        let Some(last) = self.blocks.last() else {
            return Err(error(closing_brace, "a function needs at least one block"));
        };
        if self.is_open {
            return Err(error(closing_brace, format!("the last block, `@{}`, has no jump", last.label))
                .help("end it with `ret`, `jmp`, `jnz` or `hlt`"));
        }
        self.labels.resolve(&mut self.blocks)?;
        let flow = Flow::new(&self.blocks);
        flow.check_phis(&self.blocks)?;
        let temporaries = self.temporaries.finish(&self.labels, &flow)?;
        // A long phi whose result is a word elsewhere may have words as inputs.
        for phi in self.blocks.iter_mut().flat_map(|block| &mut block.phis) {
            phi.class = temporaries[phi.result.0 as usize].class;
        }
        self.blocks.shrink_to_fit();
        self.parameters.shrink_to_fit();
        Ok(Function {
            name: name.value,
            span: name.span,
            linkage,
            debug_file,
            returns: self.returns,
            env: self.env,
            parameters: self.parameters,
            variadic: self.variadic,
            temporaries,
            blocks: self.blocks,
        })
    }

    /// The block that the line at `span` belongs to.
    fn open_block(&mut self, span: Span) -> Result<&mut Block, Diagnostic> {
        match self.blocks.last_mut() {
            Some(block) if self.is_open => Ok(block),
            Some(block) => {
                Err(error(span, "only a label or `}` may follow a jump").also(block.jump_span, "the block ends here"))
            }
            None => Err(error(span, "a function's body must start with a label, such as `@start`")),
        }
    }

    fn close_block(&mut self, jump: Jump, span: Span) -> Result<(), Diagnostic> {
        let block = self.open_block(span)?;
        block.jump = jump;
        block.jump_span = span;
        block.instructions.shrink_to_fit();
        self.is_open = false;
        Ok(())
    }

    /// Parameters count as part of the first block.
    fn current_block(&self) -> BlockId {
        BlockId(self.blocks.len().saturating_sub(1) as u32)
    }

    fn assign(&mut self, name: Name<'s>, class: Class) -> Result<TempId, Diagnostic> {
        self.temporaries.assign(name, class, Role::Result, self.current_block())
    }

    fn operand(&mut self, value: Spanned<Value<'s>>, class: Class) -> Operand {
        self.read(value, Role::Operand(class), self.current_block())
    }

    fn read(&mut self, value: Spanned<Value<'s>>, role: Role, block: BlockId) -> Operand {
        match value.value {
            Value::Bits(bits) => Operand::Bits(bits),
            Value::Symbol(symbol) => Operand::Symbol(symbol),
            Value::Temporary(name) => {
                let name = Spanned { value: name, span: value.span };
                Operand::Temp(self.temporaries.access(name, role, block))
            }
        }
    }
}

fn check_markers<T>(items: &[Spanned<ListItem<T>>]) -> Result<(), Diagnostic> {
    let (mut has_env, mut has_ellipsis) = (false, false);
    for item in items {
        let (seen, marker) = match item.value {
            ListItem::Typed(..) => continue,
            ListItem::Env(_) => (&mut has_env, "env"),
            ListItem::Ellipsis => (&mut has_ellipsis, "..."),
        };
        if std::mem::replace(seen, true) {
            return Err(error(item.span, format!("`{marker}` may appear only once in a list")));
        }
    }
    Ok(())
}
