use super::testing::{Generator, WIDTHS};
use super::*;

#[test]
fn rewriting_and_bounds_agree_with_evaluation() {
    let terms = Terms::default();
    for seed in 0..40_000 {
        let mut generator = Generator::new(&terms, seed, &[8, 32, 32, 64][..1 + seed as usize % 4], 12);
        generator.floats = seed % 5 == 0;
        let width = WIDTHS[generator.rng.usize(..WIDTHS.len())];
        let sample = generator.sample(width, 2 + seed as u32 % 4);
        let known = terms.bounds(sample.term);
        for (assignment, &wanted) in sample.values.iter().enumerate() {
            let found = terms.evaluate(sample.term, |variable| generator.value_of(variable, assignment));
            assert_eq!(found, wanted, "seed {seed}: {}", terms.to_smt(sample.term, 999));
            assert!(!known.meet(Bounds::exactly(wanted, width), width).is_empty(), "seed {seed}: {known:?}");
        }
    }
}

#[test]
fn exact_conversions_leave_no_float_and_agree_with_evaluation() {
    let terms = Terms::default();
    let bytes = terms.scalar_variable(terms.intern_name("bytes"), 16);
    let limits = [-32768.5, -3.0, -2.5, -0.0, 0.5, 7.0, 32767.0, 1e30, f64::NEG_INFINITY];
    let float = terms.unary(Op::FFromSigned, terms.sext(bytes, 32), 64);
    assert_eq!(terms.unary(Op::FToInt, float, 64), terms.sext(bytes, 64));
    for (limit, number) in
        limits.into_iter().flat_map(|limit| (-9..9).chain([i16::MIN, i16::MAX]).map(move |n| (limit, n)))
    {
        let (constant, value) = (Term::float(limit, 64), f64::from(number));
        let holds = |op, a, b| terms.evaluate(terms.binary(op, a, b), |_| u64::from(number as u16)) == 1;
        assert_eq!(holds(Op::FLt, float, constant), value < limit);
        assert_eq!(holds(Op::FLt, constant, float), limit < value);
        assert_eq!(holds(Op::FEq, constant, float), limit == value);
    }
}

#[test]
fn identities_of_division_leave_no_quotient_and_hold_for_every_value() {
    let terms = Terms::default();
    let [x, y] = ["x", "y"].map(|name| terms.scalar_variable(terms.intern_name(name), 4));
    for (divide, remain) in [(Op::UDiv, Op::URem), (Op::SDiv, Op::SRem)] {
        let (rounded, remainder) = (terms.mul(terms.binary(divide, x, y), y), terms.binary(remain, x, y));
        assert_eq!((terms.add(rounded, remainder), terms.sub(x, rounded)), (x, remainder));
        for (a, b) in (0..256).map(|both| (both / 16, both % 16)) {
            let value = |term| terms.evaluate(term, |variable| if variable == x { a } else { b });
            assert_eq!((value(rounded) + value(remainder)) % 16, a);
            let overflows = terms.ult(terms.binary(Op::UDiv, x.like(13), x), y);
            assert_eq!(value(overflows) == 1, 13u64.checked_div(a).unwrap_or(15) < b);
        }
    }
}

#[test]
fn a_multiplication_is_taken_for_a_division_only_where_it_is_one() {
    let terms = Terms::default();
    let x = terms.scalar_variable(terms.intern_name("x"), 17);
    let wide = terms.zext(x, 64);
    let mut divisions = 0;
    for (divisor, shift) in [3, 7, 10, 641].into_iter().flat_map(|divisor| (16..28).map(move |shift| (divisor, shift)))
    {
        let factor = (1u64 << shift).div_ceil(divisor);
        let scaled = terms.binary(Op::LShr, terms.mul(wide, Term::long(factor)), Term::long(shift));
        let tape = Tape::new(&terms, &[terms.extract(scaled, 0, 32)]);
        divisions += usize::from(terms.under(Op::UDiv, scaled).is_some());
        for value in (0..700).chain((1 << 17) - 700..1 << 17) {
            assert_eq!(tape.evaluate(&terms, |_| value)[tape.roots[0] as usize], (value * factor) >> shift);
        }
    }
    assert!((1..48).contains(&divisions));
}

fn words<const N: usize>(terms: &Terms, names: [&str; N]) -> [Term; N] {
    names.map(|name| terms.scalar_variable(terms.intern_name(name), 32))
}

#[test]
fn a_multiplexer_collapses_when_its_selector_is_bound() {
    let terms = Terms::default();
    let [a, b, c] = words(&terms, ["a", "b", "c"]);
    let multiplexer = terms.or(terms.and(a, b), terms.and(terms.not(a), c));
    let shown = |value| terms.to_infix(terms.substitute(multiplexer, |at| (at == a).then_some(value)), &|name| name);
    assert_eq!(shown(a), "(a & b) | (~a & c)");
    assert_eq!([Term::word(u32::MAX), Term::word(0), b].map(shown), ["b", "c", "b | c"]);
}

#[test]
fn a_word_split_into_bytes_is_joined_again() {
    let terms = Terms::default();
    let [a, b] = words(&terms, ["a", "b"]);
    let product = terms.mul(a, b);
    let bytes = (0..4).map(|byte| terms.extract(product, 8 * byte, 8));
    assert_eq!(bytes.reduce(|low, high| terms.concat(high, low)), Some(product));
}

#[test]
fn deep_terms_are_built_evaluated_and_printed_without_recursion() {
    let terms = Terms::default();
    let [a, b] = words(&terms, ["a", "b"]);
    let deep = (0..100_000).fold(a, |x, _| terms.xor(terms.plus(x, 7), b));
    let wanted = (0..100_000).fold(3u32, |x, _| x.wrapping_add(7) ^ 9);
    assert_eq!(terms.evaluate(deep, |variable| if variable == a { 3 } else { 9 }), u64::from(wanted));
    assert_eq!(terms.to_smt(terms.equals(deep, 1), 100), "<a term of depth 200002>");
    assert!(terms.to_smt(deep, usize::MAX).len() < 10_000_000);
}

#[test]
fn symbols_stay_quoted_and_distinct() {
    assert_eq!(super::smt::smt_symbol("a|b\\\n%7c"), "|a%7cb%5c%0a%257c|");
}
