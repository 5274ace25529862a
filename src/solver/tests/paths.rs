//! The solver as its callers see it: caches, groups and models along many paths.

use super::*;
use crate::term::testing::admits;

/// Explores every path through the conditions. `alive` is the assignments that reach this point.
fn explore(terms: &Terms, solver: &mut Solver, path: &PathCondition, conditions: &[(Term, Vec<u64>)], alive: &[usize]) {
    let Some(((condition, truth), later)) = conditions.split_first() else {
        let model = solver.model(terms, path);
        return assert!(path.constraints().iter().all(|&constraint| model.evaluate(terms, constraint) == 1));
    };
    let known = solver.bounds(terms, path, *condition);
    assert!(alive.iter().all(|&row| admits(known, truth[row], 1)));
    let value = if condition.is_constant() { truth[0] } else { solver.any_value(terms, path, *condition) };
    assert!(alive.iter().any(|&row| truth[row] == value));
    for (side, wanted) in solver.split(terms, path, *condition).into_iter().zip([1, 0]) {
        let alive: Vec<_> = alive.iter().copied().filter(|&row| truth[row] == wanted).collect();
        let Side::Feasible(extension) = side else {
            assert!(matches!(side, Side::Infeasible) && alive.is_empty(), "{}", terms.to_smt(*condition, 99));
            continue;
        };
        assert!(!alive.is_empty(), "{}", terms.to_smt(*condition, 99));
        let mut path = path.clone();
        path.extend(extension);
        explore(terms, solver, &path, later, &alive);
    }
}

/// Only three bits of each input matter, but a wide input keeps its solutions from being listed.
fn explore_random_programs(terms: &Terms, solver: &mut Solver, seeds: u64) {
    for seed in 0..seeds {
        let mut generator = Generator::new(terms, seed, &[3; 3], 512);
        generator.widths = &[3, 3, 4];
        let inputs = variables::<3>(terms, [3, 32][seed as usize % 2]);
        for (at, variable) in generator.variables.iter_mut().enumerate() {
            variable.term = terms.extract(inputs[at], 0, 3);
            variable.values = (0..512).map(|row| row >> (3 * at) & 7).collect();
        }
        let conditions = [(); 7].map(|()| generator.sample(1, 2)).map(|sample| (sample.term, sample.values));
        explore(terms, solver, &PathCondition::default(), &conditions, &(0..512).collect::<Vec<_>>());
    }
}

#[test]
fn every_path_is_found_and_no_other() {
    let (terms, mut solver) = (Terms::default(), solver(false));
    explore_random_programs(&terms, &mut solver, 200);
    for layer in [Layer::Cache, Layer::Enumeration, Layer::Ranges, Layer::Cores, Layer::Guessing, Layer::Sat] {
        assert!(solver.statistics().layers[layer as usize].answered > 0, "{layer:?} was not exercised");
    }
}

#[test]
fn the_cross_check_accepts_right_answers() {
    let limits = Limits { query_work: 60 * SECOND, cross_check: true, ..Limits::default() };
    explore_random_programs(&Terms::default(), &mut Solver::new(limits), 2);
}

fn path_of(terms: &Terms, solver: &mut Solver, constraints: &[Term]) -> PathCondition {
    let mut path = PathCondition::default();
    for &constraint in constraints {
        assert_eq!(solver.assume(terms, &mut path, constraint), Some(true));
    }
    path
}

#[test]
fn many_inputs_keep_their_own_constraints() {
    let (terms, mut solver) = (Terms::default(), solver(false));
    let [free, inputs @ ..] = variables::<150>(&terms, 32);
    let constraints: Vec<_> = (0..).zip(inputs).map(|(at, input)| terms.equals(input, at)).collect();
    let path = path_of(&terms, &mut solver, &constraints);
    let model = solver.model(&terms, &path);
    for (at, input) in (0..).zip(inputs) {
        assert_eq!((solver.bounds(&terms, &path, input).value(), model.value(input)), (Some(at), at));
        assert_eq!(solver.any_value(&terms, &path, terms.plus(input, 1)), at + 1);
        assert!(solver.constrains(&terms, &path, input));
    }
    assert!(!solver.constrains(&terms, &path, free) && !solver.constrains(&terms, &path, Term::TRUE));
    let mut longer = path.clone();
    let Side::Feasible(extension) = solver.split(&terms, &path, terms.nonzero(free))[0].clone() else { panic!() };
    assert_eq!(extension.constraint(), Some(terms.nonzero(free)));
    longer.extend(extension);
    assert_eq!((longer.common(&path).constraints(), longer.len()), (constraints, 150));
    assert_eq!(longer.constraints_since(&path), [terms.nonzero(free)]);
}

/// Two comparisons become one, in which a variable of the group no longer appears.
#[test]
fn a_group_may_outlive_the_constraints_on_a_variable() {
    let (terms, mut solver) = (Terms::default(), solver(false));
    let ([c, d], [x]) = (variables(&terms, 1), variables(&terms, 32));
    let choice = terms.ite(c, Term::word(256), terms.ite(d, terms.and(x, Term::word(255)), Term::word(600)));
    let path = path_of(&terms, &mut solver, &[terms.ult(Term::word(255), choice), terms.ult(choice, Term::word(257))]);
    assert_eq!(solver.assume(&terms, &mut path.clone(), terms.not(c)), Some(false));
    assert_eq!(solver.assume(&terms, &mut path.clone(), terms.equals(x, 77)), Some(true));
}

#[test]
fn words_of_bytes_are_listed_by_their_range() {
    let terms = Terms::default();
    let [a, b, c] = variables(&terms, 8);
    for word in [terms.concat(a, terms.concat(b, c)), terms.concat(a, terms.concat(b, a))] {
        let mut solver = solver(false);
        let path = path_of(&terms, &mut solver, &[terms.slt(word, word.like(300)), terms.slt(word.like(!299), word)]);
        for value in [0, 1, 256, 299, 300, !0, !1, !256, !298, !299] {
            let bytes = word.like(value).raw().to_le_bytes();
            let fits = (value as i64).abs() < 300 && (terms.variables(&[word]).len() == 3 || bytes[0] == bytes[2]);
            assert_eq!(solver.assume(&terms, &mut path.clone(), terms.equals(word, value)), Some(fits), "{value}");
        }
    }
}

#[test]
fn preferences_are_met_in_order_and_never_against_the_path() {
    let (terms, mut solver) = (Terms::default(), solver(false));
    let [x, y, z] = variables(&terms, 32);
    let path = path_of(&terms, &mut solver, &[terms.ult(x.like(9), x), terms.ult(x, y), terms.equals(z, 4)]);
    let preferences = [terms.equals(y, 5), terms.equals(x, 70), terms.equals(x, 80), terms.equals(y, 99)];
    let model = solver.preferred_model(&terms, &path, &preferences);
    assert_eq!(([x, y, z].map(|variable| model.value(variable)), model.assignments().count()), ([70, 99, 4], 3));
}

#[test]
fn only_conditions_that_cannot_vary_are_folded() {
    let terms = Terms::default();
    let [x, y] = variables(&terms, 32);
    let (open, never) = (terms.ult(x, y), terms.and(terms.ult(x, y), terms.ult(y, x)));
    assert_eq!(Solver::fold_conditions(&terms, terms.ite(never, x, y)), y);
    assert_eq!(Solver::fold_conditions(&terms, terms.not(never)), Term::TRUE);
    assert_eq!(Solver::fold_conditions(&terms, terms.ite(open, x, y)), terms.ite(open, x, y));
    assert_eq!(Solver::bounds_given(&terms, terms.ult(x, x.like(9)), x).max, 8);
}

#[test]
fn the_digits_of_a_wide_word_are_listed_and_need_no_circuit() {
    let terms = Terms::default();
    let (mut solver, mut path) = (Solver::new(Limits::default()), PathCondition::default());
    let x = terms.scalar_variable(terms.intern_name("x"), 32);
    let digit = |power: u32| terms.binary(Op::URem, terms.binary(Op::UDiv, x, Term::word(power)), Term::word(10));
    for condition in [terms.between(x, 300_000, 599_999), terms.equals(digit(10), 7), terms.equals(digit(1000), 2)] {
        assert_eq!(solver.assume(&terms, &mut path, condition), Some(true));
    }
    assert_eq!(solver.assume(&terms, &mut path, terms.equals(digit(100_000), 6)), Some(false));
    assert_eq!(solver.model(&terms, &path).value(x), 302_070);
    assert_eq!(solver.statistics().layers[Layer::Sat as usize].work, 0);
}
