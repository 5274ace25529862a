//! Results that SMT-LIB and the amd64 manuals fix, and the terms that must reproduce them.

use fastrand::Rng;

use crate::term::testing::edge_value;
use crate::term::{Op, Rounding, Term, Terms};

#[test]
fn integer_operators_match_rusts_on_bytes() {
    for (a, b) in (0..=u8::MAX).step_by(3).flat_map(|a| [0, 1, 2, 7, 8, 9, 127, 128, 129, 255].map(|b| (a, b))) {
        let (x, y) = (a as i8, b as i8);
        let wanted = [
            (Op::Add, a.wrapping_add(b)),
            (Op::Sub, a.wrapping_sub(b)),
            (Op::Mul, a.wrapping_mul(b)),
            (Op::UDiv, a.checked_div(b).unwrap_or(255)),
            (Op::URem, a.checked_rem(b).unwrap_or(a)),
            (Op::SDiv, if b == 0 { [255, 1][usize::from(x < 0)] } else { x.wrapping_div(y) as u8 }),
            (Op::SRem, if b == 0 { a } else { x.wrapping_rem(y) as u8 }),
            (Op::And, a & b),
            (Op::Or, a | b),
            (Op::Xor, a ^ b),
            (Op::Shl, a.unbounded_shl(b.into())),
            (Op::LShr, a.unbounded_shr(b.into())),
            (Op::AShr, x.unbounded_shr(b.into()) as u8),
            (Op::ULt, (a < b).into()),
            (Op::SLt, (x < y).into()),
        ];
        for (op, result) in wanted {
            assert_eq!(op.apply(8, 8, a.into(), b.into(), 0), u64::from(result), "{op:?} {a} {b}");
        }
    }
}

#[test]
fn float_operators_give_the_bits_that_sse_gives() {
    let single = |value: f32| u64::from(value.to_bits());
    let (double, round) = (f64::to_bits, Op::FRound);
    let cases = [
        (Op::FAdd, 32, 32, single(0.1), single(0.2), single(0.1 + 0.2)),
        (Op::FSub, 64, 64, double(0.1), double(0.3), double(0.1 - 0.3)),
        (Op::FMul, 32, 32, single(0.1), single(3.0), single(0.1 * 3.0)),
        (Op::FDiv, 64, 64, double(7.0), double(2.0), double(3.5)),
        (round(Rounding::NearestEven), 64, 64, double(2.5), 0, double(2.0)),
        (round(Rounding::NearestAway), 64, 64, double(2.5), 0, double(3.0)),
        (Op::FLt, 1, 32, single(-0.0), single(0.0), 0),
        (Op::FSqrt, 32, 32, single(-1.0), 0x7f80_0001, 0xffc0_0000),
        (Op::FSub, 32, 32, 0x7f80_0000, 0x7f80_0000, 0xffc0_0000),
        (Op::FDiv, 64, 64, 0, 0, 0xfff8 << 48),
        (Op::FAdd, 32, 32, 0x7f80_0001, 0xffc0_0002, 0x7fc0_0001),
        (Op::FAdd, 32, 32, 0x7fc0_0001, 0, 0x7fc0_0001),
        (Op::FAdd, 32, 32, single(-1.0), 0xff80_0002, 0xffc0_0002),
        (Op::FAdd, 32, 32, 0x7f80_0000, 0x7fc0_0002, 0x7fc0_0002),
        (Op::FResize, 64, 32, 0xff80_0001, 0, 0xfff8_0000_2000_0000),
        (Op::FResize, 64, 32, 0x7fc0_0000, 0, 0x7ff8 << 48),
        (Op::FResize, 32, 64, 0xfff0_0000_6000_0001, 0, 0xffc0_0003),
        (Op::FResize, 32, 64, 0x7ff8 << 48, 0, 0x7fc0_0000),
        (Op::FResize, 32, 64, double(0.1), 0, single(0.1)),
        (Op::FToInt, 32, 64, double(-2.9), 0, 0xffff_fffe),
        (Op::FToInt, 32, 64, double(3e9), 0, 1 << 31),
        (Op::FToInt, 64, 64, double(2f64.powi(63)), 0, 1 << 63),
        (Op::FToInt, 64, 32, 0x7fc0_0000, 0, 1 << 63),
        (Op::FFromSigned, 32, 32, 0xffff_ffff, 0, single(-1.0)),
        (Op::FFromUnsigned, 64, 32, 0xffff_ffff, 0, double(4294967295.0)),
    ];
    for (op, width, from, a, b, wanted) in cases {
        assert_eq!(op.apply(width, from, a, b, 0), wanted, "{op:?} {a:#x} {b:#x}");
    }
    let terms = Terms::default();
    for (value, width, wanted) in [(3e9, 32, 3_000_000_000), (2.5, 64, 2), (1e19, 64, 10u64.pow(19)), (-1.0, 64, !0)] {
        assert_eq!(terms.float_to_unsigned(Term::float(value, 64), width), Term::constant(wanted, width));
    }
}

#[test]
fn the_term_for_a_nan_has_the_evaluators_bits() {
    let (terms, mut rng) = (Terms::default(), Rng::with_seed(0));
    for (op, width, from) in
        [(Op::FSub, 32, 32), (Op::FDiv, 64, 64), (Op::FResize, 32, 64), (Op::FResize, 64, 32)].repeat(500)
    {
        let exponent = Term::float(f64::INFINITY, from).raw();
        let [a, b] = [(); 2].map(|()| Term::constant(edge_value(&mut rng, from) | (exponent * rng.u64(..2)), from));
        let result = Term::constant(op.apply(width, from, a.raw(), b.raw(), 0), width);
        let is_nan = result.float_value().unwrap().is_nan();
        assert_eq!(terms.is_nan(result), Term::boolean(is_nan));
        assert!(!is_nan || terms.nan_result(op, width, &[a, b]) == result, "{op:?} {a:?} {b:?}");
    }
}

#[test]
fn a_scalar_that_is_named_like_a_byte_has_a_symbol_of_its_own() {
    let terms = crate::term::Terms::default();
    let [byte, scalar] =
        [terms.byte_variable(terms.intern_name("a"), 0), terms.scalar_variable(terms.intern_name("a[0]"), 8)];
    assert_ne!(terms.to_smt(byte, 9), terms.to_smt(scalar, 9));
}
