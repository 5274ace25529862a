//! An input is known by its [`InputId`] and how often its path has met that one. It also has a name,
//! which is unique on the path and stands for it in terms and witnesses. The engine prints names and
//! looks them up, but draws no conclusion from how they are spelled.

use std::ops::Range;
use std::sync::Arc;

use crate::harness::LayoutId;
use crate::ir::Function;
use crate::memory::{ObjectId, Site};
use crate::term::{NameId, Term, Terms};

/// A witness that has this input is for a sequence of calls.
pub const FIRST_CHOICE: &str = "choice:1";
/// So is one that has this, and its first call changes a global.
pub const FIRST_EARLIER_CHOICE: &str = "earlier:1";
pub const PLACEMENT: &str = "placement";

/// Where an input comes from.
#[derive(Debug, Clone, PartialEq)]
pub enum InputId {
    /// Of the entry function, by position; `env` comes last.
    Parameter(usize),
    /// Asked for by a harness, a model or the library.
    Named(Arc<str>),
    /// Which call comes next in a sequence, from 1.
    Choice(u32),
    /// The same among the calls that change globals, which come first. Zero says that there are no more.
    EarlierChoice(u32),
    /// An argument of a call before or after the entry's, or what a call stores. No other has its name.
    Unique(Arc<str>),
    Stdin,
    ArgumentCount,
    Argument(usize),
    /// A number or bytes from the world outside. A witness that lacks a number gives the usual one.
    Outside {
        name: Arc<str>,
        usual: u32,
        /// Whether the transcript of a run tells of it in other words.
        is_told: bool,
    },
    /// A string from there, such as the value of a variable.
    OutsideString {
        name: Arc<str>,
        is_told: bool,
    },
    /// Says that an event happens. Its name has the number of the occasion, and a witness has only those that do.
    Event(Arc<str>),
    /// What a device or a special register holds when it is read. No other has its name.
    Reading(Arc<str>),
    /// Stands for a value that a concrete run works out from the other inputs, so no witness has it.
    Derived(Arc<str>),
    /// What a call of this function returns, which has no body.
    Result(Arc<str>),
    /// Which of a test's calls is changed, or the bits by which one of its arguments differs. No other has its name.
    Change(Arc<str>),
    /// The undefined bits that one instruction uses.
    Garbage {
        step: u64,
        pc: u32,
    },
    /// How far an object lies from the address that qsym gave it. An input or a global has a name.
    Placement(Option<Arc<str>>),
    /// Where two objects are compared, if their bytes cannot be listed.
    ComparedOffset,
    /// What an input points to, or the pointer at an offset in it does.
    Pointee {
        holder: NameId,
        field: Option<i64>,
    },
}

impl InputId {
    pub fn is_choice(&self) -> bool {
        matches!(self, InputId::Choice(_) | InputId::EarlierChoice(_))
    }

    /// Whether it is a string that the process is given, and does not own.
    pub fn is_lent_string(&self) -> bool {
        matches!(self, InputId::Argument(_) | InputId::OutsideString { .. })
    }

    /// Whether it comes from outside the program, so that its bytes may be anything.
    pub fn is_outside(&self) -> bool {
        self.is_lent_string() || matches!(self, InputId::Stdin | InputId::Outside { .. } | InputId::Reading(_))
    }

    /// Whether the transcript of a run tells of it.
    pub fn is_told(&self) -> bool {
        match *self {
            InputId::Outside { is_told, .. } | InputId::OutsideString { is_told, .. } => is_told,
            _ => matches!(self, InputId::Event(_) | InputId::Reading(_)),
        }
    }

    pub fn choice_name(number: u32) -> String {
        format!("choice:{number}")
    }

    /// The name, unless another input has it. Saved tests hold these, so they never change.
    pub fn plain_name(&self, terms: &Terms, entry: &Function) -> String {
        match self {
            InputId::Parameter(position) => {
                let temp = entry.parameters.get(*position).map(|(_, temp)| *temp).or(entry.env);
                format!("{}:{}", entry.name, entry.temporaries[temp.expect("it is a parameter").0 as usize].name)
            }
            InputId::Named(name)
            | InputId::Unique(name)
            | InputId::Outside { name, .. }
            | InputId::OutsideString { name, .. }
            | InputId::Event(name)
            | InputId::Reading(name)
            | InputId::Change(name)
            | InputId::Derived(name) => name.to_string(),
            InputId::Choice(number) => InputId::choice_name(*number),
            InputId::EarlierChoice(number) => format!("earlier:{number}"),
            InputId::Stdin => "stdin".into(),
            InputId::ArgumentCount => "n_args".into(),
            InputId::Argument(number) => format!("arg{number:02}"),

            InputId::Result(function) => format!("{function}:result"),
            InputId::Garbage { step, pc } => format!("garbage@{step}.{pc}"),
            InputId::Placement(Some(owner)) => format!("{PLACEMENT} of {owner}"),
            InputId::Placement(None) => PLACEMENT.into(),
            InputId::ComparedOffset => "offset compared".into(),
            InputId::Pointee { holder, field: None } => format!("*{}", terms.name(*holder)),
            InputId::Pointee { holder, field: Some(field) } => format!("*({}{field:+})", terms.name(*holder)),
        }
    }
}

/// The first free name of `x`, `x#2`, `x#3` and so on. `namesakes` counts the earlier names that are
/// `x` or start with `x#`.
pub fn numbered(plain: &str, namesakes: usize, is_taken: impl Fn(&str) -> bool) -> String {
    let name = |number: usize| if number == 1 { plain.to_owned() } else { format!("{plain}#{number}") };
    (namesakes + 1..).map(name).find(|name| !is_taken(name)).expect("numbers do not run out")
}

#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    pub id: InputId,
    pub name: NameId,
    pub kind: InputKind,
    /// Whether a long in it gets an object when it is used as an address.
    pub holds_pointers: bool,
    /// The instruction that made it, unless the path started with it.
    pub maker: Option<Site>,
    /// For a pointer, what its type says of its target. An object has that of its pointer.
    pub promise: Option<Promise>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Promise {
    /// The guess is this field of this layout.
    pub layout: LayoutId,
    pub field: usize,
    /// In bytes, if a count gives it.
    pub size: Option<Term>,
    /// Where a walk along the target is cut.
    pub length: u64,
}

/// Where an object ends that grows to fit its accesses.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum End {
    #[default]
    None,
    Bytes(Term),
    /// At the first zero that the caller passed.
    String {
        is_writable: bool,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum InputKind {
    Scalar {
        value: Term,
        is_float: bool,
    },
    /// Bytes that a harness, or the library, made symbolic.
    Bytes {
        size: Term,
    },
    /// Bytes from outside, whose count is an input too.
    Supply(Box<Supply>),
    /// Memory that the caller owns.
    Object(Box<Pointee>),
    /// The run needs no value for it, but no other input may take its name.
    Reserved,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Supply {
    pub object: ObjectId,
    pub size: Term,
    /// The path cannot tell whether there are more bytes than this.
    pub reach: u64,
    /// The bytes that each stand for a space and the text of a number, in order.
    pub numbers: Vec<(u64, Term, Notation)>,
}

/// In the order of `libc/prelude/outside.h`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Notation {
    Signed,
    Unsigned,
    Float,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pointee {
    pub object: ObjectId,
    pub base: u64,
    /// The input that points here, if the object was made on demand.
    pub pointer: Option<Term>,
    /// `None` if it grows to fit.
    pub size: Option<Term>,
    /// Bytes at its end that are not inputs, such as a string's terminator.
    pub suffix: Vec<u8>,
    /// The offsets of the fields that lead here from a parameter.
    pub route: Vec<i64>,
    /// The concrete offsets that were reached.
    pub reached: Range<i64>,
    /// The offsets that the first of two compared functions may have reached.
    pub needed: Range<i64>,
    /// The offset and length of each symbolic access.
    pub reached_symbolically: Vec<(Term, Term)>,
    /// The offsets that those may reach.
    pub reachable: Range<i64>,
    pub growths: Vec<Growth>,
    pub scanning: Option<Scanning>,
    pub end: End,
    /// So many bytes of a string are known not to be its terminator.
    pub checked: i64,
    /// More are known where this condition holds.
    pub checked_where: Option<(Term, i64)>,
    /// A bit for each of the first elements that has been given the values of its type.
    pub described: u64,
    /// A bit for each of the first words of four bytes that the path has read.
    pub read_words: u64,
    /// The same for those that it has written.
    pub written_words: u64,
    /// The offset at which a loop first lengthened it because of a branch on an input.
    pub walked_from: Option<i64>,
    /// In a proof, whether it has been given its size and its unknown bytes.
    pub is_spread: bool,
}

/// How often one instruction has lengthened an object because of a branch on an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Growth {
    pub site: Site,
    /// Of its latest access.
    pub offset: i64,
    pub count: u64,
    pub decisions: usize,
    pub frames: usize,
}

/// A loop that is looking for an object's terminator.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scanning {
    /// The frame's place and serial, and which of its function's scans it is in.
    pub owner: (usize, u32, usize),
    pub start: i64,
    /// Whether an instruction has read two neighbouring bytes, which sets a string apart from records.
    pub is_string: bool,
}

impl Pointee {
    /// Makes this stand for the object on another path too. `None` if it cannot.
    pub fn join(&mut self, other: &Pointee) -> Option<()> {
        // An input's name and address settle the fields that are left out.
        let Pointee {
            pointer: _,
            size: _,
            suffix: _,
            route: _,
            object,
            base,
            reached,
            needed,
            reached_symbolically,
            reachable,
            growths,
            scanning,
            end,
            checked,
            checked_where,
            described,
            read_words,
            written_words,
            walked_from,
            is_spread,
        } = other;
        // A scan is checked only where it lengthens the object, and compared functions must reach as far.
        let is_exact = self.scanning.is_some() || !self.needed.is_empty();
        let is_alike = (self.object, self.base, self.scanning, self.end) == (*object, *base, *scanning, *end)
            && self.needed == *needed
            && self.is_spread == *is_spread
            && (!is_exact || self.reached == *reached);
        is_alike.then_some(())?;
        self.checked = self.checked.min(*checked);
        self.checked_where.take_if(|known| Some(*known) != *checked_where);
        self.described &= described;
        self.read_words |= read_words;
        self.written_words &= written_words;
        // The later start cuts the walk later.
        self.walked_from = self.walked_from.zip(*walked_from).map(|(first, second)| first.max(second));
        for &growth in growths {
            match self.growths.iter_mut().find(|known| known.site == growth.site) {
                Some(known) if known.count < growth.count => *known = growth,
                Some(_) => {}
                None => self.growths.push(growth),
            }
        }
        let hull = |first: &Range<i64>, second: &Range<i64>| first.start.min(second.start)..first.end.max(second.end);
        self.reached = hull(&self.reached, reached);
        self.reachable = hull(&self.reachable, reachable);
        let new =
            Vec::from_iter(reached_symbolically.iter().filter(|access| !self.reached_symbolically.contains(access)));
        self.reached_symbolically.extend(new);
        Some(())
    }

    pub fn is_string(&self) -> bool {
        self.scanning.is_some() || matches!(self.end, End::String { .. })
    }
}

impl Input {
    pub fn pointee(&self) -> Option<&Pointee> {
        match &self.kind {
            InputKind::Object(pointee) => Some(pointee),
            _ => None,
        }
    }
}
