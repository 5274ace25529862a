//! What a temporary or a byte holds: bits, where they came from, and which of them are undefined.

use super::Member;
use crate::term::{Op, Term, Terms, mask};

/// Never reused, and the same on a path whichever thread runs it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub u32);

/// A [`Provenance`] in 32 bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Origin(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// A plain integer.
    None,
    /// Computed from pointers in a way that names no single object.
    Wild,
    Object(ObjectId),
    /// An offset from this input, which gets an object if it is ever used as an address.
    Input(Term),
    /// Depends on the inputs: the term's value is an [`Origin`].
    Choice(Term),
}

const KIND_SHIFT: u32 = 30;

impl Origin {
    pub const NONE: Origin = Origin(0);
    pub const WILD: Origin = Origin(1);

    pub fn object(id: ObjectId) -> Origin {
        Origin(1 << KIND_SHIFT | id.0)
    }

    pub fn input(root: Term) -> Origin {
        Origin(2 << KIND_SHIFT | root.index())
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<ObjectId> {
        (self.0 >> KIND_SHIFT == 1).then_some(ObjectId(self.0 & !(1 << KIND_SHIFT)))
    }

    pub fn is_input(self) -> bool {
        self.0 >> KIND_SHIFT == 2
    }

    pub fn provenance(self, terms: &Terms) -> Provenance {
        let payload = self.0 & mask(KIND_SHIFT as u8) as u32;
        match self.0 >> KIND_SHIFT {
            0 if payload == 0 => Provenance::None,
            0 => Provenance::Wild,
            1 => Provenance::Object(ObjectId(payload)),
            2 => Provenance::Input(terms.unpack(payload)),
            _ => Provenance::Choice(terms.unpack(payload)),
        }
    }

    /// An input's index depends on thread timing, so within a choice an input is a plain integer.
    pub fn to_term(self, terms: &Terms) -> Term {
        match self.provenance(terms) {
            Provenance::Choice(term) => term,
            Provenance::Input(_) => Term::word(Origin::NONE.0),
            _ => Term::word(self.0),
        }
    }

    pub fn from_term(term: Term) -> Origin {
        Origin(term.value().map_or_else(|| 3 << KIND_SHIFT | term.index(), |code| code as u32))
    }

    /// Every origin that this one may turn out to be, in a fixed order.
    pub fn candidates(self, terms: &Terms) -> Vec<Origin> {
        let (mut codes, mut seen) = (Vec::new(), crate::term::TermSet::default());
        let mut pending = vec![self.to_term(terms)];
        while let Some(term) = pending.pop() {
            match terms.view(term) {
                _ if !seen.insert(term) => {}
                Some((Op::Ite, [_, then, otherwise])) => pending.extend([then, otherwise]),
                Some((Op::Lookup(table), _)) => codes.extend(terms.table(table)),
                // The rewriter turns choices between neighbouring codes into sums.
                _ => codes.extend(terms.bounds(term).min..=terms.bounds(term).max.min(terms.bounds(term).min + 0xffff)),
            }
        }
        codes.sort_unstable();
        codes.dedup();
        codes.into_iter().map(|code| Origin(code as u32)).collect()
    }
}

/// A value may be wider than the class it is used as, so each use says how many bits it wants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Value {
    /// The number, or a term's handle.
    pub bits: u64,
    /// The [`Origin`], then a [`Shadow`], then [`SYMBOLIC`]. As one word, it travels in one register.
    tag: u64,
}

const _: () = assert!(size_of::<Value>() == 16);

const SYMBOLIC: u64 = 1 << 63;
const ORIGIN: u64 = mask(32);

/// Which bits are undefined: none, all, or those of a packed term. A pointer has no use for that, so with
/// [`IN_MEMBER`] the packed term is its [`Member`].
pub(super) type Shadow = u32;
const ALL_UNDEFINED: Shadow = 1;
const FIRST_PACKED: Shadow = 2;
const IN_MEMBER: Shadow = 1 << 30;
/// With [`IN_MEMBER`], the value is wholly undefined where its member is [`Member::UNSET`].
const MAY_BE_UNSET: Shadow = 1 << 29;

/// Whether each byte of a value has the shadow that the whole has.
#[inline(always)]
pub(super) fn is_uniform(shadow: Shadow) -> bool {
    shadow < FIRST_PACKED || shadow & IN_MEMBER != 0
}

impl Value {
    /// For compiled code: where the tag is, and the shift that leaves 1 of the tag of a concrete pointer.
    pub const TAG_OFFSET: usize = std::mem::offset_of!(Value, tag);
    pub const KIND_SHIFT: u32 = KIND_SHIFT;
    /// The upper half of a known value's tag is zero, or this shift leaves [`Value::KNOWN_IN_MEMBER`] of it.
    pub const MEMBER_SHIFT: u32 = MAY_BE_UNSET.ilog2();
    pub const KNOWN_IN_MEMBER: u32 = IN_MEMBER >> Value::MEMBER_SHIFT;
    pub const ZERO: Value = Value::number(0);
    pub const UNDEFINED: Value = Value { bits: 0, tag: (ALL_UNDEFINED as u64) << 32 };

    #[inline(always)]
    pub const fn number(bits: u64) -> Value {
        Value::concrete(bits, Origin::NONE)
    }

    #[inline(always)]
    pub const fn concrete(bits: u64, origin: Origin) -> Value {
        Value { bits, tag: origin.0 as u64 }
    }

    /// All of it but its bits.
    #[inline(always)]
    pub const fn tag(self) -> u64 {
        self.tag
    }

    #[inline(always)]
    pub(super) fn with_tag(bits: u64, tag: u64) -> Value {
        Value { bits, tag }
    }

    #[inline(always)]
    pub fn origin(self) -> Origin {
        Origin(self.tag as u32)
    }

    pub fn pointer(address: u64, object: ObjectId) -> Value {
        Value::concrete(address, Origin::object(object))
    }

    /// Whether the bits are a number, and all defined.
    #[inline(always)]
    pub fn is_known(self) -> bool {
        !self.is_symbolic() && self.is_defined()
    }

    /// Whether it is known and has no member, so that its bits and its origin say all.
    #[inline(always)]
    pub fn is_concrete(self) -> bool {
        self.tag <= ORIGIN
    }

    /// The object of a known pointer.
    #[inline(always)]
    pub fn known_object(self) -> Option<ObjectId> {
        self.origin().as_object().filter(|_| self.is_known())
    }

    /// The array that a pointer must stay in, if that is less than its object.
    #[inline(always)]
    pub fn member(self, terms: &Terms) -> Option<Member> {
        (self.shadow() & IN_MEMBER != 0).then(|| Member(terms.unpack(self.shadow() & (MAY_BE_UNSET - 1))))
    }

    /// For a value that is defined.
    pub fn with_member(self, terms: &Terms, member: Member) -> Value {
        self.with_shadow(if member == Member::NONE { 0 } else { IN_MEMBER | terms.pack(member.0) })
    }

    /// For the result of moving a pointer by a defined distance.
    pub fn in_member_of(self, pointer: Value) -> Value {
        if pointer.shadow() & IN_MEMBER == 0 { self } else { self.with_shadow(pointer.shadow()) }
    }

    /// Its member, or what stands for the lack of one. `None` if only some of its bits may be undefined.
    fn member_in_choice(self, terms: &Terms) -> Option<Member> {
        match self.shadow() {
            0 => Some(Member::NONE),
            ALL_UNDEFINED => Some(Member::UNSET),
            _ => self.member(terms),
        }
    }

    /// The object of a concrete pointer.
    #[inline(always)]
    pub fn concrete_object(self) -> Option<ObjectId> {
        (self.tag >> KIND_SHIFT == 1).then_some(ObjectId(self.tag as u32 & !(1 << KIND_SHIFT)))
    }

    /// Whether it is concrete and no pointer.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.tag == 0
    }

    #[inline(always)]
    pub fn is_symbolic(self) -> bool {
        self.tag & SYMBOLIC != 0
    }

    #[inline(always)]
    pub fn is_defined(self) -> bool {
        self.shadow() == 0 || self.shadow() & (IN_MEMBER | MAY_BE_UNSET) == IN_MEMBER
    }

    #[inline(always)]
    pub(super) fn shadow(self) -> Shadow {
        ((self.tag & !SYMBOLIC) >> 32) as Shadow
    }

    #[inline(always)]
    pub(super) fn with_shadow(self, shadow: Shadow) -> Value {
        Value { tag: self.tag & (SYMBOLIC | ORIGIN) | u64::from(shadow) << 32, ..self }
    }

    #[inline(always)]
    pub fn with_origin(self, origin: Origin) -> Value {
        Value { tag: self.tag & !ORIGIN | u64::from(origin.0), ..self }
    }

    #[inline]
    pub fn with_undefined(self, terms: &Terms, undefined: Term) -> Value {
        self.with_shadow(match undefined.value() {
            Some(0) => 0,
            Some(bits) if bits == mask(undefined.width()) => ALL_UNDEFINED,
            _ => terms.pack(undefined) + FIRST_PACKED,
        })
    }

    /// The bits, cut or extended with zeros. Those that are undefined mean nothing.
    #[inline(always)]
    pub fn term(self, terms: &Terms, width: u8) -> Term {
        match self.is_symbolic() {
            true if Term::from_handle(self.bits).width() == width => Term::from_handle(self.bits),
            true => terms.zext(Term::from_handle(self.bits), width),
            false => Term::constant(self.bits, width),
        }
    }

    /// A mask of the undefined bits.
    #[inline]
    pub fn undefined(self, terms: &Terms, width: u8) -> Term {
        match self.shadow() {
            _ if self.is_defined() => Term::constant(0, width),
            ALL_UNDEFINED => Term::constant(u64::MAX, width),
            _ if let Some(member) = self.member(terms) => terms.sext(terms.eq(member.0, Member::UNSET.0), width),
            packed => terms.zext(terms.unpack(packed - FIRST_PACKED), width),
        }
    }

    /// Applies an operation that only moves bits about, such as a cut or an extension.
    #[inline]
    pub fn rearranged(self, terms: &Terms, width: u8, arrange: impl Fn(Term) -> Term) -> Value {
        let bits = arrange(self.term(terms, width));
        let moved = Value::from(bits).with_origin(self.origin());
        match self.shadow() {
            0 => moved,
            shadow if shadow & IN_MEMBER != 0 && (bits.width() <= width || width == terms.target().pointer_bits()) => {
                moved.with_shadow(shadow)
            }
            _ => moved.with_undefined(terms, arrange(self.undefined(terms, width))),
        }
    }

    /// The same value, with each of its terms put in the form that `rewrite` gives.
    pub fn rewritten(self, terms: &Terms, rewrite: &mut impl FnMut(Term) -> Term) -> Value {
        let origin = match self.origin().provenance(terms) {
            Provenance::Input(_) => return self,
            Provenance::Choice(term) => Origin::from_term(rewrite(term)),
            _ => self.origin(),
        };
        let bits =
            if self.is_symbolic() { rewrite(Term::from_handle(self.bits)).into() } else { Value::number(self.bits) };
        match self.shadow() {
            shadow if is_uniform(shadow) => bits.with_origin(origin).with_shadow(shadow),
            packed => bits.with_origin(origin).with_undefined(terms, rewrite(terms.unpack(packed - FIRST_PACKED))),
        }
    }

    pub(super) fn shifted_down(self, count: u8) -> Value {
        Value { bits: self.bits >> count, ..self }
    }

    /// Exactly `width` bits wide.
    pub fn cut(self, terms: &Terms, width: u8) -> Value {
        self.rearranged(terms, width, |bits| bits)
    }

    /// The pointer moved by a 64-bit distance.
    pub fn offset_by(self, terms: &Terms, distance: Term) -> Value {
        let moved = Value::from(terms.add(self.term(terms, 64), distance));
        moved.with_origin(self.implied_origin(terms)).with_shadow(self.shadow())
    }

    /// The origin, counting a long that is an input, or a choice of them, as a possible pointer.
    pub fn implied_origin(self, terms: &Terms) -> Origin {
        let term = Term::from_handle(self.bits);
        if self.origin() != Origin::NONE || !self.is_symbolic() || term.width() != 64 {
            return self.origin();
        }
        match terms.node(terms.as_pointer(term)).op {
            Op::Variable(_) | Op::Concat | Op::Ite => Origin::input(term),
            _ => Origin::NONE,
        }
    }

    /// Builds a value from alternatives, by choosing among their bits, origins and undefined bits alike.
    pub fn pick(terms: &Terms, width: u8, values: &[Value], choose: impl Fn(&[Term]) -> Term) -> Value {
        let each =
            |part: &dyn Fn(&Value) -> Term| choose(&values.iter().map(part).collect::<smallvec::SmallVec<[Term; 2]>>());
        let picked = Value::from(each(&|value| value.term(terms, width))).with_origin(
            match values.iter().all(|value| value.origin() == values[0].origin()) {
                true => values[0].origin(),
                false => Origin::from_term(each(&|value| value.origin().to_term(terms))),
            },
        );
        if values.iter().all(|value| value.shadow() == 0) {
            return picked;
        }
        let is_defined = values.iter().all(|value| value.is_defined());
        if values.iter().any(|value| value.member(terms).is_some()) {
            let member = Member(each(&|value| value.member_in_choice(terms).unwrap_or(Member::NONE).0));
            if is_defined {
                return picked.with_member(terms, member);
            }
            if values.iter().all(|value| value.member_in_choice(terms).is_some()) {
                return picked.with_shadow(IN_MEMBER | MAY_BE_UNSET | terms.pack(member.0));
            }
        }
        picked.with_undefined(terms, each(&|value| value.undefined(terms, width)))
    }

    pub fn choose(terms: &Terms, width: u8, condition: Term, then: Value, otherwise: Value) -> Value {
        match condition.value() {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => Value::pick(terms, width, &[then, otherwise], |arms| terms.ite(condition, arms[0], arms[1])),
        }
    }

    /// Bytes in memory order as one value. It is a pointer only if the bytes that were agree.
    pub fn from_bytes(terms: &Terms, bytes: &[Value]) -> Value {
        let join = |part: &dyn Fn(&Value) -> Term| {
            let parts = bytes.iter().map(part);
            parts.reduce(|low, high| terms.concat(high, low)).expect("at least one byte")
        };
        let origins = bytes.iter().map(|byte| byte.origin()).filter(|&origin| origin != Origin::NONE);
        let origin = origins.reduce(|a, b| if a == b { a } else { Origin::WILD });
        let value = Value::from(join(&|byte| byte.term(terms, 8))).with_origin(origin.unwrap_or_default());
        match bytes.iter().all(|byte| byte.shadow() == bytes[0].shadow() && is_uniform(byte.shadow())) {
            true => value.with_shadow(bytes[0].shadow()),
            false => value.with_undefined(terms, join(&|byte| byte.undefined(terms, 8))),
        }
    }

    /// The byte at an index of a value that is `bytes` long.
    pub fn byte(self, terms: &Terms, bytes: u8, index: u8) -> Value {
        self.rearranged(terms, bytes * 8, |bits| terms.extract(bits, index * 8, 8))
    }
}

impl From<Term> for Value {
    #[inline(always)]
    fn from(term: Term) -> Value {
        Value { bits: term.raw(), tag: if term.is_constant() { 0 } else { SYMBOLIC } }
    }
}
