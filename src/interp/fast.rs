//! The loop for instructions that need no solver and cannot fail. It leaves any other untouched, for the
//! general path.

use super::{Executable, address, call, detour, locals};
use crate::ir::Rule;
use crate::lang::c;
use crate::machine::{Comparison, Machine, State};
use crate::memory::{Origin, Value};
use crate::program::{Code, Kind};
use crate::term::{Op, signed};

enum Stop {
    /// At the start of a block, because the count of steps has reached its limit.
    Due,
    /// At a call or a return.
    Transfer,
    /// At what may change a local.
    Local,
    Other,
}

/// True if it stopped after a jump, a call or a return because the count of steps reached `until`.
#[inline]
pub fn run(machine: &mut Machine, executable: &Executable, until: u64) -> bool {
    if machine.comparisons.is_some() {
        run_calls::<true>(machine, executable, until)
    } else {
        run_calls::<false>(machine, executable, until)
    }
}

fn run_calls<const LOGS: bool>(machine: &mut Machine, executable: &Executable, until: u64) -> bool {
    loop {
        let code = machine.image.code(machine.state.top().function);
        match run_frame::<LOGS>(machine, code, until) {
            Stop::Transfer if call::transfer_plainly(machine, executable, code, machine.state.top().pc as usize) => {
                if machine.state.steps >= until {
                    return true;
                }
            }
            Stop::Local if locals::change(machine, code).is_some() => machine.state.top_mut().pc += 1,
            stop => return matches!(stop, Stop::Due),
        }
    }
}

#[inline(always)]
fn run_frame<const LOGS: bool>(machine: &mut Machine, code: &Code, until: u64) -> Stop {
    let (image, terms) = (machine.image, machine.terms);
    let hits = &mut machine.hits;
    let State { frames, registers, memory, steps, trail, .. } = &mut *machine.state;
    let frame = frames.last_mut().expect("a running state has a frame");
    let instructions = &code.instructions[..];
    let slots = &mut registers[frame.base as usize..];
    let records_blocks = image.settings.record.blocks;
    let (mut pc, mut done) = (frame.pc as usize, *steps);
    let stop = 'run: loop {
        let instruction = &instructions[pc];
        'inline: {
            macro_rules! first {
                () => {
                    slots[instruction.first as usize]
                };
            }
            macro_rules! second {
                () => {
                    slots[instruction.second as usize]
                };
            }
            macro_rules! arithmetic {
                ($op:expr, $width:literal, $result:literal, $usable:ident, $count_mask:expr, $flip:expr, $swap:expr) => {{
                    let (mut a, mut b) = (first!(), second!());
                    if !(a.$usable() && b.$usable()) {
                        break 'inline;
                    }
                    if $swap {
                        (a, b) = (b, a);
                    }
                    let all = crate::term::mask($width);
                    Value::number($op.apply($result, $width, a.bits & all, b.bits & all & $count_mask, 0) ^ $flip)
                }};
            }
            macro_rules! plain {
                ($op:expr, $width:literal) => {
                    arithmetic!($op, $width, $width, is_plain, u64::MAX, 0, false)
                };
            }
            macro_rules! shift {
                ($op:expr, $width:literal) => {
                    arithmetic!($op, $width, $width, is_plain, $width - 1, 0, false)
                };
            }
            macro_rules! compare {
                ($op:expr, $width:literal) => {
                    then_branch!(arithmetic!($op, $width, 1, is_concrete, u64::MAX, 0, false))
                };
                (not swapped $op:expr, $width:literal) => {
                    then_branch!(arithmetic!($op, $width, 1, is_concrete, u64::MAX, 1, true))
                };
            }
            macro_rules! equality {
            ($width:literal, $($form:tt)*) => {{
                let pair = [first!(), second!()];
                let [a, b] = pair.map(|own| own.bits & crate::term::mask($width));
                if LOGS && a != b && a | b > 1 && pair.iter().all(|own| own.is_plain()) {
                    machine.comparisons.iter_mut().for_each(|log| log.push(Comparison::of_numbers([a, b])));
                }
                compare!($($form)*)
            }};
        }
            macro_rules! extend {
                ($extend:expr) => {{
                    let a = first!();
                    if !a.is_concrete() {
                        break 'inline;
                    }
                    Value::concrete($extend(a.bits), a.origin())
                }};
            }
            macro_rules! load {
                ($bytes:literal, $signed:literal) => {{
                    let address = first!();
                    let object = address.known_object().and_then(|id| memory.get(&image.globals, id));
                    let loaded = object.and_then(|object| {
                        object.content.load_quickly(terms, object.plain_offset_of(terms, address, $bytes)?, $bytes)
                    });
                    match loaded {
                        Some(value) if $signed && value.is_concrete() => {
                            Value::concrete(signed(value.bits, $bytes * 8) as u64, value.origin())
                        }
                        Some(value) if value.is_concrete() || $bytes == 8 => value,
                        _ => break 'inline,
                    }
                }};
            }
            macro_rules! store {
                ($bytes:literal) => {{
                    if !first!().is_concrete() || memory.store_quickly(terms, second!(), $bytes, first!()).is_none() {
                        break 'inline;
                    }
                    pc += 1;
                    continue 'run;
                }};
            }
            macro_rules! check {
                ($kind:ty, |$a:ident, $b:ident| $holds:expr) => {{
                    let (a, b) = (first!(), second!());
                    let ($a, $b) = (a.bits as $kind, b.bits as $kind);
                    if !(a.is_concrete() && b.is_concrete() && $holds) {
                        break 'inline;
                    }
                    pc += 1;
                    continue 'run;
                }};
            }
            macro_rules! pass_if {
                ($holds:expr) => {{
                    if !$holds {
                        break 'run Stop::Other;
                    }
                    pc += 1;
                    continue 'run;
                }};
            }
            macro_rules! advance {
                ($rule:expr) => {
                    pass_if!(c::plainly_advances($rule, first!(), second!(), instruction.mark))
                };
            }
            macro_rules! jump {
                ($jump:expr, $is_first:expr) => {{
                    // A branch of the processor's own, which it can predict, and not a choice of values.
                    if $is_first {
                        arrive!($jump, $jump.result, $jump.mark)
                    }
                    arrive!($jump, $jump.second, $jump.mark + 1)
                }};
            }
            macro_rules! arrive {
                ($jump:expr, $target:expr, $mark:expr) => {{
                    pc = $target as usize;
                    hits.pass($mark);
                    if records_blocks {
                        trail.push($mark, false);
                    }
                    done += u64::from($jump.cost);
                    if done >= until {
                        break 'run Stop::Due;
                    }
                    continue 'run;
                }};
            }
            // Most comparisons are made for the jump that follows.
            macro_rules! then_branch {
                ($holds:expr) => {{
                    let (holds, next) = ($holds, &instructions[pc + 1]);
                    if next.kind == Kind::Branch && next.first == instruction.result {
                        slots[instruction.result as usize] = holds;
                        jump!(next, holds.bits != 0)
                    }
                    holds
                }};
            }
            slots[instruction.result as usize] = match instruction.kind {
                Kind::Move => first!(),
                Kind::Add64 => {
                    let (a, b) = (first!(), second!());
                    match (a.is_plain(), b.is_plain()) {
                        (_, true) if a.is_concrete() => Value::concrete(a.bits.wrapping_add(b.bits), a.origin()),
                        (true, _) if b.is_concrete() => Value::concrete(a.bits.wrapping_add(b.bits), b.origin()),
                        (_, true) if a.is_known() => {
                            Value::concrete(a.bits.wrapping_add(b.bits), a.origin()).in_member_of(a)
                        }
                        _ => break 'inline,
                    }
                }
                Kind::Sub64 => {
                    let (a, b) = (first!(), second!());
                    let origin = match a.is_concrete() && b.is_concrete() {
                        true if b.is_plain() => a.origin(),
                        true if a.origin() == b.origin() && a.origin().as_object().is_some() => Origin::NONE,
                        _ => break 'inline,
                    };
                    Value::concrete(a.bits.wrapping_sub(b.bits), origin)
                }
                Kind::Add32 => plain!(Op::Add, 32),
                Kind::Sub32 => plain!(Op::Sub, 32),
                Kind::Mul32 => plain!(Op::Mul, 32),
                Kind::Mul64 => plain!(Op::Mul, 64),
                Kind::And32 => plain!(Op::And, 32),
                Kind::And64 => plain!(Op::And, 64),
                Kind::Or32 => plain!(Op::Or, 32),
                Kind::Or64 => plain!(Op::Or, 64),
                Kind::Xor32 => plain!(Op::Xor, 32),
                Kind::Xor64 => plain!(Op::Xor, 64),
                Kind::Shl32 => shift!(Op::Shl, 32),
                Kind::Shl64 => shift!(Op::Shl, 64),
                Kind::Shr32 => shift!(Op::LShr, 32),
                Kind::Shr64 => shift!(Op::LShr, 64),
                Kind::Sar32 => shift!(Op::AShr, 32),
                Kind::Sar64 => shift!(Op::AShr, 64),
                Kind::Eq32 => equality!(32, Op::Eq, 32),
                Kind::Eq64 => equality!(64, Op::Eq, 64),
                Kind::Ne32 => equality!(32, not swapped Op::Eq, 32),
                Kind::Ne64 => equality!(64, not swapped Op::Eq, 64),
                Kind::Lt64 | Kind::Le64 | Kind::ULt64 | Kind::ULe64 if address::are_apart(first!(), second!()) => {
                    break 'run Stop::Other;
                }
                Kind::Lt32 => compare!(Op::SLt, 32),
                Kind::Lt64 => compare!(Op::SLt, 64),
                Kind::Le32 => compare!(not swapped Op::SLt, 32),
                Kind::Le64 => compare!(not swapped Op::SLt, 64),
                Kind::ULt32 => compare!(Op::ULt, 32),
                Kind::ULt64 => compare!(Op::ULt, 64),
                Kind::ULe32 => compare!(not swapped Op::ULt, 32),
                Kind::ULe64 => compare!(not swapped Op::ULt, 64),
                Kind::ExtendS8 => extend!(|bits| signed(bits, 8) as u64),
                Kind::ExtendS16 => extend!(|bits| signed(bits, 16) as u64),
                Kind::ExtendS32 => extend!(|bits| signed(bits, 32) as u64),
                Kind::ExtendU8 => extend!(|bits| bits & 0xff),
                Kind::ExtendU16 => extend!(|bits| bits & 0xffff),
                Kind::ExtendU32 => extend!(|bits| bits & 0xffff_ffff),
                Kind::LoadU8 => load!(1, false),
                Kind::LoadU16 => load!(2, false),
                Kind::LoadU32 => load!(4, false),
                Kind::Load64 => load!(8, false),
                Kind::LoadS8 => load!(1, true),
                Kind::LoadS16 => load!(2, true),
                Kind::LoadS32 => load!(4, true),
                Kind::Store8 => store!(1),
                Kind::Store16 => store!(2),
                Kind::Store32 => store!(4),
                Kind::Store64 => store!(8),
                Kind::CheckSum32 => check!(i32, |a, b| a.checked_add(b).is_some()),
                Kind::CheckSum64 => check!(i64, |a, b| a.checked_add(b).is_some()),
                Kind::CheckDifference32 => check!(i32, |a, b| a.checked_sub(b).is_some()),
                Kind::CheckDifference64 => check!(i64, |a, b| a.checked_sub(b).is_some()),
                Kind::CheckProduct32 => check!(i32, |a, b| a.checked_mul(b).is_some()),
                Kind::CheckProduct64 => check!(i64, |a, b| a.checked_mul(b).is_some()),
                Kind::CheckBelow32 => check!(u32, |a, b| a < b),
                Kind::CheckBelow64 => check!(u64, |a, b| a < b),
                Kind::CheckNonzero => check!(u32, |a, _b| a != 0),
                Kind::CheckDefined => pass_if!(first!().is_defined()),
                Kind::CheckAlignment => pass_if!(c::is_plainly_aligned(image, memory, first!(), second!().bits)),
                Kind::CheckAdvance => advance!(Rule::Advance),
                Kind::CheckAdvanceUp => advance!(Rule::AdvanceUp),
                Kind::CheckAdvanceDown => advance!(Rule::AdvanceDown),
                Kind::CheckObject => pass_if!(first!().known_object().is_some()),
                Kind::CheckSameObject => pass_if!(first!().origin() == second!().origin()),
                Kind::Jump => jump!(instruction, true),
                Kind::Branch if !first!().is_concrete() => break 'run Stop::Other,
                Kind::Branch => jump!(instruction, first!().bits as u32 != 0),
                Kind::Call | Kind::Return => break 'run Stop::Transfer,
                Kind::Compute | Kind::Blit | Kind::Check => break 'inline,
                Kind::Other => break 'run Stop::Local,
            };
            pc += 1;
            continue 'run;
        }
        if detour::execute(image, terms, memory, slots, instruction, code.details[pc].operation).is_none() {
            break Stop::Other;
        }
        pc += 1;
    };
    (frame.pc, *steps) = (pc as u32, done);
    stop
}
