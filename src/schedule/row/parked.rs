//! Where a parked path goes on.

use std::collections::BTreeMap;

use super::state::Row;
use crate::explore::Piece;
use crate::inputs::Inputs;
use crate::list::List;
use crate::machine::{Frame, Parked, States};
use crate::memory::Site;
use crate::outcome::Bound;
use crate::schedule::policy::Engine;

/// Of the paths that meet a bound at one place, so many go on past it, and later ever fewer.
const FIRST_PARKED: u32 = 4;

impl Row {
    /// Raises the bound of each path, and hands it to the engine that works at the new one.
    pub(super) fn unpark(&mut self, from: Engine, parked: Vec<Parked>) {
        let mut reported = List::default();
        self.tally.met.iter().for_each(|&fault| reported.push(fault));
        let mut steps = BTreeMap::<Engine, States>::new();
        for Parked { mut state, bound, condition } in parked {
            let inputs = state.get_mut::<Inputs>();
            let Some(scope) = inputs
                .scope
                .raised(bound, self.question.executable.image.settings.room())
                .filter(|_| from.counts() || !bound.is_required())
            else {
                continue;
            };
            inputs.scope = scope;
            let engine = match (bound, from) {
                (Bound::Query, Engine::Persist(times)) => Engine::Persist(times + 1),
                (Bound::Query, _) => Engine::Persist(1),
                (Bound::Step, _) => {
                    steps.entry(Engine::Explore(scope.step())).or_default().push(state);
                    continue;
                }
                _ => {
                    let place = state.frames.last().map_or(Site::default(), Frame::site);
                    let count = self.parked_at.entry((place, bound, scope.leaps())).or_default();
                    *count += 1;
                    if *count > FIRST_PARKED && !count.is_power_of_two() {
                        continue;
                    }
                    Engine::beyond(scope)
                }
            };
            self.search_of(engine).frontier.add(Piece { stack: vec![state], condition, reported: reported.clone() });
        }
        for (engine, mut stack) in steps {
            stack.reverse();
            self.search_of(engine).frontier.add(Piece { reported: reported.clone(), ..Piece::new(stack) });
        }
    }
}
