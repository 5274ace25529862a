mod layers;
mod limits;
mod paths;

use super::layer::Found;
use super::limits::Meter;
use super::{ranges, *};
use crate::effort::SECOND;
use crate::term::testing::{Generator, WIDTHS};
use crate::term::{Op, Tape, Term, Terms};

fn solver(z3_only: bool) -> Solver {
    Solver::new(Limits { query_work: 60 * SECOND, z3_only, ..Limits::default() })
}

fn far_off(terms: &Terms) -> Meter<'_> {
    Limits::default().meter(terms)
}

fn variables<const N: usize>(terms: &Terms, width: u8) -> [Term; N] {
    std::array::from_fn(|at| terms.scalar_variable(terms.intern_name(&format!("x{at}")), width))
}

fn satisfiable(found: Found) -> bool {
    matches!(found, Found::Model(_))
}

/// With the variables pinned, each encoding must allow the evaluator's result and no other.
#[test]
fn z3_and_circuits_agree_with_the_evaluator() {
    let terms = Terms::default();
    let mut z3 = super::z3::Z3::default();
    for seed in 0..1200 {
        let mut generator = Generator::new(&terms, seed, &[8, 32, 64], 1);
        generator.floats = seed % 3 == 0;
        let sample = generator.sample(WIDTHS[seed as usize % 5], 2);
        let mut roots = vec![terms.not(terms.equals(sample.term, sample.values[0]))];
        roots.extend(generator.variables.iter().map(|variable| terms.equals(variable.term, variable.values[0])));
        let tape = Tape::new(&terms, &roots);
        let shown = terms.to_smt(sample.term, 999);
        assert!(!satisfiable(z3.solve(&terms, &tape, &far_off(&terms)).unwrap()), "seed {seed}: {shown}");
        if !tape.steps.iter().any(|step| step.op.is_float_arithmetic()) {
            let found = sat::Sat::default().solve(&terms, &tape, 10_000, &far_off(&terms)).unwrap();
            assert!(!satisfiable(found), "seed {seed}: {shown}");
        }
    }
}

/// Follows a random path, and checks each split against `feasible`.
fn walk(terms: &Terms, solver: &mut Solver, conditions: &[Term], mut feasible: impl FnMut(&[Term]) -> bool) {
    let mut path = PathCondition::default();
    let mut taken = Vec::new();
    for (at, &condition) in conditions.iter().enumerate() {
        let mut sides: Vec<_> =
            solver.split(terms, &path, condition).into_iter().zip([condition, terms.not(condition)]).collect();
        for (side, constraint) in &sides {
            assert!(!matches!(side, Side::Unknown));
            let wanted = feasible(&[&taken[..], &[*constraint]].concat());
            assert_eq!(
                matches!(side, Side::Feasible(_)),
                wanted,
                "{}",
                terms.to_smt_script(&[&taken[..], &[*constraint]].concat())
            );
        }
        sides.rotate_left(at % 2);
        let Some((Side::Feasible(extension), constraint)) =
            sides.into_iter().find(|side| matches!(side.0, Side::Feasible(_)))
        else {
            panic!("one side is feasible");
        };
        path.extend(extension);
        taken.push(constraint);
    }
    let model = solver.model(terms, &path);
    assert!(taken.iter().all(|&constraint| model.evaluate(terms, constraint) == 1));
}

fn brute_force(terms: &Terms, constraints: &[Term], [first, second]: [Term; 2]) -> bool {
    let rows = 1 << (first.width() + second.width());
    let column = |variable: Term, cells: &mut [u64]| {
        for (row, cell) in (0..).zip(cells) {
            *cell = if variable == first { first.like(row).raw() } else { row >> first.width() };
        }
    };
    Tape::new(terms, constraints).holds_on_rows(terms, rows, &mut Vec::new(), column).contains(&true)
}

#[test]
fn splits_diagrams_and_exhaustion_agree_with_brute_force() {
    let terms = Terms::default();
    let mut solver = solver(false);
    for seed in 0..400 {
        let mut generator = Generator::new(&terms, seed, &[8, 5], 1);
        let variables = [0, 1].map(|at| generator.variables[at].term);
        let conditions: Vec<_> = (0..6).map(|_| generator.sample(1, 3).term).collect();
        walk(&terms, &mut solver, &conditions, |constraints| {
            let wanted = brute_force(&terms, constraints, variables);
            let found = diagrams::solve(&terms, &Tape::new(&terms, constraints), &far_off(&terms));
            assert!(found.is_none_or(|found| satisfiable(found) == wanted), "seed {seed}");
            let tape = Tape::new(&terms, constraints);
            if let Some(bounds) = ranges::of_steps(&terms, constraints.iter().copied(), &tape) {
                let found = enumeration::solve(&terms, &tape, &bounds, u32::MAX, &far_off(&terms)).unwrap();
                assert_eq!(satisfiable(found), wanted, "seed {seed}");
            }
            wanted
        });
    }
}

#[test]
fn comparisons_of_wide_words_agree_with_z3_alone() {
    let terms = Terms::default();
    let (mut layered, mut z3) = (solver(false), super::z3::Z3::default());
    for seed in 0..250 {
        let mut generator = Generator::new(&terms, seed, &[32; 4], 1);
        let (words, rng) = (generator.variables.clone(), &mut generator.rng);
        let mut operand = || match rng.u8(..8) {
            0 | 1 => Term::word(rng.i32(-6..12) as u32),
            2 => terms.plus(words[rng.usize(..4)].term, rng.i64(-2..3) as u64),
            _ => words[rng.usize(..1 + seed as usize % 4)].term,
        };
        let ops =
            [[Op::SLt, Op::SLt, Op::Eq], [Op::ULt, Op::ULt, Op::Eq], [Op::SLt, Op::ULt, Op::Eq]][seed as usize % 3];
        let conditions: Vec<_> = (0..9).map(|at| terms.binary(ops[at % 3], operand(), operand())).collect();
        walk(&terms, &mut layered, &conditions, |constraints| {
            let newest_first: Vec<_> = constraints.iter().rev().copied().collect();
            satisfiable(z3.solve(&terms, &Tape::new(&terms, &newest_first), &far_off(&terms)).unwrap())
        });
    }
    let answered = |layer: Layer| layered.statistics().layers[layer as usize].answered;
    for layer in [Layer::Enumeration, Layer::Ranges, Layer::Cores, Layer::Orderings, Layer::Guessing, Layer::Sat] {
        assert!(answered(layer) > 0, "{layer:?} was not exercised");
    }
}

#[test]
fn algebra_proves_identities_and_nothing_else() {
    let terms = Terms::default();
    let variables = ["x", "y"].map(|name| terms.scalar_variable(terms.intern_name(name), 3));
    let (mut rng, mut proved) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..20_000 {
        let mut made = vec![variables[0], variables[1], variables[0].like(rng.u64(..8))];
        for _ in 0..6 {
            let [a, b] = [(); 2].map(|()| made[rng.usize(..made.len())]);
            let op = rng.choice([Op::Add, Op::Sub, Op::Mul, Op::Mul, Op::Shl, Op::Xor, Op::Not]).unwrap();
            made.push(if op == Op::Not { terms.not(a) } else { terms.binary(op, a, b) });
        }
        let differs = [7, 6].map(|at| terms.ne(made[8], made[at]));
        for condition in [differs[0], terms.any(differs), terms.all(differs), terms.not(differs[0])] {
            if !condition.is_constant()
                && super::algebra::solve(&Tape::new(&terms, &[condition]), &far_off(&terms)).is_some()
            {
                assert!(!brute_force(&terms, &[condition], variables), "{}", terms.to_smt(condition, 99));
                proved += 1;
            }
        }
    }
    assert!(proved > 20, "{proved}");
}

#[test]
fn trial_division_of_a_narrow_word_needs_no_circuit() {
    let terms = Terms::default();
    let n = terms.scalar_variable(terms.intern_name("n"), 32);
    let (mut solver, mut path) = (solver(false), PathCondition::default());
    let divides = |divisor: u32| terms.equals(terms.binary(Op::URem, n, Term::word(divisor)), 0);
    solver.assume(&terms, &mut path, terms.ult(n, Term::word(30_000)));
    for divisor in 2..60 {
        let is_prime = (2..divisor).all(|smaller| divisor % smaller != 0);
        assert_eq!(solver.assume(&terms, &mut path.clone(), divides(divisor)), Some(is_prime));
        solver.assume(&terms, &mut path, terms.not(divides(divisor)));
    }
    assert_eq!(solver.statistics().layers[Layer::Sat as usize].answered, 0);
}

#[test]
fn a_long_table_is_solved_as_an_array() {
    let terms = Terms::default();
    let index = terms.scalar_variable(terms.intern_name("index"), 16);
    let entries: Vec<_> = (0..1100).map(|at| Term::word(at * at)).collect();
    let mut solver = solver(true);
    let mut path = PathCondition::default();
    let entry = terms.select(&entries, index);
    assert_eq!(solver.assume(&terms, &mut path.clone(), terms.equals(entry, 8)), Some(false));
    assert_eq!(solver.assume(&terms, &mut path, terms.equals(entry, 1_000_000)), Some(true));
    assert_eq!(solver.model(&terms, &path).value(index), 1000);
}

#[test]
fn a_core_leaves_out_unrelated_constraints() {
    let terms = Terms::default();
    let [a, b] = ["a", "b"].map(|name| terms.scalar_variable(terms.intern_name(name), 32));
    let constraints = [terms.slt(a, b), terms.ne(a, Term::word(77)), terms.slt(b, Term::word(0))];
    let (mut solver, mut path) = (solver(false), PathCondition::default());
    for constraint in constraints {
        assert_eq!(solver.assume(&terms, &mut path, constraint), Some(true));
    }
    assert_eq!(solver.core(&terms, &path, terms.sle(Term::word(0), a)), [constraints[0], constraints[2]]);
}
