//! Running out of time, and the check against Z3.

use std::sync::atomic::Ordering;
use std::time::Instant;

use super::super::cross_check::CrossCheck;
use super::super::group::Group;
use super::*;
use crate::term::Bounds;

const LIMIT: Duration = Duration::from_millis(50);
/// Far more than a layer needs to notice, as the machine may be busy.
const GRACE: Duration = Duration::from_millis(700);

/// Factoring a product of two large primes, which keeps SAT busy for its whole budget.
fn hard(terms: &Terms) -> Term {
    let [x, y] = variables(terms, 32).map(|factor| terms.zext(factor, 64));
    terms.equals(terms.mul(x, y), 3_367_900_313 * 2_860_486_313)
}

#[test]
fn each_kind_of_limit_ends_a_hard_query_as_unknown() {
    let terms = Terms::default();
    for kind in ["query time", "deadline", "stop"] {
        let mut limits = Limits { query_time: Duration::MAX, ..Limits::default() };
        let (stop, started) = (limits.stop.clone(), Instant::now());
        match kind {
            "query time" => limits.query_time = LIMIT,
            "deadline" => limits.deadline = Some(started + LIMIT),
            _ => drop(std::thread::spawn(move || {
                std::thread::sleep(LIMIT);
                stop.store(true, Ordering::Relaxed);
            })),
        }
        let mut solver = Solver::new(limits);
        let sides = solver.split(&terms, &PathCondition::default(), hard(&terms));
        assert!(matches!(sides, [Side::Unknown, Side::Feasible(_)]), "{kind}");
        assert!(started.elapsed() < LIMIT + GRACE, "{kind}: {:?}", started.elapsed());
        assert_eq!(solver.is_stopped(), kind == "stop");
    }
}

#[test]
fn sat_stops_in_the_middle_of_its_search() {
    let terms = Terms::default();
    let (started, timer) = (Instant::now(), Limits { query_time: LIMIT, ..Limits::default() }.timer());
    assert!(sat::Sat::default().solve(&terms, &Tape::new(&terms, &[hard(&terms)]), 200_000, &timer).is_none());
    assert!(started.elapsed() < LIMIT + GRACE, "{:?}", started.elapsed());
}

#[test]
fn no_layer_answers_once_the_time_is_up() {
    let terms = Terms::default();
    let [x, y] = variables(&terms, 8);
    let differs = terms.ne(terms.mul(x, terms.add(x, y)), terms.add(terms.mul(x, x), terms.mul(x, y)));
    let (tape, cycle) = (Tape::new(&terms, &[differs]), Tape::new(&terms, &[terms.ult(x, y), terms.ult(y, x)]));
    let bounds = |tape: &Tape| tape.steps.iter().map(|step| terms.bounds(step.term)).collect::<Vec<_>>();
    for (timer, answers) in [(Limits::default().timer(), false), (far_off(), true)] {
        let answered = [
            algebra::solve(&tape, &timer).is_some(),
            diagrams::solve(&terms, &cycle, &timer).is_some(),
            sat::Sat::default().solve(&terms, &cycle, 10_000, &timer).is_some(),
            enumeration::solve(&terms, &tape, &bounds(&tape), u32::MAX, &timer).is_some(),
            enumeration::split(&terms, &Default::default(), &tape, enumeration::Budget::LARGE, &timer).is_some(),
            orderings::Orderings::new(&cycle, &bounds(&cycle)).unwrap().contradictory(&timer),
        ];
        assert_eq!(answered, [answers; 6]);
    }
}

#[test]
fn an_unknown_answer_is_not_remembered() {
    let (terms, mut solver) = (Terms::default(), solver(false));
    let [x] = variables(&terms, 32);
    for (is_stopped, wanted) in [(true, None), (false, Some(true))] {
        solver.search.limits.stop.store(is_stopped, Ordering::Relaxed);
        assert_eq!(solver.assume(&terms, &mut PathCondition::default(), terms.equals(x, 9)), wanted);
    }
}

fn checking() -> Limits {
    Limits { query_time: Duration::from_secs(60), cross_check: true, ..Limits::default() }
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
    let mut check = CrossCheck::new(Limits { query_time: LIMIT, ..checking() });
    check.expect(&terms, Layer::Sat, [hard(&terms)].into_iter(), false);
}
