//! What a front end knows of a program and its IL cannot say. Nothing here belongs to one language.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::target::Target;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Description {
    /// IL that states none is for the target of the files that it is linked with.
    pub target: Option<Target>,
    /// As the user or the build has spelt it.
    pub target_name: Option<String>,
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
    /// The globals that are more aligned than IL can say.
    pub alignments: BTreeMap<String, u64>,
    /// The variables that are used here and defined elsewhere.
    pub external_data: BTreeSet<String>,
    /// For a linker script.
    pub memory_map: Option<MemoryMap>,
    /// For each function, a number that stands for its type as far as a call depends on that.
    pub prototypes: BTreeMap<String, u64>,
    /// The MD5 sum of each source file. Only a file that still has it is quoted.
    pub files: BTreeMap<String, String>,
    pub signatures: BTreeMap<String, Signature>,
    pub types: Vec<SourceType>,
    /// For each function that is called but defined elsewhere, which parameters point to constants.
    pub read_only: BTreeMap<String, Vec<bool>>,
    /// For a module of Hare, whose types say all that there is to know of a value.
    pub module: Option<Module>,
    /// For a file that uses the project's library, and whose names only its own program sees.
    #[serde(skip)]
    pub user: Option<User>,
    /// For a test, the library's sources that it includes, as its functions name them.
    #[serde(skip)]
    pub included_sources: BTreeSet<String>,
    /// For each of the program's own headers, the names of the structs that it defines.
    pub header_records: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct MemoryMap {
    pub ranges: Vec<Range<u64>>,
    pub symbols: BTreeMap<String, LinkerSymbol>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LinkerSymbol {
    pub value: u64,
    /// Whether it depends on the size of a section, which only the real link knows.
    pub is_invented: bool,
}

/// The size that qsym gives each part of such a section.
pub const INVENTED_SECTION_BYTES: u64 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct User {
    /// Tells the programs apart. A file with none, such as a test framework, is copied into each that needs it.
    pub program: Option<u32>,
    pub is_test: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Module {
    /// Such as `a::b`. Empty if no other module could import it.
    pub name: String,
    pub role: Role,
    /// The source files, as the user could open them.
    pub files: Vec<String>,
    /// Later releases differ in their allocations, their aborts and how they widen a union.
    pub is_after_0_24: bool,
    pub reads_arguments: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The user named it.
    Root,
    /// It is imported, and lies in the user's project.
    Imported,
    Library,
    /// It is qsym's own, and makes streams of symbolic bytes.
    StandIn,
    /// It calls what is checked, and is not checked itself.
    Test,
}

/// A position in [`Description::types`].
pub type TypeId = usize;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Signature {
    pub result: Option<TypeId>,
    pub parameters: Vec<Variable>,
    pub locals: Vec<Variable>,
    /// The line and column of each assertion that states what callers must pass. Column 0 is the whole line.
    pub preconditions: Vec<(u32, u32)>,
    /// Whether an interface of the program's own, such as a header, names it.
    pub is_advertised: bool,
    /// The header that declares it, as the compiler has named that.
    pub header: Option<String>,
    /// Whether its comment says that it may abort, or what callers must do.
    pub warns: bool,
    /// Whether its last parameter is a slice that callers write out.
    pub spreads: bool,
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
    /// Where it is declared, or 0 if that is not known.
    pub line: u32,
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
    /// As the source would write it, if the front end knows.
    pub spelling: String,
    pub is_never_null: bool,
    pub is_error: bool,
    /// For an alias, whether it is the qualifier `volatile`.
    pub is_volatile: bool,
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
    /// A Unicode scalar value.
    Rune,
    /// A pointer to the elements, their count, and the count that there is room for. Text is UTF-8.
    Slice {
        element: TypeId,
        is_text: bool,
    },
    /// It starts with the four bytes of one variant's tag.
    Tagged(Vec<Variant>),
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

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Variant {
    pub tag: u32,
    pub of: TypeId,
    pub offset: u64,
}

/// Starts the name of a function that takes the arguments of another, and assumes what the user requires of them.
pub const REQUIREMENT_PREFIX: &str = "__qsym_requires_";

/// Ends the name of a function that is a unit test.
pub const TEST_SUFFIX: &str = "@test";

impl Description {
    pub fn pointer_bytes(&self) -> u8 {
        self.target.unwrap_or_default().pointer_bytes()
    }

    pub fn role(&self) -> Role {
        match self.user {
            Some(User { is_test: true, .. }) => Role::Test,
            _ => self.module.as_ref().map_or(Role::Root, |module| module.role),
        }
    }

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

    /// Whether the parameter is a struct whose one scalar in the IL is its address.
    pub fn is_passed_by_address(&self, parameter: &Variable) -> bool {
        self.module.is_none()
            && parameter.passed_in == std::slice::from_ref(&parameter.slot)
            && self.is_record(parameter.of)
    }

    /// Whether it is a struct whose members are passed one by one, and not eight bytes at a time.
    pub fn is_split_into_words(&self, parameter: &Variable) -> bool {
        let is_amd64 = self.target.is_none_or(|target| target == Target::AMD64);
        let longs = self.underlying(parameter.of).map_or(0, |own| own.size.div_ceil(8));
        !is_amd64 && self.is_record(parameter.of) && parameter.passed_in.len() as u64 > longs
    }

    fn is_record(&self, id: TypeId) -> bool {
        self.underlying(id).is_some_and(|own| matches!(own.form, Form::Record { .. }))
    }

    pub fn is_constant(&self, id: TypeId) -> bool {
        self.chain(id).any(|(_, own)| matches!(own.form, Form::Constant(_)))
    }
}
