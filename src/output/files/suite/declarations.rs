//! The program's functions, globals and aggregates as C declares them.
//!
//! A function that a header declares is taken from there. Any other has a name of ours and its own as an assembler label, so that no name can clash with a
//! header or a keyword, or be taken for a built-in function.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::literal;
use super::prototype::{Prototype, has_long_double};
use crate::ir::{self, AbiType, Aggregate, Class, Comparison, Element, InstructionKind, Jump, Opcode, Operand};
use crate::memory::ObjectId;
use crate::program::{Definition, Program};

/// Larger aggregates go in memory whatever they hold.
const LARGEST_IN_REGISTERS: u64 = 16;

pub fn symbol_name(program: &Program, id: ObjectId) -> String {
    format!("program_{}", literal::identifier(&program.symbols[id.0 as usize].name, id.0))
}

/// What stops C from calling the function as the IL has it.
pub fn obstacle(program: &Program, function: &ir::Function) -> Option<&'static str> {
    let is_small_and_opaque = |aggregate: &Arc<Aggregate>| {
        aggregate.size <= LARGEST_IN_REGISTERS && within([aggregate]).iter().any(|part| part.variants.is_empty())
    };
    match function.env {
        _ if has_long_double(program, function) => Some("it takes or returns a `long double`"),
        Some(_) => Some("it has an `env` parameter"),
        None => aggregates(function).any(is_small_and_opaque).then_some("it takes or returns a small opaque type"),
    }
}

fn aggregates(function: &ir::Function) -> impl Iterator<Item = &Arc<Aggregate>> {
    let types = function.parameters.iter().map(|(abi, _)| abi).chain(&function.returns);
    types.filter_map(|abi| if let AbiType::Aggregate(aggregate) = abi { Some(aggregate) } else { None })
}

/// The types and all that they contain, each after its parts.
fn within<'a>(roots: impl IntoIterator<Item = &'a Arc<Aggregate>>) -> Vec<&'a Arc<Aggregate>> {
    let (mut ordered, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
    while let Some((aggregate, is_ready)) = pending.pop() {
        if is_ready {
            ordered.push(aggregate);
        } else if seen.insert(Arc::as_ptr(aggregate)) {
            pending.push((aggregate, true));
            pending.extend(aggregate.variants.iter().flatten().filter_map(|field| match &field.element {
                Element::Aggregate(part) => Some((part, false)),
                _ => None,
            }));
        }
    }
    ordered
}

/// The C types of one function.
pub struct Signature<'a> {
    pub function: &'a ir::Function,
    pub name: String,
    aggregates: Vec<&'a Arc<Aggregate>>,
    /// For each parameter, then the result, whether some test has a pointer there.
    pointers: Vec<bool>,
    source: Prototype,
}

impl<'a> Signature<'a> {
    pub fn new(program: &'a Program, function: u32, pointers: Vec<bool>) -> Signature<'a> {
        let function = program.function(function);
        let (name, aggregates) = (symbol_name(program, function.symbol), within(aggregates(&function.ir)));
        let source = Prototype::new(program, &function.ir);
        let name = if source.header.is_some() { function.ir.name.to_string() } else { name };
        Signature { function: &function.ir, name, aggregates, pointers, source }
    }

    pub fn header(&self) -> Option<&str> {
        self.source.header.as_deref()
    }

    fn aggregate(&self, aggregate: &Arc<Aggregate>) -> String {
        let number = self.aggregates.iter().position(|known| Arc::ptr_eq(known, aggregate)).expect("all were listed");
        let keyword = if aggregate.variants.len() > 1 { "union" } else { "struct" };
        let stem: String = aggregate.name.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_').collect();
        format!("{keyword} {}_{stem}{number}", self.name)
    }

    pub fn parameter(&self, position: usize) -> String {
        match &self.function.parameters[position].0 {
            _ if let Some((kind, _)) = &self.source.parameters[position] => kind.clone(),
            _ if self.pointers[position] => "void *".into(),
            AbiType::Aggregate(aggregate) => self.aggregate(aggregate),
            abi => scalar(abi.class()).into(),
        }
    }

    /// A declaration of `name` with the type of the result.
    pub fn result(&self, name: &str) -> String {
        let narrow = |(bits, signed): (u8, bool)| format!("{}int{bits}_t", if signed { "" } else { "u" });
        let kind = match &self.function.returns {
            None => "void".into(),
            Some(_) if let Some(kind) = &self.source.result => return declarator(kind, name),
            Some(AbiType::Aggregate(aggregate)) => self.aggregate(aggregate),
            Some(_) if self.pointers.last() == Some(&true) => return format!("void *{name}"),
            Some(AbiType::SubWord { bits, signed }) => narrow((*bits, *signed)),
            Some(AbiType::Base(Class::Word)) if let Some(width) = narrow_result(self.function) => narrow(width),
            Some(AbiType::Base(class)) => scalar(*class).into(),
        };
        format!("{kind} {name}")
    }

    pub fn declarations(&self) -> Vec<String> {
        let parameter = |at: usize| {
            self.source.parameters[at]
                .as_ref()
                .map_or_else(|| self.parameter(at), |(kind, name)| declarator(kind, name))
        };
        let mut parameters: Vec<String> = (0..self.function.parameters.len()).map(parameter).collect();
        match parameters.is_empty() {
            true => parameters.push("void".into()),
            false => parameters.extend(self.function.variadic.then(|| "...".into())),
        }
        let prototype = self.result(&format!("{}({})", self.name, parameters.join(", ")));
        let tags = self.source.tags.iter().map(|tag| format!("{tag};"));
        let types = tags.chain(self.aggregates.iter().map(|aggregate| self.define(aggregate)));
        types.chain([format!("extern {prototype} {};", label(&self.function.name))]).collect()
    }

    fn define(&self, aggregate: &Arc<Aggregate>) -> String {
        let members = |fields: &Vec<ir::Field>| {
            let member = |field: &ir::Field| {
                let kind = match &field.element {
                    Element::Byte => "uint8_t".into(),
                    Element::Half => "uint16_t".into(),
                    Element::Base(class) => scalar(*class).into(),
                    Element::Aggregate(part) => self.aggregate(part),
                };
                (kind, if field.count == 1 { String::new() } else { format!("[{}]", field.count) })
            };
            let named = |(number, (kind, count))| format!("{kind} field{number}{count}; ");
            fields.iter().map(member).enumerate().map(named).collect::<String>()
        };
        let body = match &aggregate.variants[..] {
            [] => format!("uint8_t bytes[{}]; ", aggregate.size),
            [fields] => members(fields),
            variants => (0..)
                .zip(variants)
                .map(|(number, fields)| format!("struct {{ {}}} variant{number}; ", members(fields)))
                .collect(),
        };
        format!("{} {{ {body}}} __attribute__((aligned({})));", self.aggregate(aggregate), aggregate.align)
    }
}

/// A function or a global of which only the address is used.
pub fn declare_symbol(program: &Program, id: ObjectId) -> String {
    let (symbol, name) = (&program.symbols[id.0 as usize], symbol_name(program, id));
    match symbol.definition {
        Definition::Data(_) => format!("extern unsigned char {name}[] {};", label(&symbol.name)),
        _ => format!("extern void {name}(void) {};", label(&symbol.name)),
    }
}

fn declarator(kind: &str, name: &str) -> String {
    format!("{kind}{}{name}", if kind.ends_with('*') { "" } else { " " })
}

fn label(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    let assembly = if is_plain { name.into() } else { format!("\"{name}\"") };
    format!("__asm__({})", literal::string(assembly.as_bytes()))
}

pub fn scalar(class: Class) -> &'static str {
    match class {
        Class::Word => "int32_t",
        Class::Long => "int64_t",
        Class::Single => "float",
        Class::Double => "double",
    }
}

/// cproc returns a `_Bool` or a `char` as a word, where other compilers leave the upper bits unset.
/// It shows by returning a test against zero, or a narrow load that it does not extend.
fn narrow_result(function: &ir::Function) -> Option<(u8, bool)> {
    let (mut width, mut constants, mut is_bool) = (None, Vec::new(), false);
    for block in &function.blocks {
        let own = match (&block.jump, block.instructions.last().map(|last| &last.kind)) {
            (Jump::Return(Some(Operand::Bits(bits))), _) => {
                constants.push(crate::term::signed(*bits, 32));
                continue;
            }
            (
                Jump::Return(Some(Operand::Temp(returned))),
                Some(InstructionKind::Assign { result, opcode, second, .. }),
            ) if returned == result => match *opcode {
                Opcode::LoadExtend { bits: bits @ ..32, signed } => (bits, signed),
                Opcode::Compare(Comparison::Ne, _) if *second == Some(Operand::Bits(0)) => {
                    is_bool = true;
                    (8, false)
                }
                _ => return None,
            },
            (Jump::Return(Some(_)), _) => return None,
            _ => continue,
        };
        if *width.get_or_insert(own) != own {
            return None;
        }
    }
    width.filter(|&(bits, signed)| {
        let least = if signed { -(1 << (bits - 1)) } else { 0 };
        constants.iter().all(|constant| !is_bool && (least..least + (1 << bits)).contains(constant))
    })
}
