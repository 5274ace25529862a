//! Resolves names as a linker does: a file's own first, then exports, then the built-in library.

use rustc_hash::FxHashMap;

use super::flow::{data_references, function_references};
use super::{Definition, Function, Program, Symbol};
use crate::memory::{AddressSpace, GLOBALS_START, ObjectId, RED_ZONE};
use crate::source::description::{Description, User};
use crate::source::{Diagnostic, FileId, Sources};
use crate::target::Target;
use crate::{ir, syntax};

#[derive(Clone, Copy)]
pub struct Library {
    /// The name and IL of the member that defines a symbol.
    pub member: fn(&str) -> Option<(&'static str, &'static str)>,
    pub has_model: fn(&str) -> bool,
    /// Whether the real C library defines a symbol, so that a weak reference to it is not null.
    pub is_native: fn(&str) -> bool,
    /// The name that it has for a symbol of the target's library, if that is another.
    pub own_name: fn(&str, Target) -> Option<String>,
    /// Whether a member's symbol takes and gives what that of the target's library does.
    pub is_portable: fn(&str, &Target) -> bool,
}

impl Library {
    fn defines(&self, name: &str) -> bool {
        (self.member)(name).is_some() || (self.has_model)(name) || (self.is_native)(name)
    }
}

/// The only functions through which the built-in library calls a program's own definitions.
const INTERPOSED: [&str; 4] = ["malloc", "calloc", "realloc", "free"];

type Exports = FxHashMap<ir::Symbol, ObjectId>;

struct Linker<'a> {
    program: &'a mut Program,
    library: Library,
    unit: usize,
    /// The program's exports, then the library's.
    exports: [Exports; 2],
    /// Definitions that are exported only if nothing else has their names.
    weak: Vec<(ir::Symbol, ObjectId)>,
    /// Names that are used and not yet resolved, each with its file and whether that is built in.
    wanted: Vec<(FileId, ir::Symbol, bool)>,
    /// What each program that uses the library exports to its own files.
    users_exports: FxHashMap<(u32, ir::Symbol), ObjectId>,
    /// The file that has each name, of those which are copied into the programs that need them.
    spare: FxHashMap<ir::Symbol, FileId>,
}

impl Program {
    /// Links each unit by itself, so that two versions of a program can stand side by side.
    /// An error comes with the sources that it points into.
    pub fn link(
        sources: Sources,
        units: &[Vec<FileId>],
        library: Library,
    ) -> Result<Program, Box<(Diagnostic, Sources)>> {
        let target = match common_target(&sources, units) {
            Ok(target) => target,
            Err(diagnostic) => return Err(Box::new((diagnostic, sources))),
        };
        let mut program = Program {
            target,
            sources,
            symbols: Vec::new(),
            functions: Vec::new(),
            scopes: FxHashMap::default(),
            sections: FxHashMap::default(),
            memory: Vec::new(),
            marks: 0,
            prepared: Default::default(),
        };
        for (unit, files) in units.iter().enumerate() {
            let mut linker = Linker {
                program: &mut program,
                library,
                unit,
                exports: Default::default(),
                weak: Vec::new(),
                wanted: Vec::new(),
                users_exports: FxHashMap::default(),
                spare: FxHashMap::default(),
            };
            let linked =
                files.iter().try_for_each(|&file| linker.add_file(file, false)).and_then(|()| linker.resolve());
            if let Err(diagnostic) = linked {
                return Err(Box::new((diagnostic, program.sources)));
            }
        }
        program.gather_sections();
        program.define_linker_symbols();
        let mut next = GLOBALS_START;
        let mut exported = rustc_hash::FxHashMap::default();
        for symbol in &mut program.symbols {
            let data = if let Definition::Data(data) = &symbol.definition { Some(data) } else { None };
            let size = data.map_or(0, |data| data.size);
            next = next.next_multiple_of(data.map_or(1, |data| data.align));
            // A pointer to an exported variable must mean that variable to both of two compared functions.
            symbol.address = match data.is_some_and(|data| data.linkage.export) {
                true => *exported.entry((symbol.name.clone(), size)).or_insert(next),
                false => next,
            };
            next += (size + RED_ZONE).next_multiple_of(64);
        }
        let room = AddressSpace::of(target).inputs_start;
        if target.is_32_bit() && next > room {
            let title = format!("the globals take more than {} MiB, which is the limit on {target}", room >> 20);
            return Err(Box::new((Diagnostic::new(title), program.sources)));
        }
        for id in 0..program.symbols.len() {
            if let Some((section, offset)) = program.symbols[id].within {
                program.symbols[id].address = program.symbols[section.0 as usize].address + offset;
            }
        }
        Ok(program)
    }
}

fn common_target(sources: &Sources, units: &[Vec<FileId>]) -> Result<Target, Diagnostic> {
    let mut stated = units.iter().flatten().filter_map(|&file| Some((sources.description(file).target?, file)));
    let Some((target, first)) = stated.next() else { return Ok(Target::HOST) };
    let Some((other, second)) = stated.find(|(other, _)| *other != target) else { return Ok(target) };
    let [first, second] = [first, second].map(|file| sources.name(file).trim_end_matches(" (IL)"));
    Err(Diagnostic::new(format!("{first} is for {target}, and {second} is for {other}"))
        .help("check the files of one target at a time, or name it with --target"))
}

impl Linker<'_> {
    fn add_file(&mut self, file: FileId, built_in: bool) -> Result<(), Diagnostic> {
        let module = syntax::parse(&self.program.sources, file)?;
        if let Some(User { program: None, .. }) = self.program.sources.description(file).user {
            let data = module.data.iter().map(|data| (&data.name, &data.linkage));
            let all = data.chain(module.functions.iter().map(|function| (&function.name, &function.linkage)));
            for (name, _) in all.filter(|(_, linkage)| linkage.export || linkage.common) {
                self.spare.entry(name.clone()).or_insert(file);
            }
            return Ok(());
        }

        for mut data in module.data {
            data.align = *self.program.sources.description(file).alignments.get(&*data.name).unwrap_or(&data.align);
            self.wanted.extend(data_references(&data).map(|name| (file, name.clone(), built_in)));
            self.define(file, data.name.clone(), data.linkage.clone(), Definition::Data(data), built_in)?;
        }
        for ir in module.functions {
            self.wanted.extend(function_references(&ir).into_iter().map(|name| (file, name.clone(), built_in)));
            // The third parameter of `main` is `environ` under another name.
            if &*ir.name == "main" && ir.parameters.len() == 3 {
                self.wanted.push((file, "environ".into(), built_in));
            }
            let program = &mut *self.program;
            let (name, linkage, first_mark) = (ir.name.clone(), ir.linkage.clone(), program.marks);
            program.marks += 1 + 2 * ir.blocks.len() as u32;
            program.functions.push(Function {
                prototype: program.sources.description(file).prototypes.get(&*name).copied(),
                ir,
                symbol: ObjectId(program.symbols.len() as u32),
                first_mark,
                built_in,
            });
            let definition = Definition::Function(program.functions.len() as u32 - 1);
            self.define(file, name, linkage, definition, built_in)?;
        }
        for (alias, target) in &self.program.sources.description(file).aliases {
            let weak = self.weak.iter().rfind(|(name, _)| **name == **target).map(|(_, id)| id);
            let target = self.program.scopes.get(&(file, target[..].into())).or(weak).copied();
            self.weak.extend(target.map(|id| (alias[..].into(), id)));
        }
        Ok(())
    }

    fn add_symbol(&mut self, name: ir::Symbol, definition: Definition, built_in: bool) -> ObjectId {
        self.program.symbols.push(Symbol::new(name, definition, self.unit, built_in));
        ObjectId(self.program.symbols.len() as u32 - 1)
    }

    fn define(
        &mut self,
        file: FileId,
        name: ir::Symbol,
        linkage: ir::Linkage,
        definition: Definition,
        built_in: bool,
    ) -> Result<(), Diagnostic> {
        if let Some(user) = self.program.user_of(file) {
            self.define_for_user(user, file, name, &linkage, definition);
            return Ok(());
        }
        if self.program.sources.description(file).weak.contains(&*name) {
            let id = self.add_symbol(name.clone(), definition, built_in);
            self.weak.push((name, id));
            return Ok(());
        }
        let exported = linkage.export || linkage.common;
        let earlier = self.exports[usize::from(built_in)].get(&name).copied().filter(|_| exported);
        let id = match earlier {
            Some(earlier) => self.redefine(earlier, definition)?,
            None => self.add_symbol(name.clone(), definition, built_in),
        };
        if exported {
            self.exports[usize::from(built_in)].insert(name.clone(), id);
        }
        self.program.scopes.insert((file, name), id);
        Ok(())
    }

    /// The first definition of a name stands, so a test's own wins over its framework's weak one.
    fn define_for_user(
        &mut self,
        user: u32,
        file: FileId,
        name: ir::Symbol,
        linkage: &ir::Linkage,
        mut definition: Definition,
    ) {
        match &mut definition {
            Definition::Data(data) => (data.linkage.export, data.linkage.common) = (false, false),
            Definition::Function(function) => self.program.functions[*function as usize].ir.linkage.export = false,
            Definition::Missing => {}
        }
        let mut id = self.add_symbol(name.clone(), definition, false);
        if linkage.export || linkage.common {
            id = *self.users_exports.entry((user, name.clone())).or_insert(id);
        }
        self.program.scopes.insert((file, name), id);
    }

    /// What a name means within one of the programs that use the library, unless that is the library's to say.
    fn find_for_user(&mut self, file: FileId, name: &ir::Symbol) -> Result<Option<ObjectId>, Diagnostic> {
        let Some(user) = self.program.user_of(file) else { return Ok(None) };
        let is_known = self.users_exports.contains_key(&(user, name.clone())) || self.exports[0].contains_key(name);
        if let Some(&spare) = self.spare.get(name).filter(|_| !is_known) {
            let sources = &mut self.program.sources;
            let description =
                Description { user: sources.description(file).user, ..Description::clone(sources.description(spare)) };
            let copy = sources.add(sources.name(spare).into(), sources.bytes(spare).into())?;
            sources.describe(copy, description.into());
            self.add_file(copy, false)?;
        }
        Ok(self.users_exports.get(&(user, name.clone())).copied())
    }

    /// A common symbol gives way to a real definition or a larger common one.
    fn redefine(&mut self, id: ObjectId, definition: Definition) -> Result<ObjectId, Diagnostic> {
        let earlier = &self.program.symbols[id.0 as usize];
        match (&earlier.definition, &definition) {
            (Definition::Data(old), Definition::Data(new)) if old.linkage.common || new.linkage.common => {
                let align = old.align.max(new.align);
                let is_replaced = old.linkage.common && (!new.linkage.common || new.size > old.size);
                let kept = &mut self.program.symbols[id.0 as usize].definition;
                if is_replaced {
                    *kept = definition;
                }
                if let Definition::Data(data) = kept {
                    data.align = align;
                }
                Ok(id)
            }
            _ => {
                let again = Symbol { name: earlier.name.clone(), definition, ..*earlier };
                let [first, second] = [earlier, &again].map(|symbol| symbol.span(self.program).expect("it is defined"));
                Err(Diagnostic::new(format!("`${}` is exported twice", again.name))
                    .at(second, "defined again here")
                    .also(first, "first defined here"))
            }
        }
    }

    fn resolve(&mut self) -> Result<(), Diagnostic> {
        for (name, id) in std::mem::take(&mut self.weak) {
            let symbol = &self.program.symbols[id.0 as usize];
            if *self.exports[0].entry(name.clone()).or_insert(id) != id
                && symbol.name == name
                && let Definition::Function(overridden) = symbol.definition
            {
                self.program.functions[overridden as usize].ir.linkage.export = false;
            }
        }
        while let Some((file, name, built_in)) = self.wanted.pop() {
            if self.program.scopes.contains_key(&(file, name.clone())) {
                continue;
            }
            if let Some(id) = self.find_for_user(file, &name)? {
                self.program.scopes.insert((file, name), id);
                continue;
            }
            let own = self.exports[0].get(&name).filter(|_| !built_in || INTERPOSED.contains(&&*name));
            let is_weak = own.is_none() && self.program.sources.description(file).weak.contains(&*name);
            let target = self.program.target;
            let renamed = if built_in { None } else { (self.library.own_name)(&name, target) };
            let wanted = renamed.map_or_else(|| name.clone(), ir::Symbol::from);
            let is_unfit = || {
                !built_in && !(self.library.is_portable)(&wanted, &target) && (self.library.member)(&wanted).is_some()
            };
            let id = match own.or(self.exports[1].get(&wanted)) {
                _ if is_weak && !self.library.defines(&name) => {
                    let id = self.add_symbol(name.clone(), Definition::Missing, true);
                    self.program.symbols[id.0 as usize].absolute = Some(0);
                    id
                }
                _ if own.is_none() && is_unfit() => {
                    let id = self.add_symbol(name.clone(), Definition::Missing, true);
                    self.exports[0].insert(name.clone(), id);
                    id
                }
                Some(&id) => id,
                None => self.import(&wanted)?,
            };
            self.program.scopes.insert((file, name), id);
        }
        Ok(())
    }

    fn import(&mut self, name: &ir::Symbol) -> Result<ObjectId, Diagnostic> {
        if let Some((member, il)) = (self.library.member)(name) {
            let file = self.program.sources.add(format!("<built-in {member}>"), il.into())?;
            self.add_file(file, true)?;
        } else {
            let id = self.add_symbol(name.clone(), Definition::Missing, true);
            self.program.symbols[id.0 as usize].is_in_library = (self.library.has_model)(name);
            self.exports[1].insert(name.clone(), id);
        }
        Ok(self.exports[1][name])
    }
}
