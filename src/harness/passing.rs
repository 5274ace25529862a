//! Which named type a parameter or a result carries, and how.

use crate::source::description::{Description, Form, TypeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value,
    Pointer {
        is_constant: bool,
    },
    /// The address of a pointer.
    Indirect,
}

pub struct Carried<'a> {
    pub name: &'a str,
    pub passing: Passing,
    /// The struct, unless the type is only a name for a pointer.
    pub record: Option<TypeId>,
}

/// The name nearest to the type's definition: a struct's tag, or else its first `typedef`.
fn innermost_name(description: &Description, of: TypeId) -> Option<&str> {
    description.chain(of).map(|(_, own)| &*own.name).filter(|name| !name.is_empty()).last()
}

pub fn carried(description: &Description, of: TypeId) -> Option<Carried<'_>> {
    let inner = || match description.underlying(of)?.form {
        Form::Pointer(Some(target)) => directly(description, target).filter(|own| own.passing != Passing::Value),
        _ => None,
    };
    directly(description, of).or_else(|| inner().map(|own| Carried { passing: Passing::Indirect, ..own }))
}

fn directly(description: &Description, of: TypeId) -> Option<Carried<'_>> {
    let name = innermost_name(description, of);
    let target = match description.underlying(of)?.form {
        Form::Record { .. } | Form::Slice { .. } | Form::Tagged(_) => {
            return Some(Carried { name: name?, passing: Passing::Value, record: Some(of) });
        }
        Form::Pointer(target) => target,
        _ => return None,
    };
    match target.and_then(|target| Some(target).zip(description.underlying(target))) {
        Some((_, own)) if matches!(own.form, Form::Function(..)) => None,
        Some((target, own)) if matches!(own.form, Form::Record { .. } | Form::Slice { .. } | Form::Tagged(_)) => {
            let passing = Passing::Pointer { is_constant: description.is_constant(target) };
            Some(Carried { name: innermost_name(description, target).or(name)?, passing, record: Some(target) })
        }
        // People write `const handle h` to say that it is only read.
        _ => Some(Carried {
            name: name?,
            passing: Passing::Pointer { is_constant: description.is_constant(of) },
            record: None,
        }),
    }
}

/// Whether it is the system's, as `FILE` and `va_list` are, or has no members that are known here.
pub fn is_foreign(description: &Description, record: TypeId) -> bool {
    let own = description.underlying(record);
    own.is_some_and(|own| own.size == 0 || own.name.starts_with("__") || own.name == "_IO_FILE")
}

pub fn holds_pointers(description: &Description, of: TypeId, depth: u32) -> bool {
    match description.underlying(of).filter(|_| depth > 0).map(|own| &own.form) {
        Some(Form::Record { members, .. }) => {
            members.iter().any(|member| holds_pointers(description, member.of, depth - 1))
        }
        Some(Form::Array(Some(element), _)) => holds_pointers(description, *element, depth - 1),
        None | Some(Form::Pointer(_) | Form::Slice { .. } | Form::Tagged(_)) => true,
        Some(_) => false,
    }
}

/// Whether a member of a struct points to a function, or to a table of them.
pub fn holds_functions(description: &Description, record: TypeId) -> bool {
    let members = |of: TypeId| match description.underlying(of).map(|own| &own.form) {
        Some(Form::Record { members, .. }) => &members[..],
        _ => &[],
    };
    let target = |of: TypeId| if let Form::Pointer(target) = description.underlying(of)?.form { target } else { None };
    let is_function = |of: TypeId| {
        target(of).and_then(|own| description.underlying(own)).is_some_and(|own| matches!(own.form, Form::Function(..)))
    };
    let is_table = |of: TypeId| members(of).iter().filter(|member| is_function(member.of)).count() > 1;
    members(record).iter().any(|member| is_function(member.of) || target(member.of).is_some_and(is_table))
}
