//! Finds arguments for which approximated functions really give results that take the path.

use super::World;
use crate::machine::Machine;

/// How many models are started from, for each call.
const MOST_ROUNDS: usize = 4;

/// Narrows the path to true results, as far as it finds them. The first call comes first, since later ones may take its result.
pub fn settle_approximations(machine: &mut Machine) {
    let (terms, approximations) = (machine.terms, machine.state.get::<World>().approximations.clone());
    'calls: for call in approximations.oldest_first() {
        let mut untried = machine.state.path.clone();
        for _ in 0..MOST_ROUNDS {
            let model = machine.solver.model(terms, &untried);
            let found = Vec::from_iter(call.arguments.iter().map(|&argument| model.evaluate(terms, argument)));
            let others = call.function.candidates(&found, model.evaluate(terms, call.result));
            let are = |values: &[u64]| {
                terms.all(call.arguments.iter().zip(values).map(|(&argument, &value)| terms.equals(argument, value)))
            };
            for values in others.iter().chain([&found]) {
                let is_true = terms.and(terms.equals(call.result, call.function.compute(values)), are(values));
                if machine.is_stopped() || machine.solver.assume(terms, &mut machine.state.path, is_true) == Some(true)
                {
                    continue 'calls;
                }
            }
            if machine.solver.assume(terms, &mut untried, terms.not(are(&found))) != Some(true) {
                break;
            }
        }
    }
}
