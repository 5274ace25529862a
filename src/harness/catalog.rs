//! The guesses about one program. Each is made when it is first needed, and shared by all runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::Passing;
use super::call_sites::CallSites;
use super::fields::{FUZZER_ENTRY, Guesser, argument_layout, fuzzer_layout};
use super::footprint::{self, Footprint};
use super::layout::{Layout, TypeRef};
use super::life::{self, Library, Maintained, Product, Subject, Success};
use super::uses::{ParameterUse, Uses};
use super::values::Values;
use super::{Maker, earlier, names};
use crate::ir::{AbiType, Class, Operand};
use crate::program::{Effects, Program, operands};
use crate::source::FileId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LayoutId {
    Parameters(u32),
    Type(TypeRef),
    /// One of the strings in `argv`.
    Argument,
}

/// How one function takes and gives the library's objects.
pub struct Roles {
    pub subjects: Vec<Subject>,
    /// The type that it makes in a parameter.
    pub output: Option<(Arc<str>, Product)>,
    /// The type that it returns a pointer to.
    pub returned: Option<Arc<str>>,
    pub success: Success,
    /// If not, it may leave its objects in a state that no other function expects.
    pub is_public: bool,
    pub sets_length: bool,
    /// Whether it seems to end the use of the whole library.
    pub shuts_down: bool,
}

pub struct Harness {
    program: Arc<Program>,
    /// Exported functions that are not to be called.
    skipped: Vec<u32>,
    uses: Uses,
    library: OnceLock<Library>,
    call_sites: OnceLock<CallSites>,
    functions: Vec<(OnceLock<Layout>, OnceLock<Roles>)>,
    public: OnceLock<Vec<u32>>,
    effects: OnceLock<BTreeMap<u32, Effects>>,
    /// For each function as the entry.
    earlier_calls: Vec<OnceLock<Vec<u32>>>,
    /// For each function, what it does to its one subject.
    footprints: Vec<OnceLock<Option<Footprint>>>,
    /// For each function as the entry, the calls that can affect it.
    affecting: Vec<OnceLock<Option<Vec<u32>>>>,
    /// By file, and then by type.
    types: Vec<Vec<OnceLock<Layout>>>,
    argument: Layout,
}

impl fmt::Debug for Harness {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Harness").field("skipped", &self.skipped).finish()
    }
}

impl Harness {
    pub fn new(program: &Arc<Program>, skipped: Vec<u32>) -> Arc<Harness> {
        let types = program.sources.descriptions().map(|own| own.types.iter().map(|_| OnceLock::new()).collect());
        Arc::new(Harness {
            skipped,
            uses: Uses::default(),
            library: OnceLock::new(),
            call_sites: OnceLock::new(),
            public: OnceLock::new(),
            effects: OnceLock::new(),
            earlier_calls: program.functions.iter().map(|_| OnceLock::new()).collect(),
            functions: program.functions.iter().map(|_| Default::default()).collect(),
            footprints: program.functions.iter().map(|_| OnceLock::new()).collect(),
            affecting: program.functions.iter().map(|_| OnceLock::new()).collect(),
            types: types.collect(),
            argument: argument_layout(),
            program: program.clone(),
        })
    }

    fn library(&self) -> &Library {
        self.library.get_or_init(|| Library::new(&self.program, &self.uses, &self.skipped))
    }

    pub fn call_sites(&self) -> &CallSites {
        self.call_sites.get_or_init(|| CallSites::new(&self.program))
    }

    fn guesser(&self, file: FileId) -> Guesser<'_> {
        Guesser {
            file,
            description: self.program.sources.description(file),
            library: self.library(),
            layout: Layout::default(),
        }
    }

    fn values(&self, file: FileId) -> Option<Values<'_>> {
        let description = self.program.sources.description(file);
        description.module.as_ref().map(|_| Values {
            file,
            description,
            library: self.library(),
            layout: Layout::default(),
            tags: Vec::new(),
        })
    }

    pub fn layout(&self, id: LayoutId) -> &Layout {
        match id {
            LayoutId::Argument => &self.argument,
            LayoutId::Type(TypeRef { file, id }) => {
                self.types[file.0 as usize][id].get_or_init(|| match self.values(file) {
                    Some(values) => values.element(id),
                    None => self.guesser(file).element(id),
                })
            }
            LayoutId::Parameters(function) => self.functions[function as usize].0.get_or_init(|| {
                let ir = &self.program.function(function).ir;
                match self.program.signature(ir) {
                    _ if self.is_fuzzer_entry(function) => fuzzer_layout(self.program.target.pointer_bytes()),
                    Some((signature, _)) => {
                        let output = self.roles(function).output.as_ref().and_then(|(_, product)| product.position());
                        match self.values(ir.span.file) {
                            Some(values) => values.parameters(ir, signature, output),
                            None => self.guesser(ir.span.file).parameters(
                                ir,
                                signature,
                                &self.uses.of(&self.program, function),
                                output,
                            ),
                        }
                    }
                    None => Layout::default(),
                }
            }),
        }
    }

    fn footprint(&self, function: u32) -> Option<&Footprint> {
        let find = || match &self.roles(function).subjects[..] {
            [only] if matches!(only.passing, Passing::Pointer { .. }) => {
                Footprint::of(&self.program, function, only.positions[0])
            }
            _ => None,
        };
        self.footprints[function as usize].get_or_init(find).as_ref()
    }

    /// The only calls on the entry's object that can affect the entry or the destructor, if that is known.
    pub fn changers_affecting(&self, entry: u32) -> Option<&[u32]> {
        let find = || {
            let Maintained { changers, destructors, .. } = self.maintained(&self.roles(entry).subjects.first()?.kind);
            let readers = Vec::from_iter(destructors.iter().map(|&(function, _)| function).chain([entry]));
            footprint::affecting(changers, &readers, |function| self.footprint(function))
        };
        self.affecting[entry as usize].get_or_init(find).as_deref()
    }

    pub fn roles(&self, function: u32) -> &Roles {
        self.functions[function as usize].1.get_or_init(|| {
            let (program, library) = (&*self.program, self.library());
            let returned = life::returned(program, function).filter(|(_, product)| *product == Product::Pointer);
            Roles {
                subjects: library.subjects(program, &self.uses, function),
                output: life::output(program, &self.uses, function)
                    .filter(|(kind, _)| library.types.contains_key(kind)),
                returned: returned.map(|(kind, _)| kind),
                success: life::success(program, function),
                sets_length: life::sets_length(program, &self.uses, function),
                is_public: library.public.contains(&function),
                shuts_down: names::destroys(&program.function(function).ir.name)
                    && program.function(function).ir.parameters.is_empty(),
            }
        })
    }

    /// The calls that may have changed a global which the entry meets, or which the calls for its objects do.
    pub fn earlier_calls(&self, entry: u32) -> &[u32] {
        self.earlier_calls[entry as usize].get_or_init(|| {
            let program = &*self.program;
            let mut readers = vec![entry];
            for subject in &self.roles(entry).subjects {
                let Maintained { makers, changers, destructors, .. } = self.maintained(&subject.kind);
                readers.extend(
                    makers
                        .iter()
                        .filter_map(|&maker| if let Maker::Call(function, _) = maker { Some(function) } else { None }),
                );
                readers.extend(changers.iter().chain(destructors.iter().map(|(function, _)| function)));
            }
            if readers.iter().all(|&function| program.variables_of(function).is_empty())
                || earlier::is_whole_run(program, entry)
            {
                return Vec::new();
            }
            let effects = self.effects.get_or_init(|| {
                program.effects(&Vec::from_iter(
                    (0..).zip(&program.functions).filter(|(_, own)| !own.built_in).map(|(number, _)| number),
                ))
            });
            // A fuzzer calls nothing but its entry.
            let mut candidates = match self.is_fuzzer_entry(entry) {
                true => Vec::new(),
                false => self.public.get_or_init(|| earlier::public_functions(program, &self.skipped)).clone(),
            };
            candidates.extend((!candidates.contains(&entry)).then_some(entry));
            earlier::changers(effects, &candidates, &readers)
        })
    }

    /// The entry, and each function that a sequence may call before or after it.
    pub fn calls_around(&self, entry: u32) -> BTreeSet<u32> {
        let (mut found, mut pending) = (BTreeSet::new(), [self.earlier_calls(entry), &[entry]].concat());
        while let Some(function) = pending.pop() {
            for subject in found.insert(function).then(|| &self.roles(function).subjects).into_iter().flatten() {
                let Maintained { makers, changers, destructors, accessors } = self.maintained(&subject.kind);
                pending.extend(
                    makers
                        .iter()
                        .filter_map(|&maker| if let Maker::Call(function, _) = maker { Some(function) } else { None }),
                );
                pending
                    .extend(changers.iter().chain(accessors).chain(destructors.iter().map(|(function, _)| function)));
            }
        }
        found
    }

    /// Whether the function seems to use a parameter as an address.
    pub fn is_address(&self, function: u32, position: usize) -> bool {
        self.uses.of(&self.program, function).parameters.get(position).is_some_and(|usage| usage.first_access.is_some())
    }

    pub fn use_of(&self, function: u32, position: usize) -> ParameterUse {
        self.uses.of(&self.program, function).parameters[position].clone()
    }

    pub fn maintained(&self, kind: &str) -> &Maintained {
        &self.library().types[kind]
    }

    fn has_classes(&self, function: u32, classes: &[Class]) -> bool {
        let parameters = self.program.function(function).ir.parameters.iter().map(|(abi, _)| abi.clone());
        parameters.eq(classes.iter().map(|&class| AbiType::Base(class)))
    }

    pub fn is_fuzzer_entry(&self, function: u32) -> bool {
        &*self.program.function(function).ir.name == FUZZER_ENTRY
            && self.has_classes(function, &[Class::of_pointers(self.program.target); 2])
    }

    /// Whether it is `main`, and looks at its command line. In plain IL that name may also take two numbers.
    pub fn has_argv(&self, function: u32) -> bool {
        let pointer = Class::of_pointers(self.program.target);
        let (ir, classes) = (&self.program.function(function).ir, [Class::Word, pointer, pointer]);
        let mentions = |slot: &str| {
            let is_slot = |operand: &&Operand| matches!(operand, Operand::Temp(own) if &*ir.temporaries[own.0 as usize].name == slot);
            ir.blocks.iter().flat_map(operands).filter(is_slot).count()
        };
        // The first mention of a parameter's slot only fills it.
        let is_c = || match self.program.signature(ir) {
            Some((signature, _)) => signature.parameters.iter().any(|own| mentions(&own.slot) > 1),
            None => self.uses.of(&self.program, function).parameters[1].first_access.is_some(),
        };
        let asks =
            self.program.sources.description(ir.span.file).module.as_ref().is_some_and(|own| own.reads_arguments);
        &*ir.name == "main" && (asks || (2..=3).any(|count| self.has_classes(function, &classes[..count])) && is_c())
    }
}
