//! What all the states of one entry share: the program made ready to execute. Nothing in it changes.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::{Components, Goal, Settings};
use crate::ir::{Data, DataItem, Function};
use crate::memory::{Background, Content, Object, ObjectId, SHIFT_BITS, Site, Storage};
use crate::program::{Code, Definition, Detail, Lowered, MemoryField, Program, Usage};
use crate::term::{Arena, Term, Terms};

const LARGEST_BLANK_SLAB: u64 = 4096;

pub struct Image {
    pub program: Arc<Program>,
    pub settings: Settings,
    pub arena: Arc<Arena>,
    /// What the rooms keep in a new state.
    pub components: Components,
    /// The initial object for each symbol; that of a function is empty.
    pub globals: Arc<[Object]>,
    lowered: Arc<Lowered>,
}

impl Image {
    pub fn new(program: Arc<Program>, arena: Arc<Arena>, settings: Settings, components: Components) -> Image {
        let terms = Terms::brief(arena.clone());
        let symbols = (0..program.symbols.len() as u32).map(ObjectId);
        let globals = || symbols.map(|id| initial_object(&program, &terms, id)).collect();
        let unlowered = || {
            let code = program.functions.iter().map(|_| OnceLock::new()).collect();
            Arc::new(Lowered { code, steering_fields: OnceLock::new() })
        };
        let shared = settings.shared_lowering().map(|number| &program.prepared.lowered[number]);
        let lowered = shared.map_or_else(unlowered, |shared| shared.get_or_init(unlowered).clone());
        let globals = program.prepared.globals.get_or_init(globals).clone();
        Image { program, settings, arena, components, globals, lowered }
    }

    pub fn entry(&self) -> &Function {
        &self.program.function(self.settings.entry).ir
    }

    /// A function is lowered when it is first needed.
    #[inline]
    pub fn code(&self, function: u32) -> &Code {
        self.lowered.code[function as usize].get_or_init(|| {
            let source = self.program.function(function);
            let line = match &self.settings.goal {
                Goal::Line(file, line) if source.ir.debug_file.as_ref() == Some(file) => Some(*line),
                _ => None,
            };
            // Sharing slots drops moves, which may be all that a line has.
            let mut code = self.program.lower_with(
                source,
                self.settings.record.locals || line.is_some(),
                !self.settings.checks.settles_garbage,
                self.settings.company(),
            );
            if let Some(line) = line {
                code.make_line_target(line, &source.ir);
            }
            if let Goal::Block(owner, block) = self.settings.goal
                && owner == function
            {
                code.make_target(block, source.ir.blocks[block.0 as usize].span);
            }
            code
        })
    }

    /// The fields of memory that steer some function, as [`Usage::steering_fields`] gives them.
    pub fn steering_fields(&self) -> &FxHashSet<MemoryField> {
        self.lowered.steering_fields.get_or_init(|| {
            (0..self.lowered.code.len() as u32)
                .flat_map(|function| Usage::steering_fields(self.code(function)))
                .collect()
        })
    }

    pub fn detail(&self, site: Site) -> &Detail {
        &self.code(site.function).details[site.pc as usize]
    }

    /// The function that an object stands for.
    pub fn function_at(&self, id: ObjectId) -> Option<u32> {
        match self.program.symbol(id)?.definition {
            Definition::Function(function) => Some(function),
            _ => None,
        }
    }
}

fn store_items(program: &Program, terms: &Terms, content: &mut Content, data: &Data, mut at: u64) {
    for item in &data.items {
        at += match item {
            DataItem::Zeros(count) => *count,
            DataItem::Bytes(bytes) => {
                content.store_bytes(at, bytes);
                bytes.len() as u64
            }
            DataItem::Address { symbol, offset, bytes } => {
                let address = program.address_of(data.span.file, symbol);
                content.store(terms, at, *bytes, address.offset_by(terms, Term::long(*offset)));
                u64::from(*bytes)
            }
        };
    }
}

fn initial_object(program: &Program, terms: &Terms, id: ObjectId) -> Object {
    let symbol = &program.symbols[id.0 as usize];
    let mut content = Content::from(Background::Zero);
    let (mut size, mut read_only, mut alignment) = (0, true, 16);
    // What lies in a section has no bytes of its own.
    if let (Definition::Data(data), None) = (&symbol.definition, symbol.within) {
        (size, read_only, alignment) = (data.size, data.is_read_only(), data.align.min(1 << SHIFT_BITS) as u32);
        store_items(program, terms, &mut content, data, 0);
    }
    for part in program.sections.get(&id).into_iter().flatten().map(|part| &program.symbols[part.0 as usize]) {
        if let (Definition::Data(data), Some((_, offset))) = (&part.definition, part.within) {
            store_items(program, terms, &mut content, data, offset);
        }
    }
    // A large variable that is mostly zeros is not worth a slab until it is used.
    if size > 0 && size <= LARGEST_BLANK_SLAB + 2 * content.written_size() {
        content.gather(size);
    }
    let size = Some(Term::long(size));
    Object {
        base: symbol.address,
        size,
        storage: Storage::Global,
        alignment,
        read_only,
        is_withheld: false,
        allocated: Site::default(),
        released: None,
        content,
    }
}
