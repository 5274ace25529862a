//! Each layer by itself, on queries so narrow that every assignment can be tried.

use fastrand::Rng;

use super::super::orderings::Orderings;
use super::*;
use crate::term::testing::{admits, edge_value};

/// The values of the tape's steps under each assignment that satisfies it.
fn solutions(terms: &Terms, tape: &Tape) -> Vec<Vec<u64>> {
    let bits: u8 = tape.variable_terms().map(Term::width).sum();
    let under = |mut row: u64| {
        tape.evaluate(terms, |variable| {
            let value = variable.like(row).raw();
            row >>= variable.width();
            value
        })
    };
    (0..1 << bits).map(under).filter(|values| tape.holds(values)).collect()
}

fn queries(terms: &Terms, count: u64) -> impl Iterator<Item = Tape> {
    (0..count).map(move |seed| {
        let mut generator = Generator::new(terms, seed, &[4, 3], 1);
        generator.widths = &[3, 4, 4, 6];
        let mut roots = Vec::new();
        while roots.len() <= seed as usize % 3 {
            let root = generator.sample(1, 2 + seed as u32 % 2).term;
            roots.extend((!root.is_constant()).then(|| if generator.rng.bool() { root } else { terms.not(root) }));
        }
        Tape::new(terms, &roots)
    })
}

fn check(terms: &Terms, tape: &Tape, found: Option<Found>, is_satisfiable: bool) {
    let is_right = match found.expect("a narrow query is decided") {
        Found::Model(model) => {
            let mut model = model.into_iter();
            tape.holds(&tape.evaluate(terms, |_| model.next().unwrap()))
        }
        Found::Contradiction => !is_satisfiable,
        Found::Core(core) => !is_satisfiable && solutions(terms, &Tape::new(terms, &core)).is_empty(),
    };
    assert!(is_right, "{}", terms.to_smt_script(&tape.root_terms().collect::<Vec<_>>()));
}

#[test]
fn circuits_and_enumeration_decide_every_query() {
    let (terms, mut sat) = (Terms::default(), sat::Sat::default());
    for tape in queries(&terms, 1200) {
        let wanted = !solutions(&terms, &tape).is_empty();
        if sat.is_stale(&tape) {
            sat = sat::Sat::default();
        }
        check(&terms, &tape, sat.solve(&terms, &tape, 10_000, &far_off(&terms)), wanted);
        check(&terms, &tape, diagrams::solve(&terms, &tape, &far_off(&terms)), wanted);
        if let Some(bounds) = ranges::of_steps(&terms, tape.root_terms(), &tape) {
            check(&terms, &tape, enumeration::solve(&terms, &tape, &bounds, u32::MAX, &far_off(&terms)), wanted);
        }
    }
}

#[test]
fn the_simplex_refutes_only_what_has_no_solution() {
    let (terms, mut decided) = (Terms::default(), [0, 0]);
    for tape in queries(&terms, 6000) {
        let bounds = Vec::from_iter(tape.steps.iter().map(|step| terms.bounds(step.term)));
        let is_satisfiable = !solutions(&terms, &tape).is_empty();
        for bounds in [Some(bounds), ranges::of_steps(&terms, tape.root_terms(), &tape)].into_iter().flatten() {
            if let found @ Some(_) = linear::solve(&terms, &tape, &bounds, &far_off(&terms)) {
                check(&terms, &tape, found, is_satisfiable);
                decided[usize::from(is_satisfiable)] += 1;
            }
        }
    }
    assert!(decided[0] > 500 && decided[1] > 5000, "{decided:?}");
}

#[test]
fn sifting_finds_the_first_goal_that_follows() {
    let (terms, mut proved) = (Terms::default(), 0);
    let all = Vec::from_iter(queries(&terms, 3000).map(|tape| Vec::from_iter(tape.root_terms())));
    for parts in all.chunks(5) {
        let (premises, goals) = (&parts[0], &parts[1..]);
        let can_fail = |&goal: &Term| {
            !solutions(&terms, &Tape::new(&terms, &[premises, &[terms.not(goal)][..]].concat())).is_empty()
        };
        for (goals, sifted) in goals.iter().zip(Solver::new(Limits::default()).sift(&terms, premises, goals)) {
            assert!(goals[..sifted.refuted].iter().all(can_fail));
            let next = goals.get(sifted.refuted).filter(|_| !sifted.is_open);
            assert!(!next.is_some_and(can_fail));
            proved += usize::from(next.is_some());
        }
    }
    assert!(proved > 200, "{proved}");
}

#[test]
fn integers_refute_only_what_has_no_solution() {
    let (terms, mut decided) = (Terms::default(), [0, 0]);
    for tape in queries(&terms, 400) {
        let bounds = Vec::from_iter(tape.steps.iter().map(|step| terms.bounds(step.term)));
        match z3::Z3::default().solve_over_integers(&tape, &bounds, 100_000, &far_off(&terms)) {
            Some(Found::Model(model)) => {
                let mut model = model.into_iter();
                decided[0] += usize::from(tape.holds(&tape.evaluate(&terms, |_| model.next().unwrap())));
            }
            found @ Some(_) => {
                check(&terms, &tape, found, !solutions(&terms, &tape).is_empty());
                decided[1] += 1;
            }
            None => {}
        }
    }
    assert!(decided[0] > 150 && decided[1] > 20, "{decided:?}");
}

#[test]
fn a_circuit_gives_each_operator_one_result() {
    use Op::*;
    let (terms, mut rng) = (Terms::default(), Rng::with_seed(0));
    for op in [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, ULt, SLt, FEq, FLt] {
        let width = if matches!(op, FEq | FLt) { 32 } else { 9 };
        let ([x, y], mut sat) = (variables(&terms, width), sat::Sat::default());
        // Known bits shorten a division.
        let narrowed =
            |term: Term| [term, terms.and(term, x.like(7)), terms.or(terms.and(term, x.like(31)), x.like(2))];
        for _ in 0..100 {
            let [a, b] = [x, y].map(|term| narrowed(term)[if width == 9 { rng.usize(..3) } else { 0 }]);
            let (result, values) = (terms.binary(op, a, b), [(); 2].map(|()| edge_value(&mut rng, width)));
            let is_right = terms.equals(result, terms.evaluate(result, |variable| values[usize::from(variable == y)]));
            for (claim, wanted) in [(is_right, true), (terms.not(is_right), false)] {
                let tape = Tape::new(&terms, &[claim, terms.equals(x, values[0]), terms.equals(y, values[1])]);
                assert_eq!(
                    sat.solve(&terms, &tape, 10_000, &far_off(&terms)).map(satisfiable),
                    Some(wanted),
                    "{op:?} {values:?}"
                );
            }
        }
    }
}

#[test]
fn a_circuit_that_outgrows_its_budget_decides_nothing() {
    let terms = Terms::default();
    let [x, y] = variables(&terms, 24);
    let product = Tape::new(&terms, &[terms.equals(terms.mul(x, y), 12_345)]);
    assert!(diagrams::solve(&terms, &product, &far_off(&terms)).is_none());
    // Each root is small, and only their conjunction is not.
    let mirrored = |bit| terms.eq(terms.extract(x, bit, 1), terms.extract(y, (bit + 12) % 24, 1));
    let [x, y, z] = variables(&terms, 32);
    let across = |bit| terms.eq(terms.extract(x, bit, 1), terms.extract(terms.xor(y, z), 31 - bit, 1));
    let roots: Vec<_> = (0..24).map(mirrored).chain((0..32).map(across)).collect();
    assert!(diagrams::solve(&terms, &Tape::new(&terms, &roots), &far_off(&terms)).is_none());
    let commutes = terms.ne(terms.mul(terms.mul(x, y), z), terms.mul(x, terms.mul(y, z)));
    assert!(sat::Sat::default().solve(&terms, &Tape::new(&terms, &[commutes]), 5, &far_off(&terms)).is_none());
}

#[test]
fn ranges_lose_no_solution() {
    let (terms, mut refuted) = (Terms::default(), 0);
    for tape in queries(&terms, 4000) {
        let bounds = ranges::of_steps(&terms, tape.root_terms(), &tape);
        refuted += usize::from(bounds.is_none());
        for values in solutions(&terms, &tape) {
            let mut steps = tape.steps.iter().zip(bounds.as_ref().expect("there is a solution")).zip(values);
            let is_right = steps.all(|((step, &known), value)| admits(known, value, step.width));
            assert!(is_right, "{}", terms.to_smt_script(&tape.root_terms().collect::<Vec<_>>()));
        }
    }
    assert!(refuted > 100, "{refuted}");
}

#[test]
fn a_range_is_pushed_down_to_the_variable() {
    let terms = Terms::default();
    let ([x, y], byte) = (variables(&terms, 8), Term::byte);
    let (less, shifted) = (|a, limit| terms.ult(a, Term::like(a, limit)), terms.binary(Op::LShr, x, byte(2)));
    let cases = [
        (vec![terms.ult(x, y), less(y, 10)], 0, 8),
        (vec![terms.ult(y, x), terms.ule(byte(10), y)], 11, 255),
        (vec![terms.ule(x, y), less(y, 10)], 0, 9),
        (vec![terms.eq(x, y), less(y, 10)], 0, 9),
        (vec![terms.slt(x, byte(5)), terms.slt(byte(1), x)], 2, 4),
        (vec![terms.sle(x, byte(5)), terms.sle(byte(1), x)], 1, 5),
        (vec![terms.ne(x, byte(255)), terms.nonzero(x)], 1, 254),
        (vec![terms.between(x, 20, 30)], 20, 30),
        (vec![less(terms.not(x), 5)], 251, 255),
        (vec![less(shifted, 5), terms.ult(byte(2), shifted)], 12, 19),
        (vec![terms.equals(terms.and(x, byte(0xf0)), 0x30)], 0x30, 0x3f),
        (vec![terms.equals(terms.or(x, y), 7)], 0, 7),
        (vec![less(terms.concat(x, y), 0x500)], 0, 4),
        (vec![less(terms.plus(terms.zext(x, 16), 0xfff0), 5)], 16, 20),
    ];
    for (newest_first, min, max) in cases {
        let known = ranges::of_term(&terms, newest_first.iter().copied(), x);
        assert_eq!((known.min, known.max), (min, max), "{}", terms.to_smt_script(&newest_first));
    }
}

#[test]
fn orderings_refute_only_what_has_no_solution() {
    let (terms, mut rng) = (Terms::default(), Rng::with_seed(0));
    let (unknowns, mut refuted, mut repaired) = (variables::<3>(&terms, 3), 0, 0);
    for _ in 0..3000 {
        let mut literal = || {
            let [a, b] = [(); 2].map(|()| match (unknowns[rng.usize(..3)], rng.u8(..8)) {
                (x, 0) => x.like(rng.u64(..8)),
                (x, 1 | 2) => terms.plus(x, rng.u64(..8)),
                (x, 3) => terms.xor(x, x.like(rng.u64(..8))),
                (x, _) => x,
            });
            let comparison = terms.binary(rng.choice([Op::Eq, Op::ULt, Op::SLt]).unwrap(), a, b);
            if rng.bool() { comparison } else { terms.not(comparison) }
        };
        let tape = Tape::new(&terms, &[(); 4].map(|()| literal()));
        let Some(bounds) = ranges::of_steps(&terms, tape.root_terms(), &tape) else { continue };
        let Some(orderings) = Orderings::new(&tape, &bounds) else { continue };
        if orderings.contradictory(&far_off(&terms)) {
            check(&terms, &tape, Some(Found::Contradiction), !solutions(&terms, &tape).is_empty());
            refuted += 1;
        }
        let mut values = tape.evaluate(&terms, |_| 0);
        if !tape.holds(&values) && orderings.repair(&terms, &mut values, &far_off(&terms)) {
            assert!(tape.holds(&values));
            repaired += 1;
        }
    }
    assert!(refuted > 20 && repaired > 100, "{refuted} {repaired}");
}

/// In the worst order, each round of relaxation gets one link further.
#[test]
fn a_long_chain_of_orderings_is_no_cycle() {
    let terms = Terms::default();
    let chain = variables::<12>(&terms, 32);
    let mut links: Vec<_> = chain.windows(2).map(|pair| terms.ult(pair[0], pair[1])).collect();
    for is_closed in [false, true] {
        let tape = Tape::new(&terms, &links);
        let bounds: Vec<_> = tape.steps.iter().map(|step| terms.bounds(step.term)).collect();
        assert_eq!(Orderings::new(&tape, &bounds).unwrap().contradictory(&far_off(&terms)), is_closed);
        links.push(terms.ule(chain[11], chain[0]));
    }
}

#[test]
fn algebra_follows_the_logic_around_an_identity() {
    let terms = Terms::default();
    let [x, y] = variables(&terms, 3);
    let expanded = terms.add(terms.mul(x, x), terms.mul(x, y));
    let (never, sometimes) = (terms.ne(terms.mul(x, terms.add(x, y)), expanded), terms.ult(x, y));
    let (even, zero) = (terms.add(expanded, expanded), terms.sub(terms.mul(x, terms.add(x, y)), expanded));
    let odd = |term| terms.equals(term, 3);
    let cases = [
        (never, true),
        (terms.and(never, sometimes), true),
        (terms.or(never, sometimes), false),
        (terms.not(terms.and(terms.not(never), sometimes)), false),
        (terms.equals(terms.or(even, x), 6), false),
        (terms.ne(terms.or(even, x), x), false),
        (terms.nonzero(terms.and(even, x)), false),
        (odd(terms.xor(zero, x)), false),
    ];
    for (condition, is_refuted) in cases {
        let tape = Tape::new(&terms, &[condition]);
        assert_eq!(solutions(&terms, &tape).is_empty(), is_refuted);
        assert_eq!(algebra::solve(&tape, &far_off(&terms)).is_some(), is_refuted, "{}", terms.to_smt(condition, 99));
    }
}
