//! Bounds that hold for the operands must give bounds that hold for the result.

use fastrand::Rng;

use crate::term::testing::{admits, edge_value};
use crate::term::{Bounds, Op, mask, signed};

/// A few values, and bounds on them in which some fields say nothing.
fn values_and_bounds(rng: &mut Rng, width: u8) -> (Vec<u64>, Bounds) {
    let first = edge_value(rng, width);
    let mut values = vec![first];
    for _ in 0..rng.usize(..4) {
        let near = [first.wrapping_add(rng.u64(..4)), first ^ 1 << rng.u8(..width), edge_value(rng, width)];
        values.push(near[rng.usize(..3)] & mask(width));
    }
    let (all, numbers) = (values.iter().copied(), values.iter().map(|&value| signed(value, width)));
    let mut known = Bounds::any(width);
    if rng.u8(..4) > 0 {
        (known.zeros, known.ones) = all.clone().fold((!0, !0), |(zeros, ones), value| (zeros & !value, ones & value));
    }
    if rng.u8(..4) > 0 {
        (known.min, known.max) = (all.clone().min().unwrap(), all.max().unwrap());
    }
    if rng.u8(..4) > 0 {
        (known.signed_min, known.signed_max) = (numbers.clone().min().unwrap(), numbers.max().unwrap());
    }
    (values, known.meet(known, width))
}

#[test]
fn every_operator_keeps_its_result_within_bounds() {
    use Op::*;
    let mut rng = Rng::with_seed(0);
    let ops = [Not, Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr, Eq, ULt, SLt, Ite];
    for op in [&ops[..], &[Extract(0), ZeroExtend, SignExtend, Concat]].concat().repeat(3000) {
        let wide = rng.choice([2, 3, 4, 4, 8, 32, 64]).unwrap();
        let narrow = rng.u8(1..wide);
        let (op, width, from) = match op {
            Eq | ULt | SLt => (op, 1, [wide; 3]),
            Ite => (op, wide, [1, wide, wide]),
            Extract(_) => (Extract(rng.u8(..=wide - narrow)), narrow, [wide; 3]),
            ZeroExtend | SignExtend | Concat => (op, wide, [narrow, wide - narrow, 1]),
            _ => (op, wide, [wide; 3]),
        };
        let [(a, x), (b, y), (c, z)] = from.map(|width| values_and_bounds(&mut rng, width));
        let known = Bounds::derive(op, width, from[0], [x, y, z]);
        assert!(!known.is_empty() && known.max <= mask(width), "{op:?} of {x:?} and {y:?}");
        for (&a, &b) in a.iter().flat_map(|a| b.iter().map(move |b| (a, b))) {
            let result = op.apply(width, from[0], a, b, c[0]);
            assert!(admits(known, result, width), "{op:?} of {a} in {x:?} and {b} in {y:?} is not in {known:?}");
            assert!(known.value().is_none_or(|only| only == result));
            let (span, first) = known.shortest_range();
            assert!(result.wrapping_sub(first) & mask(width) <= span, "{known:?}");
        }
    }
}

#[test]
fn a_meet_keeps_what_both_sides_admit_and_nothing_else() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..5000 {
        let [(_, a), (_, b)] = [(); 2].map(|()| values_and_bounds(&mut rng, 4));
        let both = a.meet(b, 4);
        for value in 0..16 {
            let wanted = admits(a, value, 4) && admits(b, value, 4);
            assert_eq!(admits(both, value, 4) && !both.is_empty(), wanted, "{value} in {a:?} and {b:?}");
        }
    }
}

#[test]
fn each_view_alone_can_be_empty() {
    let any = Bounds::any(4);
    let bits = Bounds { zeros: any.zeros | 2, ones: 2, ..any };
    let views = [bits, Bounds { min: 3, max: 2, ..any }, Bounds { signed_min: 0, signed_max: -1, ..any }];
    assert!(views.iter().all(Bounds::is_empty));
    assert_eq!((Bounds::exactly(9, 4).value(), Bounds { zeros: !13, ones: 1, ..any }.fixed_low_bits()), (Some(9), 2));
}

/// Bounds that said nothing would be sound too, and would send every question on to the solver.
#[test]
fn results_are_as_tight_as_their_operands_allow() {
    let range = |min: u64, max: u64| Bounds { min, max, ..Bounds::any(16) }.meet(Bounds::any(16), 16);
    let either = Bounds::any(1);
    for (op, operands, wanted) in [
        (Op::URem, [range(0, 90), range(0, 7), either], (0, 90)),
        (Op::URem, [range(0, 90), range(1, 7), either], (0, 6)),
        (Op::SDiv, [range(40, 90), range(2, 4), either], (0, 45)),
        (Op::Shl, [range(3, 5), range(1, 2), either], (6, 20)),
        (Op::Ite, [either, range(3, 5), range(8, 9)], (3, 9)),
    ] {
        let found = Bounds::derive(op, 16, if op == Op::Ite { 1 } else { 16 }, operands);
        assert_eq!((found.min, found.max), wanted, "{op:?}");
    }
    let common = range(0x1230, 0x123f);
    assert_eq!((common.ones & 0xffff, common.zeros & 0xffff), (0x1230, 0xedc0));
}
