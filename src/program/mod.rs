//! Files linked into one immutable program, and its functions lowered for the interpreter.

mod code;
mod dataflow;
mod effects;
mod fate;
mod flow;
mod globals;
mod likeness;
mod link;
mod linker_symbols;
mod lower;
mod scan;
mod sections;
mod slots;
mod usage;

pub use crate::ir::successors;
pub use code::{CallSite, Code, Company, Detail, Fate, Instruction, Kind, Operation, Pause, Slot, Usage};
pub use dataflow::Dataflow;
pub use effects::{Effects, Globals};
pub use flow::operands;
pub use link::Library;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir;
use crate::memory::{Object, ObjectId, Value};
use crate::source::description::{
    Description, Role, Signature, {REQUIREMENT_PREFIX, TEST_SUFFIX},
};
use crate::source::{FileId, Sources, Span};
use crate::target::Target;

pub struct Program {
    pub target: Target,
    pub sources: Sources,
    /// A symbol's position here is its [`ObjectId`], whether or not it is data.
    pub symbols: Vec<Symbol>,
    pub functions: Vec<Function>,
    /// What each name means in each file.
    scopes: FxHashMap<(FileId, ir::Symbol), ObjectId>,
    /// The data in each section that is one object.
    pub sections: FxHashMap<ObjectId, Vec<ObjectId>>,
    /// The ranges of addresses that a linker script has memory in.
    pub memory: Vec<Range<u64>>,
    /// Two for each block, one for each way out of it, and one for entering each function.
    pub marks: u32,
    /// What every run on the program would otherwise make again.
    pub prepared: Prepared,
}

/// A field of memory: its global, if any, and its offset unless that is an index.
pub type MemoryField = (Option<ObjectId>, Option<u64>);

#[derive(Default)]
pub struct Prepared {
    pub globals: OnceLock<Arc<[Object]>>,
    pub lowered: [OnceLock<Arc<Lowered>>; SHARED_LOWERINGS],
    /// The symbols in sections such as `.init_array`.
    tables: OnceLock<Vec<usize>>,
}

/// With and without a slot for each local, stack slots in registers, and pauses.
pub const SHARED_LOWERINGS: usize = 12;

/// A program as it is lowered in one way. Each part is made when it is first needed.
pub struct Lowered {
    pub code: Box<[OnceLock<Code>]>,
    pub steering_fields: OnceLock<FxHashSet<MemoryField>>,
}

pub struct Symbol {
    pub name: ir::Symbol,
    pub address: u64,
    pub definition: Definition,
    /// Which of the separately linked sets of files it belongs to.
    pub unit: usize,
    /// Whether it comes from the built-in C library.
    pub built_in: bool,
    /// Whether that library defines it, in IL or as a model.
    pub is_in_library: bool,
    /// The number that it stands for, as a weak reference that nothing defines stands for zero.
    absolute: Option<u64>,
    /// Whether qsym has chosen that number.
    pub is_invented: bool,
    /// The section that it lies in, and its offset there, if the program walks that section as one object.
    pub within: Option<(ObjectId, u64)>,
}

pub enum Definition {
    Data(ir::Data),
    Function(u32),
    Missing,
}

pub struct Function {
    pub ir: ir::Function,
    pub symbol: ObjectId,
    pub first_mark: u32,
    pub built_in: bool,
    /// As [`Description::prototypes`] has it.
    pub prototype: Option<u64>,
}

impl Function {
    /// A return counts as the first side of its block.
    pub fn exit_mark(&self, block: ir::BlockId, side: usize) -> u32 {
        self.first_mark + 1 + 2 * block.0 + side as u32
    }

    /// The block that a mark of this function leads into; `None` for a return.
    pub fn mark_target(&self, mark: u32) -> Option<ir::BlockId> {
        let Some(exit) = (mark - self.first_mark).checked_sub(1) else {
            return Some(ir::BlockId(0));
        };
        successors(&self.ir.blocks[exit as usize / 2]).get(exit as usize % 2).copied()
    }
}

impl Symbol {
    fn new(name: ir::Symbol, definition: Definition, unit: usize, built_in: bool) -> Symbol {
        let is_in_library = built_in && !matches!(definition, Definition::Missing);
        Symbol {
            name,
            address: 0,
            definition,
            unit,
            built_in,
            is_in_library,
            absolute: None,
            is_invented: false,
            within: None,
        }
    }

    pub fn span(&self, program: &Program) -> Option<Span> {
        match &self.definition {
            Definition::Data(data) => Some(data.span),
            Definition::Function(function) => Some(program.functions[*function as usize].ir.span),
            Definition::Missing => None,
        }
    }
}

impl Program {
    /// The target as the user knows it.
    pub fn target_name(&self) -> &str {
        self.sources.descriptions().find_map(|own| own.target_name.as_deref()).unwrap_or(self.target.triple())
    }

    pub fn symbol(&self, id: ObjectId) -> Option<&Symbol> {
        self.symbols.get(id.0 as usize)
    }

    /// The number of the function that has this coverage mark.
    pub fn owner_of(&self, mark: u32) -> u32 {
        self.functions.partition_point(|function| function.first_mark <= mark) as u32 - 1
    }

    pub fn function(&self, function: u32) -> &Function {
        &self.functions[function as usize]
    }

    /// The address of a symbol that the file mentions.
    pub fn address_of(&self, file: FileId, name: &Arc<str>) -> Value {
        let id = self.scopes[&(file, name.clone())];
        let symbol = &self.symbols[id.0 as usize];
        let object = symbol.within.map_or(id, |(section, _)| section);
        symbol.absolute.map_or(Value::pointer(symbol.address, object), Value::number)
    }

    /// The symbol that a name stands for in a file that mentions it.
    pub fn lookup(&self, file: FileId, name: &Arc<str>) -> &Symbol {
        &self.symbols[self.scopes[&(file, name.clone())].0 as usize]
    }

    /// Whether a call goes from the program into the built-in library, on a target whose calls are not the library's.
    #[inline]
    pub fn crosses_conventions(&self, caller: u32, callee: ObjectId) -> bool {
        self.target != Target::AMD64 && self.symbols[callee.0 as usize].is_in_library && !self.function(caller).built_in
    }

    /// The source's names and types for a function, if a front end has given them.
    pub fn signature(&self, function: &ir::Function) -> Option<(&Signature, &Description)> {
        let description = self.sources.description(function.span.file);
        Some((description.signatures.get(&*function.name)?, description))
    }

    pub fn role(&self, function: &ir::Function) -> Role {
        self.sources.description(function.span.file).role()
    }

    /// The program that a file belongs to, if it only uses the project's library.
    pub fn user_of(&self, file: FileId) -> Option<u32> {
        self.sources.description(file).user?.program
    }

    /// Whether the function is linked into the program whose entry is given.
    pub fn is_linked_with(&self, function: u32, entry: u32) -> bool {
        let user = |function: u32| self.user_of(self.function(function).ir.span.file);
        user(function).is_none() || user(function) == user(entry)
    }

    pub fn is_test_code(&self, function: &ir::Function) -> bool {
        self.role(function) == Role::Test && !self.is_included_from_library(function)
            || function.name.ends_with(TEST_SUFFIX)
    }

    /// Whether it is a test's own copy of one of the library's functions.
    pub fn is_included_from_library(&self, function: &ir::Function) -> bool {
        let included = &self.sources.description(function.span.file).included_sources;
        function.debug_file.as_ref().is_some_and(|file| included.contains(&**file))
    }

    /// The function that assumes what the user requires of this one's arguments.
    pub fn requirement_of(&self, function: u32) -> Option<u32> {
        let function = &self.function(function).ir;
        let id = self.scopes.get(&(function.span.file, format!("{REQUIREMENT_PREFIX}{}", function.name).into()))?;
        if let Definition::Function(found) = self.symbols[id.0 as usize].definition { Some(found) } else { None }
    }

    /// What a table calls an entry. Each program has a `main`, and goes by the name of its file.
    pub fn title(&self, entry: u32) -> &str {
        let function = &self.function(entry).ir;
        match self.user_of(function.span.file) {
            Some(_) => self.sources.name(function.span.file).trim_end_matches(" (IL)"),
            None => &function.name,
        }
    }

    /// Whether it is neither built in nor of a library that the user's code imports.
    pub fn is_own(&self, function: &Function) -> bool {
        !function.built_in && matches!(self.role(&function.ir), Role::Root | Role::Imported)
    }

    /// The user's own functions in one unit, in source order.
    pub fn own_functions(&self, unit: usize) -> impl Iterator<Item = (u32, &Function)> {
        let own = move |(_, function): &(u32, &Function)| {
            self.is_own(function) && self.symbols[function.symbol.0 as usize].unit == unit
        };
        (0..).zip(&self.functions).filter(own)
    }

    /// The functions whose addresses are in sections such as `.init_array`, in order.
    pub fn listed_in(&self, unit: usize, section: &str) -> Vec<u32> {
        let mut listed = Vec::new();
        let has_section = |&at: &usize| matches!(&self.symbols[at].definition, Definition::Data(data) if data.linkage.section.as_ref().is_some_and(|name| name.contains("_array")));
        let tables = self.prepared.tables.get_or_init(|| (0..self.symbols.len()).filter(has_section).collect());
        for symbol in tables.iter().map(|&at| &self.symbols[at]).filter(|symbol| symbol.unit == unit) {
            let Definition::Data(data) = &symbol.definition else { continue };
            let Some(suffix) = data.linkage.section.as_ref().and_then(|name| name.strip_prefix(section)) else {
                continue;
            };
            let priority = suffix.trim_start_matches('.').parse().unwrap_or(u32::MAX);
            for name in flow::data_references(data) {
                let id = self.scopes[&(data.span.file, name.clone())];
                if let Definition::Function(function) = self.symbols[id.0 as usize].definition {
                    listed.push((priority, function));
                }
            }
        }
        listed.sort_by_key(|&(priority, _)| priority);
        listed.into_iter().map(|(_, function)| function).collect()
    }

    /// The symbols that a definition mentions.
    pub fn references(&self, id: ObjectId) -> Vec<ObjectId> {
        let symbol = &self.symbols[id.0 as usize];
        let names = match &symbol.definition {
            Definition::Data(data) => flow::data_references(data).collect(),
            Definition::Function(function) => flow::function_references(&self.function(*function).ir),
            Definition::Missing => Vec::new(),
        };
        let resolve = |name: &ir::Symbol| Some(self.scopes[&(symbol.span(self)?.file, name.clone())]);
        let section = symbol.within.map(|(section, _)| section);
        let parts = self.sections.get(&id).into_iter().flatten().copied();
        names.into_iter().filter_map(resolve).chain(section).chain(parts).collect()
    }
}
