//! Which globals each function may read and write, itself or through its callees.
//!
//! Addresses are followed through registers, arguments and results, with no regard to order or to callers. What lies
//! behind a pointer in a global counts as part of that global. The answer may be too large, and never too small.

use std::collections::{BTreeMap, BTreeSet};

use super::dataflow::Dataflow;
use super::{Code, Definition, Function, Operation, Program, Usage};
use crate::ir::{Class, DataItem, Opcode};
use crate::memory::ObjectId;
use crate::source::description::{Form, Role};

pub type Globals = BTreeSet<ObjectId>;

#[derive(Debug, Clone, Default)]
pub struct Effects {
    pub reads: Globals,
    pub writes: Globals,
    /// Whether it may use objects that are no globals, apart from its own locals.
    pub follows_pointers: bool,
}

/// A global that a value may lead into.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Lead {
    global: ObjectId,
    /// Whether the value was loaded from it, and so may be a mere number.
    is_loaded: bool,
}

type Leads = BTreeSet<Lead>;

/// Stands for a pointer that has come from the caller or from memory, and so may lead to any global that has got away.
const FOREIGN: Lead = Lead { global: ObjectId(u32::MAX), is_loaded: true };
/// Stands for a local.
const LOCAL: Lead = Lead { global: ObjectId(u32::MAX - 1), is_loaded: false };

struct Body {
    code: Code,
    flow: Dataflow,
    values: Vec<Leads>,
    returned: Leads,
    reads: Leads,
    writes: Leads,
    calls_pointer: bool,
}

struct Analysis<'a> {
    program: &'a Program,
    /// `None` for the functions of the built-in library.
    bodies: Vec<Option<Body>>,
    /// What has been stored in memory, or handed to code that is not followed.
    escaped: Leads,
    /// Whether a call through a pointer may reach a function that stores the pointers which it is given.
    has_keeping_callback: bool,
    has_changed: bool,
}

fn copies(function: &str) -> bool {
    function.contains("memcpy") || function.contains("memmove")
}

fn grow(set: &mut Leads, more: &Leads) -> bool {
    let before = set.len();
    set.extend(more);
    set.len() > before
}

impl Program {
    /// Whether it is writable data of the user's own.
    fn is_variable(&self, id: ObjectId) -> bool {
        self.symbol(id).is_some_and(|symbol| match &symbol.definition {
            Definition::Data(data) => {
                let role = self.sources.description(data.span.file).role();
                // harec's literals lie in writable data, though no program may change them.
                let is_literal = ["strdata.", "strliteral."].iter().any(|prefix| symbol.name.starts_with(prefix));
                !symbol.built_in && !data.is_read_only() && !is_literal && matches!(role, Role::Root | Role::Imported)
            }
            _ => false,
        })
    }

    /// Whether the function's caller may pass its result to a later call, which then changes what it points to.
    fn may_hand_out(&self, function: u32) -> bool {
        let function = &self.function(function).ir;
        let returns_text = self.signature(function).is_some_and(|(signature, description)| {
            let result = signature.result.and_then(|result| description.underlying(result));
            matches!(result.map(|own| &own.form), Some(&Form::Pointer(Some(target)))
                if description.is_constant(target) && description.underlying(target).is_some_and(|own| own.name == "char"))
        });
        function.linkage.export && !returns_text
    }

    fn function_number(&self, id: ObjectId) -> Option<u32> {
        if let Definition::Function(function) = self.symbol(id)?.definition { Some(function) } else { None }
    }

    /// Whether all of it is pointers to functions, which lead to no data.
    fn is_table_of_functions(&self, id: ObjectId) -> bool {
        let Definition::Data(data) = &self.symbols[id.0 as usize].definition else { return false };
        data.items.iter().all(|item| match item {
            DataItem::Address { symbol, .. } => {
                let target = self.lookup(data.span.file, symbol);
                !matches!(target.definition, Definition::Data(_))
            }
            _ => false,
        })
    }

    /// The symbols that these mention, and all that those do.
    pub fn reachable_from(&self, roots: impl IntoIterator<Item = ObjectId>) -> BTreeSet<ObjectId> {
        let mut pending = Vec::from_iter(roots);
        let mut seen = BTreeSet::from_iter(pending.clone());
        while let Some(id) = pending.pop() {
            pending.extend(self.references(id).into_iter().filter(|&other| seen.insert(other)));
        }
        seen
    }

    /// By the numbers of the functions. Only those that are `wanted` have any.
    pub fn effects(&self, wanted: &[u32]) -> BTreeMap<u32, Effects> {
        let mut analysis = Analysis::new(self);
        while std::mem::take(&mut analysis.has_changed) {
            (0..self.functions.len()).for_each(|function| analysis.visit(function));
        }
        let bodies = || analysis.bodies.iter().flatten();
        let is_followed = |lead: &&Lead| {
            !lead.is_loaded || bodies().any(|body| body.reads.contains(lead) || body.writes.contains(lead))
        };
        let escaped = Globals::from_iter(analysis.escaped.iter().filter(is_followed).map(|lead| lead.global));
        let callbacks = analysis.callbacks();
        let effects = |&function: &u32| {
            let body = |&id: &ObjectId| analysis.bodies[self.function_number(id)? as usize].as_ref();
            let mut reached = self.reachable_from([self.function(function).symbol]);
            if reached.iter().filter_map(body).any(|body| body.calls_pointer) {
                reached.extend(&callbacks);
            }
            let mut effects = Effects::default();
            for body in reached.iter().filter_map(body) {
                effects.reads.extend(body.reads.iter().map(|lead| lead.global));
                effects.writes.extend(body.writes.iter().map(|lead| lead.global));
            }
            for globals in [&mut effects.reads, &mut effects.writes] {
                if globals.contains(&FOREIGN.global) {
                    globals.extend(&escaped);
                    effects.follows_pointers = true;
                }
                globals.retain(|&id| self.is_variable(id));
            }
            (function, effects)
        };
        wanted.iter().map(effects).collect()
    }
}

impl<'a> Analysis<'a> {
    fn new(program: &'a Program) -> Self {
        let body =
            |function: &Function| {
                let code = program.lower(function, false, true);
                let flow = Dataflow::new(&code);
                let mut values = vec![Leads::new(); flow.makers.len()];
                for (leads, constant) in values.iter_mut().zip(&code.frame) {
                    let global = constant.origin().as_object().filter(|&id| program.is_variable(id));
                    leads.extend(global.map(|global| Lead { global, is_loaded: false }));
                }
                let pointers =
                    function.ir.parameters.iter().zip(&code.parameters).filter(|((abi, _), _)| {
                        abi.is_aggregate() || abi.class().bits() == program.target.pointer_bits()
                    });
                pointers.for_each(|(_, &slot)| values[slot as usize].extend([FOREIGN]));
                Body {
                    code,
                    flow,
                    values,
                    returned: Leads::new(),
                    reads: Leads::new(),
                    writes: Leads::new(),
                    calls_pointer: false,
                }
            };
        let bodies = program.functions.iter().map(|function| (!function.built_in).then(|| body(function)));
        let data = (0..)
            .map(ObjectId)
            .zip(&program.symbols)
            .filter(|(_, symbol)| matches!(symbol.definition, Definition::Data(_)));

        let held = data.flat_map(|(id, _)| program.references(id)).filter(|&id| program.is_variable(id));
        let escaped = held.map(|global| Lead { global, is_loaded: false }).collect();
        let mut analysis =
            Analysis { program, bodies: bodies.collect(), escaped, has_keeping_callback: false, has_changed: true };
        let keeps = |id: ObjectId| {
            program.symbol(id).is_some_and(|symbol| copies(&symbol.name))
                || program.function_number(id).is_some_and(|function| !program.function(function).built_in)
        };
        analysis.has_keeping_callback = analysis.taken_addresses().into_iter().any(keeps);
        analysis
    }

    /// The symbols that are used other than by a call.
    fn taken_addresses(&self) -> Vec<ObjectId> {
        let mut taken = Vec::new();
        for Body { code, .. } in self.bodies.iter().flatten() {
            // A check on a call names its callee.
            let only_checks =
                |pc: usize| matches!(code.details[pc].operation, Operation::Check(rule, _) if !rule.assigns());
            for pc in (0..code.instructions.len()).filter(|&pc| !only_checks(pc)) {
                let operands = code.effects(pc).0.into_iter().skip(code.callee(pc as u32).map_or(0, |_| 1));
                taken.extend(operands.filter_map(|slot| code.frame[slot as usize].origin().as_object()));
            }
        }
        let data = (0..)
            .map(ObjectId)
            .zip(&self.program.symbols)
            .filter(|(_, symbol)| matches!(symbol.definition, Definition::Data(_)));
        taken.extend(data.flat_map(|(id, _)| self.program.references(id)));
        taken
    }

    /// All that a call through a pointer may reach.
    fn callbacks(&self) -> BTreeSet<ObjectId> {
        self.program
            .reachable_from(self.taken_addresses().into_iter().filter(|&id| self.program.function_number(id).is_some()))
    }

    fn body(&mut self, function: usize) -> &mut Body {
        self.bodies[function].as_mut().expect("it is not built in")
    }

    /// What a word may lead to that is loaded through an address with these leads.
    fn loaded(&self, address: &Leads) -> Leads {
        let globals = address
            .iter()
            .map(|lead| lead.global)
            .filter(|&id| self.program.is_variable(id) && !self.program.is_table_of_functions(id));
        globals.map(|global| Lead { global, is_loaded: true }).chain([FOREIGN]).collect()
    }

    fn visit(&mut self, function: usize) {
        let Some(count) = self.bodies[function].as_ref().map(|body| body.code.instructions.len()) else { return };
        let word = self.program.target.pointer_bytes();
        for pc in 0..count {
            let body = self.body(function);
            let operands = Vec::from_iter(body.flow.sources[pc].iter().map(|&value| body.values[value].clone()));
            let mut result = Leads::new();
            match body.code.details[pc].operation {
                Operation::Alloc { .. } => result.extend([LOCAL]),
                // What is added to the very address of a variable is an index.
                Operation::Compute(Opcode::Add, Class::Long)
                    if !operands[0].is_empty() && operands[0].iter().all(|lead| !lead.is_loaded) =>
                {
                    result.extend(&operands[0])
                }
                Operation::Check(rule, _) if rule.assigns() => result.extend(operands.iter().flatten()),
                Operation::VaArg(_) => result.extend([FOREIGN]),
                Operation::Move
                | Operation::Compute(Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or | Opcode::Xor, Class::Long) =>
                {
                    result.extend(operands.iter().flatten());
                }
                Operation::Compute(
                    Opcode::Add
                    | Opcode::Sub
                    | Opcode::And
                    | Opcode::Or
                    | Opcode::Xor
                    | Opcode::Extend { bits: 32, .. },
                    Class::Word | Class::Long,
                ) if word == 4 => result.extend(operands.iter().flatten()),
                Operation::Load { bytes, .. } => {
                    body.reads.extend(&operands[0]);
                    result.extend(self.loaded(&operands[0]).into_iter().filter(|_| bytes >= word));
                }
                Operation::Store { bytes } => {
                    body.writes.extend(&operands[1]);
                    let is_elsewhere = |lead: &&Lead| operands[1].iter().all(|target| target.global != lead.global);
                    self.escaped.extend(operands[0].iter().filter(|_| bytes >= word).filter(is_elsewhere));
                }
                Operation::Blit { .. } => {
                    body.reads.extend(&operands[0]);
                    body.writes.extend(&operands[1]);
                    self.escaped.extend(self.loaded(&operands[0]));
                }
                Operation::Return { has_value: true } => {
                    self.has_changed |= grow(&mut body.returned, &operands[0]);
                    if self.program.may_hand_out(function as u32) {
                        self.escaped.extend(&operands[0]);
                    }
                }
                Operation::Call(call) => {
                    let arguments = &operands[operands.len() - body.code.calls[call as usize].arguments.len()..];
                    result = self.call(function, pc, arguments);
                }
                _ => {}
            }
            let body = self.body(function);
            if let Some(value) = Usage::result_of(&body.code, pc) {
                self.has_changed |= grow(&mut body.values[value], &result);
            }
        }
    }

    /// Gives the leads of the result.
    fn call(&mut self, caller: usize, pc: usize, arguments: &[Leads]) -> Leads {
        let program = self.program;
        let symbol = self.body(caller).code.callee(pc as u32);
        let callee =
            symbol.and_then(|id| program.function_number(id)).filter(|&callee| !program.function(callee).ir.variadic);
        if let Some(callee) = callee.and_then(|callee| self.bodies[callee as usize].as_mut()) {
            for (&slot, leads) in callee.code.parameters.iter().zip(arguments) {
                self.has_changed |= grow(&mut callee.values[slot as usize], leads);
            }
            return callee.returned.clone();
        }
        let name = symbol.and_then(|id| program.symbol(id)).map(|symbol| &*symbol.name);
        let description = program.sources.description(program.functions[caller].ir.span.file);
        let read_only = name.and_then(|name| description.read_only.get(name));
        let body = self.body(caller);
        body.calls_pointer |= symbol.is_none();
        let mut passed = Leads::new();
        for (position, leads) in arguments.iter().enumerate() {
            body.reads.extend(leads);
            body.writes.extend(leads.iter().filter(|_| read_only.and_then(|all| all.get(position)) != Some(&true)));
            passed.extend(leads);
        }
        // A copy takes the pointers in its source along.
        if name.map_or(self.has_keeping_callback, copies) {
            self.escaped.extend(self.loaded(&passed));
        }
        passed.insert(FOREIGN);
        passed
    }
}
