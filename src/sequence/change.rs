//! Which arguments of a test's call may differ, and how. Each input holds the bits that differ from the test's own, so
//! that inputs of zeros give the test itself, and a plain witness is a small change to it.

use super::choose::catalog;
use crate::harness::{Basis, Cell, Extent, LayoutId, Rule, positions};
use crate::inputs::{self, InputId};
use crate::ir::AbiType;
use crate::machine::{Machine, Passed};
use crate::memory::{Background, Content, ObjectId, Site, Storage, Value};
use crate::outcome::{Gap, OrEnd, Reason};
use crate::source::description::{Description, Form, Variable};
use crate::term::Term;

/// Of longer data, only so many bytes may differ.
const MOST_CHANGED_BYTES: usize = 1024;
/// Longer data stay as they are, since each changed call gets a copy.
const LONGEST_DATA: u64 = 1 << 16;
/// A number that is no size may grow up to this, or to twice what the test passes.
const MODEST_NUMBER: u64 = 1024;

/// The call that a path has changed.
pub struct Change {
    pub site: Site,
    pub function: u32,
    /// The frames below the call, and the serial of the last.
    pub depth: usize,
    serial: u32,
    /// The objects of the call have the numbers from this on.
    pub first_object: u32,
    /// The test's objects that it is passed with no size, and that may be only as large as the test's own data need.
    pub unsized_objects: Vec<ObjectId>,
    /// Where the sizes of its data are the test's own, and where its other numbers are.
    pub keeps_sizes: Term,
    pub keeps_numbers: Term,
    /// Present if the call is repeated, and its data are the test's own.
    pub repeated_arguments: Option<Vec<Passed>>,
    /// In a concrete run, each parameter with what the test passes and what it is given in its place.
    pub differences: Vec<(String, Difference)>,
}

pub enum Difference {
    Number(i64, i64),
    Bytes(Vec<u8>, Vec<u8>),
}

impl Change {
    /// Whether the function of the test that has made the call is still running.
    pub fn has_live_caller(&self, machine: &Machine) -> bool {
        machine.state.frames.get(self.depth - 1).is_some_and(|frame| frame.serial == self.serial)
    }
}

/// Says that changes past this extent are not tried. One gap at the entry stands for all the places that meet it.
pub fn leave_gap_past(machine: &mut Machine, extent: String) {
    let site = Site { function: machine.settings().entry, pc: 0 };
    machine.log.gaps.insert(Gap { site, reason: Reason::ChangeBound(extent) });
}

pub struct Plan {
    name: String,
    position: usize,
    way: Way,
}

enum Way {
    /// It is in one of these ranges, and only its `open_bits` may differ. With a `cut`, the ranges end there only
    /// because qsym chose so.
    Number { bytes: u8, open_bits: u64, ranges: Vec<(u64, u64)>, cut: Option<u64> },
    /// The call gets a copy. With a `count`, that is as many units as the number at that position says.
    Data { bytes: Vec<u8>, form: DataForm },
    /// The data are longer than [`LONGEST_DATA`].
    TooLong,
}

#[derive(Clone, Copy, PartialEq)]
enum DataForm {
    Counted {
        count: usize,
        unit: u64,
    },
    String,
    Fixed,
    Unsized,
    /// The argument leads to a slice, whose text must stay valid.
    Slice {
        is_text: bool,
    },
}

/// The bytes from a pointer to the end of its object, as far as they are set and are no addresses. There is at most
/// one more than [`LONGEST_DATA`].
fn bytes_at(machine: &Machine, pointer: Value) -> Option<(Vec<u8>, Storage)> {
    let object = machine
        .state
        .memory
        .get(&machine.image.globals, pointer.known_object()?)
        .filter(|own| own.released.is_none())?;
    let (start, size) = (pointer.bits.checked_sub(object.base)?, object.size?.value()?);
    let byte = |at: u64| {
        object
            .content
            .load(machine.terms, at, 1)
            .ok()
            .filter(|own| own.is_known() && own.origin().as_object().is_none())
    };
    Some((
        (start..size.min(start + LONGEST_DATA + 1)).map_while(byte).map(|own| own.bits as u8).collect(),
        object.storage,
    ))
}

fn slice_words(machine: &Machine, slice: Value) -> Option<[Value; 2]> {
    let object = machine.state.memory.get(&machine.image.globals, slice.known_object()?)?;
    let word =
        |at: u64| object.content.load(machine.terms, slice.bits.wrapping_sub(object.base).wrapping_add(at), 8).ok();
    Some([word(0)?, word(8).filter(|length| length.is_known())?])
}

/// A callee may write to a slice or free it, so only one that is text or a literal is copied.
fn slice_data(machine: &Machine, slice: Value, is_text: bool) -> Option<Way> {
    let [data, length] = slice_words(machine, slice)?;
    let (bytes, _) = bytes_at(machine, data).filter(|&(_, storage)| storage != Storage::Heap)?;
    if length.bits > LONGEST_DATA {
        return Some(Way::TooLong);
    }
    let bytes = bytes.get(..length.bits as usize).filter(|bytes| bytes.iter().any(|&byte| byte != 0))?;
    Some(Way::Data { bytes: bytes.into(), form: DataForm::Slice { is_text } })
}

/// Whether it points to numbers or to `void`, and if so whether to constant bytes.
fn raw_target(description: &Description, parameter: &Variable) -> Option<bool> {
    let &Form::Pointer(target) = &description.underlying(parameter.of)?.form else { return None };
    let is_constant = target.is_some_and(|own| description.is_constant(own));
    match target.and_then(|own| description.underlying(own)).map(|own| &own.form) {
        None | Some(Form::Character { .. }) => Some(is_constant),
        Some(Form::Integer { .. } | Form::Float) => Some(false),
        _ => None,
    }
}

/// Empty if nothing of the call can be changed.
pub fn plan(machine: &Machine, function: u32, arguments: &[Passed]) -> Vec<Plan> {
    let (program, ir) = (&machine.image.program, &machine.image.program.function(function).ir);
    let Some((signature, description)) = program.signature(ir).filter(|_| !ir.variadic) else { return Vec::new() };
    let layout = catalog(machine).layout(LayoutId::Parameters(function));
    let field = |position: usize| layout.fields.iter().find(|field| field.at.offset == 8 * position as u64);
    let extent =
        |position: usize| if let Rule::Pointer(target) = &field(position)?.rule { Some(target.extent) } else { None };
    let placed = signature
        .parameters
        .iter()
        .filter_map(|own| if let [at] = positions(ir, own)[..] { Some((at, own)) } else { None });
    let placed =
        Vec::from_iter(placed.filter(|&(at, _)| arguments.get(at).is_some_and(|argument| argument.value.is_known())));
    let number = |cell: Cell| arguments[cell.offset as usize / 8].value.bits & crate::term::mask(8 * cell.bytes);
    // Any number may be the size of a buffer that has no other.
    let has_room = placed.iter().any(|&(at, own)| {
        let is_sized = matches!(
            extent(at),
            Some(Extent::Bytes(_) | Extent::Counted { .. } | Extent::String { is_writable: false })
        );
        raw_target(description, own).is_some() && !is_sized
            || own.count.is_none()
                && matches!(
                    description.underlying(own.of).map(|own| &own.form),
                    Some(Form::Slice { is_text: false, .. })
                )
    });
    let way = |position: usize, parameter: &Variable| {
        let (own, value) = (description.underlying(parameter.of)?, arguments[position].value);
        match own.form {
            Form::Slice { element, is_text } if description.underlying(element)?.size == 1 => {
                slice_data(machine, value, is_text)
            }
            _ if !matches!(ir.parameters[position].0, AbiType::Base(_) | AbiType::SubWord { .. }) => None,
            Form::Integer { .. } | Form::Character { .. } | Form::Boolean | Form::Enumeration(..) => {
                let bytes = own.size.clamp(1, 8) as u8;
                let given = value.bits & crate::term::mask(8 * bytes);

                // One that the callee never checks may be an index.
                let is_size =
                    has_room || layout.is_count(position) || !catalog(machine).use_of(function, position).is_checked;
                let largest = crate::term::mask(8 * bytes);
                let rule = field(position).map(|field| &field.rule);
                let open_bits = if let Some(&Rule::Flags(bits)) = rule { bits } else { largest };
                let (ranges, cut) = match rule {
                    Some(Rule::OneOf(ranges)) => (ranges.clone(), None),
                    Some(Rule::Flags(_)) => (vec![(0, largest)], None),
                    _ if is_size && given <= LONGEST_DATA => (vec![(0, given)], None),
                    _ => {
                        let most = match given > LONGEST_DATA {
                            true if is_size => 0,
                            true => MODEST_NUMBER,
                            false => MODEST_NUMBER.max(2 * given).min(largest),
                        };
                        (vec![(0, most)], (most < largest).then_some(most.min(MODEST_NUMBER)))
                    }
                };
                Some(Way::Number { bytes, open_bits, ranges: [ranges, vec![(given, given)]].concat(), cut })
            }
            _ if raw_target(description, parameter)? => {
                let (mut bytes, _) = bytes_at(machine, value)?;
                let end = bytes.iter().position(|&byte| byte == 0).map(|end| end as u64);
                let end = end.or((bytes.len() as u64 > LONGEST_DATA).then_some(LONGEST_DATA));
                let terminated = end.map(|end| (end + 1, DataForm::String));
                let (size, form) = match extent(position)? {
                    Extent::String { .. } => terminated?,
                    // Where the text ends just at its count, the callee may rely on either.
                    Extent::Counted { count, .. } if field(position)?.basis == Basis::Name => {
                        terminated.filter(|&(size, _)| size > number(count))?
                    }
                    Extent::Counted { count, factor: None, unit } => {
                        (number(count).checked_mul(unit)?, DataForm::Counted { count: count.offset as usize / 8, unit })
                    }
                    Extent::Bytes(size) => (size, DataForm::Fixed),
                    Extent::Unknown if !is_void(description, parameter) => (bytes.len() as u64, DataForm::Unsized),
                    _ => return None,
                };
                if size > LONGEST_DATA {
                    return Some(Way::TooLong);
                }
                (size <= bytes.len() as u64 && size > 0).then_some(())?;
                bytes.truncate(size as usize);
                Some(Way::Data { bytes, form })
            }
            _ => None,
        }
    };
    let mut plans = Vec::from_iter(
        placed
            .iter()
            .filter_map(|&(position, own)| Some(Plan { name: own.name.clone(), position, way: way(position, own)? })),
    );
    // A copy's size follows from its count.
    plans.sort_by_key(|plan| matches!(plan.way, Way::Data { .. }));
    plans
}

fn is_void(description: &Description, parameter: &Variable) -> bool {
    let target = description
        .underlying(parameter.of)
        .and_then(|own| if let Form::Pointer(target) = own.form { target } else { None });
    target.and_then(|own| description.underlying(own)).is_none()
}

/// No decision may follow.
pub fn change_arguments(
    machine: &mut Machine,
    function: u32,
    arguments: &mut [Passed],
    plans: Vec<Plan>,
) -> OrEnd<Change> {
    let (terms, top, program) = (machine.terms, *machine.state.top(), &machine.image.program);
    let ir = &program.function(function).ir;
    let (signature, description) = program.signature(ir).expect("it has plans or roles");
    let raw = signature.parameters.iter().filter(|own| raw_target(description, own).is_some() && own.count.is_none());
    let unsized_objects =
        raw.filter_map(|own| arguments.get(*positions(ir, own).first()?)?.value.known_object()).collect();
    let mut change = Change {
        site: top.site(),
        function,
        depth: machine.state.frames.len(),
        serial: top.serial,
        first_object: machine.state.memory.next_number(),
        unsized_objects,
        keeps_sizes: Term::TRUE,
        keeps_numbers: Term::TRUE,
        repeated_arguments: None,
        differences: Vec::new(),
    };
    let count_of = |plan: &Plan| match plan.way {
        Way::Data { form: DataForm::Counted { count, .. }, .. } => Some(count),
        _ => None,
    };
    let counts = Vec::from_iter(plans.iter().filter_map(count_of));
    for Plan { name, position, way } in plans {
        let id = InputId::Change(format!("change of {}:{name}", ir.name).into());
        let difference = match way {
            Way::Number { bytes, open_bits, ranges, cut } => {
                if let Some(most) = cut {
                    leave_gap_past(machine, format!("{most} in place of a number"));
                }
                let (width, old) = (arguments[position].class.bits(), arguments[position].value);
                let flipped = inputs::single_scalar(machine, id, 8 * bytes);
                let flipped = terms.and(flipped, flipped.like(open_bits));
                let new = terms.xor(old.term(terms, width), terms.zext(flipped, width));
                let low = terms.extract(new, 0, 8 * bytes);
                machine.assume(terms.any(ranges.iter().map(|&(least, most)| terms.between(low, least, most))))?;
                arguments[position].value = new.into();
                let keeps =
                    if counts.contains(&position) { &mut change.keeps_sizes } else { &mut change.keeps_numbers };
                *keeps = terms.and(*keeps, terms.equals(flipped, 0));
                let shown = |bits: u64| crate::term::signed(bits & crate::term::mask(width), width);
                new.value().map(|new| Difference::Number(shown(old.bits), shown(new)))
            }
            Way::Data { bytes, form } => {
                let (copy, new) = changed_copy(machine, id, &bytes, form, arguments)?;
                change.unsized_objects.extend(copy.known_object().filter(|_| form == DataForm::Unsized));
                arguments[position].value = match form {
                    DataForm::Slice { .. } => slice_of(machine, copy, bytes.len() as u64)?,
                    _ => copy,
                };
                new.map(|new| Difference::Bytes(bytes, new))
            }
            Way::TooLong => {
                leave_gap_past(machine, format!("buffers of {LONGEST_DATA} bytes"));
                None
            }
        };
        change.differences.extend(difference.map(|difference| (name, difference)));
    }
    Ok(change)
}

/// Gives the copy, and in a concrete run its bytes.
fn changed_copy(
    machine: &mut Machine,
    id: InputId,
    bytes: &[u8],
    form: DataForm,
    arguments: &[Passed],
) -> OrEnd<(Value, Option<Vec<u8>>)> {
    let (terms, length) = (machine.terms, bytes.len() - usize::from(form == DataForm::String));
    if length > MOST_CHANGED_BYTES {
        leave_gap_past(machine, format!("the first {MOST_CHANGED_BYTES} bytes of a buffer"));
    }
    let open = length.min(MOST_CHANGED_BYTES);
    let flips = inputs::fresh_bytes(machine, id, Term::long(open as u64));
    let mut content = Content::from(Background::Zero);
    content.store_bytes(0, bytes);
    for (at, &old) in (0..).zip(&bytes[..open]) {
        let flip = flips.load(terms, at, 1).unwrap_or(Value::ZERO).term(terms, 8);
        let flip = match form {
            DataForm::Slice { is_text: true } => terms.and(flip, Term::byte(if old.is_ascii() { 0x7f } else { 0 })),
            _ => flip,
        };
        content.store(terms, at, 1, terms.xor(Term::byte(old), flip).into());
    }
    let size = match form {
        DataForm::Counted { count, unit } => {
            let Passed { value, class, .. } = arguments[count];
            terms.mul(terms.zext(value.term(terms, class.bits()), 64), Term::long(unit))
        }
        _ => Term::long(bytes.len() as u64),
    };
    machine.assume(terms.ule(size, Term::long(bytes.len() as u64)))?;
    let shown =
        machine.given().map(|_| (0..bytes.len() as i64).map(|at| content.plain_byte(terms, at).unwrap_or(0)).collect());
    Ok((machine.allocate(Storage::Input, size, content)?, shown))
}

fn slice_of(machine: &mut Machine, data: Value, length: u64) -> OrEnd<Value> {
    let mut content = Content::from(Background::Zero);
    for (at, word) in [(0, data), (8, Value::number(length)), (16, Value::number(length))] {
        content.store(machine.terms, at, 8, word);
    }
    machine.allocate(Storage::Input, Term::long(24), content)
}
