//! What a function that is an input may do, by its type and its name.

use super::names;
use crate::source::description::{Description, Form, TypeId};

pub struct Callback {
    /// In the description of the file that declares it.
    pub result: Option<TypeId>,
    pub behaviour: Behaviour,
    /// The positions of the pointers that it may keep or free.
    pub taken: Vec<usize>,
}

/// Arguments are given by their positions.
#[derive(Debug, Clone, PartialEq)]
pub enum Behaviour {
    /// It returns any value, and may store through these arguments.
    Any(Vec<(usize, Written)>),
    /// It is this function of the C library, on these arguments.
    Allocator(&'static str, Vec<usize>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Written {
    Number(u64),
    /// A struct of this size, if the caller has put nothing there.
    Blank(u64),
    /// Bytes, whose count is the next argument.
    Buffer,
    /// The same for characters, of which it is not known whether they end in a zero.
    Text,
}

impl Callback {
    /// `name` holds those of the pointer and of its type. A hook frees only if it is `owed` to one that
    /// allocates, since a function that frees an element is often called alike.
    pub fn new(
        description: &Description,
        result: Option<TypeId>,
        parameters: &[TypeId],
        name: &str,
        owed: &mut bool,
    ) -> Callback {
        let form = |of: TypeId| description.underlying(of).map(|own| &own.form);
        let is_block = |of: TypeId| matches!(form(of), Some(Form::Pointer(target)) if target.and_then(form).is_none());
        let is_number = |of: TypeId| matches!(form(of), Some(Form::Integer { .. }));
        let at =
            |is_it: &dyn Fn(TypeId) -> bool| Vec::from_iter((0..parameters.len()).filter(|&at| is_it(parameters[at])));
        let (blocks, sizes, words) = (at(&is_block), at(&is_number), names::words(name).concat());
        let is_said = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
        let is_malloc = parameters.len() == 1
            && description
                .underlying(parameters[0])
                .is_some_and(|own| own.size == u64::from(description.pointer_bytes()));
        let behaviour = if result.is_some_and(is_block)
            && !sizes.is_empty()
            && (is_said(&["alloc", "resize"]) || is_malloc)
        {
            let block = blocks.last().copied().filter(|_| blocks.len() > 1 || is_said(&["realloc", "resize"]));
            *owed = true;
            match block {
                Some(block) => Behaviour::Allocator("realloc", vec![block, sizes[sizes.len() - 1]]),
                None if sizes.len() > 1 && !is_said(&["align"]) => Behaviour::Allocator("calloc", sizes[..2].into()),
                None => Behaviour::Allocator("malloc", vec![sizes[sizes.len() - 1]]),
            }
        } else if let Some(&block) =
            blocks.last().filter(|_| *owed && result.is_none() && is_said(&["free", "dealloc", "release"]))
        {
            *owed = false;
            Behaviour::Allocator("free", vec![block])
        } else {
            let written = |position: usize| {
                let Form::Pointer(target) = *form(parameters[position])? else { return None };
                let own = target.and_then(|target| description.underlying(target));
                let written = match own {
                    _ if target.is_some_and(|target| description.is_constant(target)) => return None,
                    _ if sizes.contains(&(position + 1)) && own.is_none_or(|own| own.size == 1) => {
                        if own.is_some_and(|own| own.name == "char") { Written::Text } else { Written::Buffer }
                    }
                    Some(own) if matches!(own.form, Form::Record { .. }) => Written::Blank(own.size),
                    Some(own) if matches!(own.form, Form::Character { .. }) => Written::Blank(1),
                    _ => Written::Number(own?.size),
                };
                Some((position, written))
            };
            // A struct that is passed by value may take two of the IL's positions.
            let plain = parameters.iter().take_while(|&&of| !matches!(form(of), Some(Form::Record { .. }))).count();
            Behaviour::Any((0..plain).filter_map(written).collect())
        };
        let is_taken = |&position: &usize| {
            matches!(form(parameters[position]), Some(&Form::Pointer(target)) if !target.is_some_and(|own| description.is_constant(own)))
                && !sizes.contains(&(position + 1))
        };
        Callback { result, behaviour, taken: (0..parameters.len()).filter(is_taken).collect() }
    }

    pub fn guess(&self) -> &'static str {
        match &self.behaviour {
            Behaviour::Any(written) if written.is_empty() => "is a function that returns any value and changes nothing",
            Behaviour::Any(_) => "is a function that returns any value and may store through its arguments",
            Behaviour::Allocator("free", _) => "frees as the C library does",
            Behaviour::Allocator(..) => "allocates as the C library does",
        }
    }
}
