//! Running out of work, and the check against Z3.

use super::super::cross_check::CrossCheck;
use super::super::group::Group;
use super::*;
use crate::term::Bounds;

const LIMIT: u64 = SECOND / 20;

/// Factoring a product of two large primes, which keeps SAT busy for its whole budget.
fn hard(terms: &Terms) -> Term {
    let [x, y] = variables(terms, 32).map(|factor| terms.zext(factor, 64));
    terms.equals(terms.mul(x, y), 3_367_900_313 * 2_860_486_313)
}

#[test]
fn each_kind_of_limit_ends_a_hard_query_as_unknown() {
    for z3_only in [false, true] {
        let base = Limits { z3_only, ..Limits::default() };
        for limits in [Limits { query_work: LIMIT, ..base.clone() }, Limits { total_work: LIMIT, ..base.clone() }] {
            let terms = Terms::default();
            let sides = Solver::new(limits).split(&terms, &PathCondition::default(), hard(&terms));
            assert!(matches!(sides, [Side::Unknown, Side::Feasible(_)]));
            assert!((LIMIT..LIMIT + LIMIT / 4).contains(&terms.work()), "{}", terms.work());
        }
        let stop = base.stop.clone();
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            stop.raise();
        });
        let terms = Terms::default();
        let sides = Solver::new(base).split(&terms, &PathCondition::default(), hard(&terms));
        assert!(matches!(sides, [Side::Unknown, Side::Feasible(_)]));
    }
}

#[test]
fn sat_stops_in_the_middle_of_its_search() {
    let terms = Terms::default();
    let meter = Limits { query_work: LIMIT, ..Limits::default() }.meter(&terms);
    assert!(sat::Sat::default().solve(&terms, &Tape::new(&terms, &[hard(&terms)]), 200_000, &meter).is_none());
    assert!((LIMIT..LIMIT + LIMIT / 4).contains(&terms.work()), "{}", terms.work());
}

#[test]
fn no_layer_answers_once_the_work_is_spent() {
    let terms = Terms::default();
    let [x, y] = variables(&terms, 8);
    let differs = terms.ne(terms.mul(x, terms.add(x, y)), terms.add(terms.mul(x, x), terms.mul(x, y)));
    let (tape, cycle) = (Tape::new(&terms, &[differs]), Tape::new(&terms, &[terms.ult(x, y), terms.ult(y, x)]));
    let bounds = |tape: &Tape| tape.steps.iter().map(|step| terms.bounds(step.term)).collect::<Vec<_>>();
    for (meter, answers) in
        [(Limits { query_work: 0, ..Limits::default() }.meter(&terms), false), (far_off(&terms), true)]
    {
        let answered = [
            algebra::solve(&tape, &meter).is_some(),
            diagrams::solve(&terms, &cycle, &meter).is_some(),
            sat::Sat::default().solve(&terms, &cycle, 10_000, &meter).is_some(),
            enumeration::solve(&terms, &tape, &bounds(&tape), u32::MAX, &meter).is_some(),
            enumeration::split(
                &terms,
                &Default::default(),
                &tape,
                enumeration::Budget::LARGE,
                &mut Default::default(),
                &meter,
            )
            .is_some(),
            orderings::Orderings::new(&cycle, &bounds(&cycle)).unwrap().contradictory(&meter),
        ];
        assert_eq!(answered, [answers; 6]);
    }
}

#[test]
fn an_unknown_answer_is_not_remembered() {
    let (terms, mut solver) = (Terms::default(), solver(false));
    let [x] = variables(&terms, 32);
    for (work, wanted) in [(0, None), (SECOND, Some(true))] {
        solver.limits_mut().query_work = work;
        assert_eq!(solver.assume(&terms, &mut PathCondition::default(), terms.equals(x, 9)), wanted);
    }
}

fn checking() -> Limits {
    Limits { query_work: 60 * SECOND, cross_check: true, ..Limits::default() }
}

#[test]
#[should_panic(expected = "the layer `enumeration` answered unsat, and Z3 disagrees:\n(set-option")]
fn the_cross_check_catches_a_lost_solution() {
    let terms = Terms::default();
    let [x] = variables(&terms, 8);
    let small = terms.ult(x, x.like(10));
    let group = Group::join(&Default::default(), &Tape::new(&terms, &[small])).with(&terms, small, None, true);
    let too_few = Group { rows: Some(rows::Rows::counting(&[x], 0, 9)), ..group };
    let mut path = PathCondition::default();
    path.extend(Extension(Some((small, triomphe::Arc::new(too_few)))));
    Solver::new(checking()).split(&terms, &path, terms.equals(x, 9));
}

#[test]
fn the_cross_check_catches_each_kind_of_wrong_bound() {
    let (terms, any) = (Terms::default(), Bounds::any(8));
    let [x] = variables(&terms, 8);
    for wrong in [Bounds { max: 254, ..any }, Bounds { signed_min: -127, ..any }, Bounds { ones: 4, ..any }] {
        let check = || CrossCheck::new(checking()).expect_bounds(&terms, [].into_iter(), x, wrong);
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().starts_with("the layer `ranges`"));
    }
}

#[test]
fn the_cross_check_has_no_quarrel_with_an_unknown() {
    let terms = Terms::default();
    let mut check = CrossCheck::new(Limits { query_work: LIMIT, ..checking() });
    check.expect(&terms, Layer::Sat, [hard(&terms)].into_iter(), false);
}
