//! The types that a library makes and maintains, each with the public functions that make, change
//! and destroy one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::layout::TypeRef;
use super::names;
use super::passing::{Passing, carried, holds_pointers, is_foreign};
use super::uses::{Access, Uses};
use crate::ir;
use crate::program::Program;
use crate::source::description::{Form, Member, Role, Variable, Variant};

/// How far one object may be made from another, as an iterator is from its list.
const DEEPEST_INGREDIENT: usize = 2;
const DEEPEST_MEMBER: u32 = 4;

/// A parameter that carries a named type.
#[derive(Debug, Clone)]
pub struct Subject {
    pub kind: Arc<str>,
    pub name: String,
    pub of: TypeRef,
    /// The IL's parameters that hold it.
    pub positions: Vec<usize>,
    pub passing: Passing,
    pub size: u64,
    pub may_be_null: bool,
    /// Whether it must belong to an earlier subject, as a node that is removed must be in the list.
    pub is_part: bool,
}

/// Where a maker leaves what it has made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Pointer,
    Value {
        size: u64,
    },
    /// In a tagged union that has this tag. `size` is `None` for a pointer.
    Variant {
        tag: u32,
        offset: u64,
        size: Option<u64>,
    },
    /// In memory that the caller passes at this position.
    Filled {
        position: usize,
        size: u64,
        is_zeroed: bool,
    },
    /// In the pointer whose address the caller passes at this position.
    Stored {
        position: usize,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Maker {
    Call(u32, Product),
    /// The caller writes `= {0}`.
    Zeros(u64),
}

/// The results by which a function says that it has worked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Success {
    Any,
    Zero,
    NotZero,
    NotNegative,
}

#[derive(Default)]
pub struct Maintained {
    pub makers: Vec<Maker>,
    pub changers: Vec<u32>,
    /// Each with whether it frees the object itself.
    pub destructors: Vec<(u32, bool)>,
    /// The functions that return one which another object holds.
    pub accessors: Vec<u32>,
}

#[derive(Default)]
pub struct Library {
    pub types: BTreeMap<Arc<str>, Maintained>,
    /// The functions that callers are meant to call.
    pub public: Vec<u32>,
}

impl Product {
    pub fn position(self) -> Option<usize> {
        match self {
            Product::Filled { position, .. } | Product::Stored { position } => Some(position),
            Product::Pointer | Product::Value { .. } | Product::Variant { .. } => None,
        }
    }
}

pub fn positions(function: &ir::Function, parameter: &Variable) -> Vec<usize> {
    let is_own = |&position: &usize| {
        let name = &function.temporaries[function.parameters[position].1.0 as usize].name;
        parameter.passed_in.iter().any(|own| **own == **name)
    };
    (0..function.parameters.len()).filter(is_own).collect()
}

/// The parameters that carry a named type, whether or not it is maintained.
fn named_parameters(program: &Program, uses: &Uses, function: u32) -> Vec<Subject> {
    let ir = &program.function(function).ir;
    let Some((signature, description)) = program.signature(ir) else { return Vec::new() };
    let subject = |parameter: &Variable| {
        let (own, positions) = (carried(description, parameter.of)?, positions(ir, parameter));
        let is_pointer = matches!(own.passing, Passing::Pointer { .. });
        Some(Subject {
            kind: own.name.into(),
            name: parameter.name.clone(),
            of: TypeRef { file: ir.span.file, id: parameter.of },
            may_be_null: uses.of(program, function).parameters[*positions.first()?].is_tested_for_null
                && is_pointer
                && !description.underlying(parameter.of)?.is_never_null,
            positions,
            passing: own.passing,
            size: own.record.and_then(|record| description.underlying(record)).map_or(0, |record| record.size),
            is_part: false,
        })
    };
    signature.parameters.iter().filter_map(subject).collect()
}

/// The type that the function's result carries.
pub fn returned(program: &Program, function: u32) -> Option<(Arc<str>, Product)> {
    let (signature, description) = program.signature(&program.function(function).ir)?;
    let result = signature.result?;
    if let (None, Form::Tagged(variants)) = (carried(description, result), &description.underlying(result)?.form) {
        return variants.iter().filter(|variant| !description.types[variant.of].is_error).find_map(
            |&Variant { tag, of, offset }| {
                let own = carried(description, of).filter(|own| own.passing != Passing::Indirect)?;
                let size = (own.passing == Passing::Value).then_some(description.underlying(of)?.size);
                Some((own.name.into(), Product::Variant { tag, offset, size }))
            },
        );
    }
    let own = carried(description, result)?;
    let product = match own.passing {
        Passing::Value => Product::Value { size: description.underlying(own.record?)?.size },
        Passing::Pointer { .. } => Product::Pointer,
        Passing::Indirect => return None,
    };
    Some((own.name.into(), product))
}

pub fn success(program: &Program, function: u32) -> Success {
    let signature = program.signature(&program.function(function).ir);
    match signature.and_then(|(own, description)| description.underlying(own.result?)).map(|own| &own.form) {
        Some(Form::Boolean | Form::Pointer(_)) => Success::NotZero,
        Some(Form::Enumeration(..)) => Success::Zero,
        Some(Form::Integer { signed: true }) => Success::NotNegative,
        _ => Success::Any,
    }
}

/// For each member of the struct that it takes as this subject, whether the function writes that. Empty if it reads first.
fn written_members(program: &Program, uses: &Uses, function: u32, subject: &Subject) -> Vec<bool> {
    let (description, found) = (program.sources.description(subject.of.file), uses.of(program, function));
    let usage = &found.parameters[subject.positions[0]];
    let record = carried(description, subject.of.id).and_then(|own| description.underlying(own.record?));
    let is_written = |member: &Member| usage.written.iter().any(|range| range.contains(&(member.bit_offset / 8)));
    match record.map(|own| &own.form) {
        Some(Form::Record { members, .. }) if usage.first_access == Some(Access::Write) => {
            members.iter().map(is_written).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a function that is named as a maker leaves members as they were, which another sets beside all that it does.
fn only_renews(program: &Program, uses: &Uses, function: u32, subject: &Subject) -> bool {
    let own = written_members(program, uses, function, subject);
    let is_outdone_by = |others: Vec<bool>| {
        let is_more =
            others != own && others.len() == own.len() && others.iter().zip(&own).all(|(other, own)| other >= own);
        is_more && (others.iter().all(|&is| is) || !names::plainly_makes(&program.function(function).ir.name))
    };
    let mut makers =
        program.own_functions(0).filter(|(_, other)| other.ir.linkage.export && names::makes(&other.ir.name));
    makers.any(|(other, _)| {
        let mut subjects = named_parameters(program, uses, other).into_iter().filter(|own| own.kind == subject.kind);
        subjects.any(|own| is_outdone_by(written_members(program, uses, other, &own)))
    })
}

/// The parameter that the function makes, where others take one that is made already.
pub fn output(program: &Program, uses: &Uses, function: u32) -> Option<(Arc<str>, Product)> {
    let (ir, found) = (&program.function(function).ir, uses.of(program, function));
    let description = program.signature(ir)?.1;
    let (makes, reads, has_no_blanks) = (names::makes(&ir.name), names::reads(&ir.name), description.module.is_some());
    named_parameters(program, uses, function).into_iter().find_map(|subject| {
        let (position, size) = (subject.positions[0], subject.size);
        (found.parameters[position].first_access == Some(Access::Write)).then_some(())?;
        // Whatever its name is, a function that sets each member of a struct with pointers needs none that was made.
        let is_shown = || {
            let record = carried(description, subject.of.id).and_then(|own| own.record);
            position == 0
                && ir.parameters.len() > 1
                && record.is_some_and(|record| holds_pointers(description, record, DEEPEST_MEMBER))
                && written_members(program, uses, function, &subject).into_iter().reduce(|a, b| a && b) == Some(true)
        };
        let product = match subject.passing {
            Passing::Indirect if makes || reads => Product::Stored { position },
            Passing::Pointer { is_constant: false } if size > 0 => match () {
                _ if makes && !only_renews(program, uses, function, &subject) => {
                    Product::Filled { position, size, is_zeroed: has_no_blanks }
                }
                _ if !makes && (reads && position > 0 || is_shown()) => {
                    Product::Filled { position, size, is_zeroed: true }
                }
                _ => return None,
            },
            _ => return None,
        };
        Some((subject.kind, product))
    })
}

/// Whether it takes the caller's word for how much of an object has been filled, and makes no room.
pub fn sets_length(program: &Program, uses: &Uses, function: u32) -> bool {
    names::sets_length(&program.function(function).ir.name) && !uses.of(program, function).allocates
}

/// Whether a call with symbolic arguments could tell anything.
fn is_callable(program: &Program, function: &ir::Function) -> bool {
    let Some((signature, description)) = program.signature(function) else { return false };
    let is_plain = |parameter: &Variable| {
        let is_pointer = description.underlying(parameter.of).is_some_and(|own| matches!(own.form, Form::Pointer(_)));
        let record = carried(description, parameter.of).and_then(|own| own.record);
        let is_system =
            |record| is_foreign(description, record) && description.underlying(record).is_some_and(|own| own.size > 0);
        !(record.is_some_and(is_system) || is_pointer && names::is_unknowable(&parameter.name) && record.is_none())
    };
    function.linkage.export && !function.variadic && signature.parameters.iter().all(is_plain)
}

/// As `unmount` does, where there is a `mount`.
fn undoes_another(program: &Program, function: &ir::Function) -> bool {
    let Some((start, verb)) = function.name.rsplit_once("_un") else { return false };
    program
        .own_functions(0)
        .any(|(_, other)| *other.ir.name == format!("{start}_{verb}") && other.ir.parameters.len() > 1)
}

/// The named types that a function takes or gives.
fn kinds_of(program: &Program, uses: &Uses, function: u32) -> BTreeSet<Arc<str>> {
    let given = [output(program, uses, function), returned(program, function)].into_iter().flatten();
    let taken = named_parameters(program, uses, function).into_iter().map(|subject| subject.kind);
    given.map(|(kind, _)| kind).chain(taken).collect()
}

/// Where headers name most of the functions, the others are only exported for want of `static`.
pub fn keep_advertised(program: &Program, functions: &mut Vec<u32>) {
    let is_advertised =
        |&function: &u32| program.signature(&program.function(function).ir).is_some_and(|(own, _)| own.is_advertised);
    if 2 * functions.iter().filter(|function| is_advertised(function)).count() >= functions.len() {
        functions.retain(is_advertised);
    }
}

impl Library {
    pub fn new(program: &Program, uses: &Uses, skipped: &[u32]) -> Library {
        let is_public = |(number, function): &(u32, &crate::program::Function)| {
            !skipped.contains(number) && is_callable(program, &function.ir) && !sets_length(program, uses, *number)
        };
        let mut callable: Vec<u32> =
            (0..).zip(&program.functions).filter(is_public).map(|(number, _)| number).collect();
        // The plainest call comes first, and so is the one that a finding shows.
        callable.sort_by_key(|&function| program.function(function).ir.parameters.len());
        let mut public = callable.clone();
        keep_advertised(program, &mut public);
        // A type that no public function names has only the others to make it.
        let public_kinds = BTreeSet::from_iter(public.iter().flat_map(|&function| kinds_of(program, uses, function)));
        callable.retain(|function| {
            public.contains(function) || kinds_of(program, uses, *function).is_disjoint(&public_kinds)
        });
        let mut library = Library { public, ..Library::default() };
        callable.iter().for_each(|&function| library.add(program, uses, function));
        library.types.retain(|kind, own| own.keep_stand_ins(program) || own.settle(program, uses, kind));
        library.keep_what_can_be_made(program, uses);
        library
    }

    fn add(&mut self, program: &Program, uses: &Uses, function: u32) {
        let (ir, made) = (&program.function(function).ir, output(program, uses, function));
        let mut taken = named_parameters(program, uses, function);
        taken.retain(|own| made.as_ref().is_none_or(|(_, product)| product.position() != Some(own.positions[0])));
        let result = returned(program, function);
        if let Some((kind, Product::Pointer)) = result.as_ref().filter(|_| !taken.is_empty()) {
            self.types.entry(kind.clone()).or_default().accessors.push(function);
        }
        let takes = |kind: &Arc<str>| taken.iter().any(|own| own.kind == *kind);
        if let Some((kind, product)) = made.or(result.clone()).filter(|(kind, _)| !takes(kind)) {
            self.types.entry(kind).or_default().makers.push(Maker::Call(function, product));
        }
        let Some(first) = taken.first().filter(|own| own.passing == Passing::Pointer { is_constant: false }) else {
            return;
        };
        let is_freed = uses.of(program, function).parameters[first.positions[0]].is_freed;
        let is_destructor = match ir.parameters.len() {
            _ if result.is_some() => false,
            // A verb that comes first may speak of a part, as in `close_group`.
            1 if names::destroys(&ir.name) => {
                names::ends_by_destroying(&ir.name) || uses.of(program, function).releases
            }
            1 => (is_freed || names::finishes(&ir.name)) && ir.returns.is_none() || undoes_another(program, ir),
            _ => names::destroys(&ir.name) && is_freed && taken.len() == 1,
        };
        let own = self.types.entry(first.kind.clone()).or_default();
        if is_destructor { own.destructors.push((function, is_freed)) } else { own.changers.push(function) }
    }

    /// A type that can be made from nothing is not also made from other objects.
    fn keep_what_can_be_made(&mut self, program: &Program, uses: &Uses) {
        let mut made: BTreeMap<Arc<str>, Vec<Maker>> = BTreeMap::new();
        for _ in 0..=DEEPEST_INGREDIENT {
            let is_ready = |maker: &&Maker| match maker {
                Maker::Call(function, _) => {
                    self.subjects(program, uses, *function).iter().all(|own| made.contains_key(&own.kind))
                }
                Maker::Zeros(_) => true,
            };
            let waiting = self.types.iter().filter(|(kind, _)| !made.contains_key(*kind));
            let ready =
                waiting.map(|(kind, own)| (kind.clone(), Vec::from_iter(own.makers.iter().filter(is_ready).copied())));
            let ready: Vec<_> = ready.filter(|(_, makers)| !makers.is_empty()).collect();
            made.extend(ready);
        }
        self.types.iter_mut().for_each(|(kind, own)| own.makers = made.remove(kind).unwrap_or_default());
    }

    /// The parameters that need an object which the library has made.
    pub fn subjects(&self, program: &Program, uses: &Uses, function: u32) -> Vec<Subject> {
        let made = output(program, uses, function).and_then(|(_, product)| product.position());
        let mut subjects = named_parameters(program, uses, function);
        subjects.retain(|own| {
            own.passing != Passing::Indirect
                && made != Some(own.positions[0])
                && self.types.get(&own.kind).is_some_and(|own| !own.makers.is_empty())
        });
        if let Some(second) = subjects.get_mut(1).filter(|_| names::removes(&program.function(function).ir.name)) {
            second.is_part = !names::words(&second.name).iter().any(|word| word.starts_with("new") || word == "value");
        }
        subjects
    }
}

impl Maintained {
    /// If qsym has a maker of its own for the type, that alone is used.
    fn keep_stand_ins(&mut self, program: &Program) -> bool {
        let is_ours = |maker: &&Maker| matches!(**maker, Maker::Call(function, _) if program.role(&program.function(function).ir) == Role::StandIn);
        let makers = Vec::from_iter(self.makers.iter().filter(is_ours).copied());
        let has_any = !makers.is_empty();
        if has_any {
            *self = Maintained { makers, ..Maintained::default() };
        }
        has_any
    }

    /// False for plain data, which callers fill in as they please.
    fn settle(&mut self, program: &Program, uses: &Uses, kind: &str) -> bool {
        let subject =
            |function: u32| named_parameters(program, uses, function).into_iter().find(|own| &*own.kind == kind);
        let writes = |&function: &u32| {
            subject(function).is_some_and(|own| uses.of(program, function).parameters[own.positions[0]].is_written)
        };
        if self.makers.is_empty() {
            let Some(&first) =
                self.changers.first().filter(|_| self.changers.len() > 1 && self.changers.iter().any(writes))
            else {
                return false;
            };
            let (signature, description) =
                program.signature(&program.function(first).ir).expect("it has named parameters");
            let mut records = signature.parameters.iter().filter_map(|own| carried(description, own.of));
            let record = records.find(|own| own.name == kind).and_then(|own| own.record);
            let is_flat = record.is_some_and(|record| !holds_pointers(description, record, DEEPEST_MEMBER));
            self.makers.extend(subject(first).filter(|own| is_flat && own.size > 0).map(|own| Maker::Zeros(own.size)));
            return !self.makers.is_empty();
        }
        let is_telling = |maker: &Maker| {
            let Maker::Call(function, product) = *maker else { return true };
            let ir = &program.function(function).ir;
            let is_named = names::makes(&ir.name) || names::reads(&ir.name);
            let is_derived = named_parameters(program, uses, function).iter().any(|own| &*own.kind != kind);
            match product {
                Product::Pointer | Product::Stored { .. } | Product::Variant { size: None, .. } => {
                    is_named || is_derived || uses.of(program, function).allocates
                }
                Product::Value { .. } | Product::Filled { .. } | Product::Variant { .. } => {
                    self.changers.iter().any(writes)
                }
            }
        };
        !self.destructors.is_empty() || self.makers.iter().any(is_telling)
    }
}
