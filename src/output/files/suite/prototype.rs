//! A function's types as its source has them. Where no header declares it, a typedef is written out and a struct is only named.

use std::collections::BTreeSet;

use crate::ir::{AbiType, Function};
use crate::program::Program;
use crate::source::description::{Description, Form, SourceType, TypeId};

const DEEPEST: usize = 16;
/// What the type of a number may be made of.
const KEYWORDS: [&str; 9] = ["char", "short", "int", "long", "signed", "unsigned", "float", "double", "_Bool"];

pub struct Prototype {
    /// For each of the IL's parameters, its type and name if it is one of the source's.
    pub parameters: Vec<Option<(String, String)>>,
    pub result: Option<String>,
    /// Such as `struct node`.
    pub tags: BTreeSet<String>,
    /// The header that the tests take it from.
    pub header: Option<String>,
}

/// The header that declares the function, if a test can call it just as that says.
pub fn header_of<'a>(program: &'a Program, function: &Function) -> Option<&'a str> {
    let (signature, description) = program.signature(function).filter(|_| function.linkage.export)?;
    let is_scalar = |of: TypeId| {
        description.underlying(of).is_some_and(|own| !matches!(own.form, Form::Record { .. }) && own.size <= 8)
    };
    let is_plain = signature.parameters.len() == function.parameters.len()
        && signature.parameters.iter().map(|own| own.of).chain(signature.result).all(is_scalar)
        && is_identifier(&function.name.replace('$', "_"));
    signature
        .header
        .as_deref()
        .filter(|header| is_plain && !header.contains(['"', '\\', '\n']) && std::path::Path::new(header).is_file())
}

/// How code that includes the type's header writes a type that has a name.
pub fn named_type(own: &SourceType) -> Option<String> {
    let keyword = match own.form {
        Form::Alias(_) => "",
        Form::Enumeration(..) => "enum ",
        Form::Record { is_union, .. } => {
            if is_union {
                "union "
            } else {
                "struct "
            }
        }
        _ => return None,
    };
    (is_identifier(&own.name) && !own.name.starts_with("__")).then(|| format!("{keyword}{}", own.name))
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The source's name for a parameter, unless it could be one that the tests use.
pub fn parameter_name(program: &Program, function: &Function, position: usize) -> String {
    let temporary = &*function.temporaries[function.parameters[position].1.0 as usize].name;
    let is_taken = ["result", "object", "qsym", "program_", "arg", "mem", "errno", "std", "_"]
        .iter()
        .any(|start| temporary.starts_with(start));
    let is_free = is_identifier(temporary)
        && !is_taken
        && !temporary.contains(|letter: char| letter.is_ascii_uppercase() || letter.is_ascii_digit());
    let hides_nothing = |description: &Description| {
        description.types.iter().all(|own| own.name != temporary) && !description.signatures.contains_key(temporary)
    };
    if is_free
        && program
            .signature(function)
            .is_some_and(|(_, description)| header_of(program, function).is_none() || hides_nothing(description))
    {
        temporary.into()
    } else {
        format!("arg{}", position + 1)
    }
}

/// QBE cannot pass one as C does.
pub fn has_long_double(program: &Program, function: &Function) -> bool {
    program.signature(function).is_some_and(|(signature, description)| {
        let mut types = signature.parameters.iter().map(|parameter| parameter.of).chain(signature.result);
        types.any(|of| description.underlying(of).is_some_and(|own| matches!(own.form, Form::Float) && own.size > 8))
    })
}

impl Prototype {
    pub fn new(program: &Program, function: &Function) -> Prototype {
        let mut own = Prototype {
            parameters: vec![None; function.parameters.len()],
            result: None,
            tags: BTreeSet::new(),
            header: header_of(program, function).map(Into::into),
        };
        let Some((signature, description)) = program.signature(function) else { return own };
        for (position, (abi, temporary)) in function.parameters.iter().enumerate() {
            let name = &*function.temporaries[temporary.0 as usize].name;
            let found = signature
                .parameters
                .iter()
                .find(|parameter| parameter.passed_in == [name])
                .filter(|_| matches!(abi, AbiType::Base(_)));
            let spelled = found.and_then(|parameter| own.scalar(description, parameter.of));
            own.parameters[position] = spelled.map(|spelled| (spelled, parameter_name(program, function, position)));
        }
        own.result = signature.result.and_then(|of| own.scalar(description, of));
        own
    }

    fn scalar(&mut self, description: &Description, of: TypeId) -> Option<String> {
        description.underlying(of).filter(|own| !matches!(own.form, Form::Record { .. }))?;
        self.spell(description, Some(of), 0, false)
    }

    fn spell(
        &mut self,
        description: &Description,
        of: Option<TypeId>,
        depth: usize,
        is_target: bool,
    ) -> Option<String> {
        let own = description.types.get(of?).filter(|_| depth < DEEPEST)?;
        if let Some(name) = named_type(own).filter(|_| self.header.is_some()) {
            return Some(name);
        }
        let mut inner = |of: &Option<TypeId>| {
            self.spell(description, *of, depth + 1, is_target || matches!(own.form, Form::Pointer(_)))
        };
        match &own.form {
            Form::Alias(other) | Form::Enumeration(other, _) => inner(other),
            // A parameter's or a result's own `const` says nothing to its caller.
            Form::Constant(other) if !is_target => inner(other),
            Form::Constant(other) => Some(inner(other).unwrap_or_else(|| "void".into()))
                .map(|plain| if plain.ends_with('*') { plain + "const" } else { format!("const {plain}") }),
            Form::Pointer(target) => Some(inner(target).unwrap_or_else(|| "void".into()))
                .map(|target| if target.ends_with('*') { target + "*" } else { target + " *" }),
            Form::Record { is_union, .. } if is_identifier(&own.name) => {
                let tag = format!("{} {}", if *is_union { "union" } else { "struct" }, own.name);
                self.tags.insert(tag.clone());
                Some(tag)
            }
            Form::Integer { .. } | Form::Character { .. } | Form::Boolean | Form::Float => {
                own.name.split(' ').all(|word| KEYWORDS.contains(&word)).then(|| own.name.clone())
            }
            _ => None,
        }
    }
}
