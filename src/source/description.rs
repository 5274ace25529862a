//! What a front end knows of a program and its IL cannot say. Nothing here belongs to one language.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Description {
    /// Whether the IL's lines that start with `#!` are checks of the language's rules.
    pub has_checks: bool,
    /// What every verdict on the file rests on.
    pub assumption: Option<String>,
    /// Why the IL may not mean what the source does, which is a gap in every verdict.
    pub doubt: Option<String>,
    /// The symbols that give way to another definition, or are null for want of any.
    pub weak: BTreeSet<String>,
    /// Further exported names, each with the symbol that it stands for.
    pub aliases: Vec<(String, String)>,
    /// The MD5 sum of each source file. Only a file that still has it is quoted.
    pub files: BTreeMap<String, String>,
    pub signatures: BTreeMap<String, Signature>,
    pub types: Vec<SourceType>,
    /// For each function that is called but defined elsewhere, which parameters point to constants.
    pub read_only: BTreeMap<String, Vec<bool>>,
}

/// A position in [`Description::types`].
pub type TypeId = usize;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Signature {
    pub result: Option<TypeId>,
    pub parameters: Vec<Variable>,
    pub locals: Vec<Variable>,
    /// The line and column of each assertion that states what callers must pass.
    pub preconditions: Vec<(u32, u32)>,
    /// Whether an interface of the program's own, such as a header, names it.
    pub is_advertised: bool,
}

/// The size that the source declares for what a pointer points to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Count {
    Fixed(u64),
    /// As many elements as the parameter or member of this name says.
    Elements(String),
    Bytes(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub of: TypeId,
    /// The temporary that holds its address.
    pub slot: String,
    /// For a parameter, the IL's parameters that hold its bytes, in order.
    pub passed_in: Vec<String>,
    pub count: Option<Count>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SourceType {
    /// Empty if it has none.
    pub name: String,
    pub size: u64,
    pub form: Form,
}

/// A type that is absent is `void`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Form {
    Integer {
        signed: bool,
    },
    Character {
        signed: bool,
    },
    Boolean,
    Float,
    /// The integer type, and the names of its values.
    Enumeration(Option<TypeId>, Vec<(String, u64)>),
    Pointer(Option<TypeId>),
    /// The element, and the count in each dimension.
    Array(Option<TypeId>, Vec<u64>),
    Record {
        is_union: bool,
        members: Vec<Member>,
    },
    /// The result, and the parameters.
    Function(Option<TypeId>, Vec<TypeId>),
    Alias(Option<TypeId>),
    Constant(Option<TypeId>),
    #[default]
    Opaque,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub of: TypeId,
    pub bit_offset: u64,
    /// For a bit-field.
    pub bit_width: Option<u64>,
    pub count: Option<Count>,
}

impl Description {
    /// The type, and each that its aliases and qualifiers lead to.
    pub fn chain(&self, id: TypeId) -> impl Iterator<Item = (TypeId, &SourceType)> {
        let found = |id: TypeId| Some(id).zip(self.types.get(id));
        let next = move |&(_, own): &(TypeId, &SourceType)| match own.form {
            Form::Alias(other) | Form::Constant(other) => found(other?),
            _ => None,
        };
        std::iter::successors(found(id), next).take(self.types.len())
    }

    /// The type behind any aliases and qualifiers.
    pub fn underlying(&self, id: TypeId) -> Option<&SourceType> {
        self.chain(id).map(|(_, own)| own).find(|own| !matches!(own.form, Form::Alias(_) | Form::Constant(_)))
    }

    pub fn is_constant(&self, id: TypeId) -> bool {
        self.chain(id).any(|(_, own)| matches!(own.form, Form::Constant(_)))
    }
}
