mod bounds;
mod cases;
mod constants;
mod rules;

pub use rules::note_rule;

use super::testing::{Generator, WIDTHS, admits};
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
            assert!(admits(known, wanted, width), "seed {seed}: {known:?}");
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

#[test]
fn only_the_bits_of_a_nan_change() {
    const SAMPLES: [f64; 12] = [0.0, -0.0, 1.0, 2.0, 0.5, -4.0, 3.0, 0.1, 1e-44, 3e38, f64::INFINITY, f64::NAN];
    let (terms, mut rng) = (Terms::default(), fastrand::Rng::with_seed(1));
    for width in [32, 64].repeat(2000) {
        let sample = |rng: &mut fastrand::Rng| Term::float(SAMPLES[rng.usize(..SAMPLES.len())], width);
        let inputs = ["x", "y"].map(|name| terms.scalar_variable(terms.intern_name(name), width));
        let mut made = vec![sample(&mut rng), inputs[0], inputs[1]];
        for _ in 0..3 {
            let [a, b] = [(); 2].map(|()| made[rng.usize(..made.len())]);
            made.push(match rng.usize(..6) {
                4 => terms.float_negate(a),
                5 => terms.ite(terms.ult(a, b), a, b),
                at => terms.binary([Op::FAdd, Op::FSub, Op::FMul, Op::FDiv][at], a, b),
            });
        }
        let values = [sample(&mut rng).raw(), sample(&mut rng).raw()];
        let [before, after] = [made[5], terms.up_to_nan(made[5])]
            .map(|term| term.like(terms.evaluate(term, |input| values[usize::from(input == inputs[1])])));
        let both_nan = terms.and(terms.is_nan(before), terms.is_nan(after)) == Term::TRUE;
        assert!(before == after || both_nan, "{}", terms.to_smt(made[5], 99));
    }
}

#[test]
fn other_bits_change_nothing() {
    let (terms, mut narrowed) = (Terms::default(), 0);
    for seed in 0..3000 {
        let mut generator = Generator::new(&terms, seed, &[8, 32, 64], 4);
        let sample = generator.sample(32, 3);
        let demanded = terms.demanded_bits(&[sample.term]);
        narrowed += terms.variables(&[sample.term]).iter().filter(|&input| demanded[input].count_ones() < 8).count();
        for (at, &expected) in sample.values.iter().enumerate() {
            let masked = terms.evaluate(sample.term, |input| generator.value_of(input, at) & demanded[&input]);
            assert_eq!(masked, expected, "seed {seed}");
        }
    }
    assert!(narrowed > 50, "only {narrowed} masks left anything out");
}

#[test]
fn every_pair_of_comparisons_keeps_its_meaning() {
    let terms = Terms::default();
    let x = terms.scalar_variable(terms.intern_name("x"), 3);
    let comparisons = (0..8).flat_map(|k| [Op::Eq, Op::ULt, Op::SLt].map(|op| (op, x.like(k))));
    let both_ways = comparisons.flat_map(|(op, k)| [terms.binary(op, x, k), terms.binary(op, k, x)]);
    let conditions: Vec<Term> = both_ways.flat_map(|condition| [condition, terms.not(condition)]).collect();
    for (&a, &b) in conditions.iter().flat_map(|a| conditions.iter().map(move |b| (a, b))) {
        for value in 0..8 {
            let [a, b, both, either] =
                [a, b, terms.and(a, b), terms.or(a, b)].map(|term| terms.evaluate(term, |_| value));
            assert_eq!((both, either), (a & b, a | b));
        }
    }
}

#[test]
fn the_tests_of_a_countdown_stay_one_comparison() {
    let terms = Terms::default();
    let n = terms.scalar_variable(terms.intern_name("n"), 32);
    let tests = terms.all((0..100).map(|k| terms.ne(n, n.like(k))));
    assert_eq!(tests, terms.ule(n.like(100), n));
}

#[test]
fn narrow_terms_agree_with_evaluation_and_survive_rebuilding() {
    let (terms, other) = (Terms::default(), Terms::default());
    other.intern_name("so that names are numbered differently");
    for seed in 0..6000 {
        let mut generator = Generator::new(&terms, seed, &[4, 4], 24);
        generator.widths = &[1, 2, 3, 4, 6];
        let sample = generator.sample(1 + seed as u8 % 6, 3);
        let [x, y] = [0, 1].map(|at| generator.variables[at].term);
        let (copy, demanded) = (other.import(&terms, sample.term), terms.demanded_bits(&[sample.term]));
        assert_eq!((terms.import(&other, copy), terms.unpack(terms.pack(sample.term))), (sample.term, sample.term));
        let pinned = terms.replace(sample.term, x, x.like(generator.value_of(x, 0)));
        assert_eq!(terms.evaluate(pinned, |_| generator.value_of(y, 0)), sample.values[0], "seed {seed}");
        let tape = Tape::new(&terms, &[sample.term]);
        for (at, &wanted) in sample.values.iter().enumerate() {
            let values = tape.evaluate(&terms, |input| generator.value_of(input, at) & demanded[&input]);
            assert_eq!(values[tape.roots[0] as usize], wanted, "seed {seed}");
            assert_eq!(tape.holds(&values), wanted != 0);
        }
    }
}

#[test]
fn derived_constructors_mean_what_they_say() {
    let terms = Terms::default();
    let [x, y] = ["x", "y"].map(|name| terms.scalar_variable(terms.intern_name(name), 4));
    for (a, b) in (0..256).map(|both| (both / 16, both % 16)) {
        let value = |term| terms.evaluate(term, |variable| if variable == x { a } else { b });
        let (less, same) = (terms.ult(x, y), terms.eq(x, y));
        let built = [terms.ne(x, y), terms.ule(x, y), terms.sle(x, y), terms.nonzero(x), terms.between(x, 14, b)];
        let wanted = [a != b, a <= b, a ^ 8 <= b ^ 8, a != 0, (a + 2) % 16 <= (b + 2) % 16];
        assert_eq!(built.map(value), wanted.map(u64::from));
        assert_eq!([terms.any([less, same]), terms.all([less, same])].map(value), [u64::from(a <= b), 0]);
        assert_eq!([terms.neg(x), terms.sext(x, 4), terms.sext(x, 5)].map(value), [(16 - a) % 16, a, a + a / 8 * 16]);
    }
}

#[test]
fn a_node_knows_its_variables() {
    let terms = Terms::default();
    let (name, [a, b]) = (terms.intern_name("buffer"), words(&terms, ["a", "b"]));
    let bytes = [0, -1].map(|offset| terms.byte_variable(name, offset));
    assert_eq!(bytes.map(|byte| terms.variable(byte)), [Some((name, Some(0))), Some((name, Some(-1)))]);
    assert_eq!(terms.variable(a), Some((terms.intern_name("a"), None)));
    assert_eq!(terms.node(terms.mul(b, terms.not(b))).support, Support::One(b.index()));
    assert_eq!(terms.node(terms.mul(a, b)).support, Support::Many);
    assert_eq!(terms.variables(&[terms.sub(b, a), a]), [b, a]);
    let (sum, whole) = (terms.binary(Op::FAdd, a, b), terms.unary(Op::FToInt, a, 32));
    let floats = [sum, terms.float_negate(sum), whole, terms.plus(sum, 1), terms.xor(sum, a.like(1)), a];
    assert_eq!(floats.map(|term| terms.is_float_result(term)), [true, true, false, false, false, false]);
}
