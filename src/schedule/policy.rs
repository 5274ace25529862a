//! The one table that says what runs next, and the amounts that go with it.

use crate::effort::{MILLISECOND, SECOND, Work};
use crate::inputs::Scope;

/// The most work for one query, unless the user says otherwise.
const QUERY_WORK: Work = 10 * SECOND;
/// A query that is put off gets this many times as much when it is asked again.
const QUERY_GROWTH: Work = 8;
/// In a large table turns start short, so that each row soon has had one.
pub const SHORTEST_TURN: Work = 10 * MILLISECOND;
pub const LONGEST_TURN: Work = 50 * MILLISECOND;
/// The most turns that are under way at once, and so the most cores that a run can use.
const MOST_TURNS: usize = 64;
/// Most runs that end at all have ended after this much work.
const PATIENCE: Work = SECOND;
/// With no budget stated, a row whose only gap is a bound gets this much more.
pub const PAST_BOUNDS: Work = 4 * SECOND;
/// A path with this many conditions on inputs is likely to be in a loop that exploring will never leave.
pub const ENDLESS_PATH: usize = 500;
/// The rows share this many waiting states. Past its part, a row parks no path for its next step and cuts no more pieces.
pub const MOST_WAITING: usize = 32_000;
/// Up to this many pieces of a search take turns, so that no part of the tree starves the others.
pub const MOST_SHARING: usize = 64;
/// About so many states wait on the stack of one piece.
pub const STATES_PER_PIECE: usize = 64;

/// An engine at one bound. Of two with equal claims, the earlier runs first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engine {
    /// Explores with made-up objects or an unknown size, which may prove the entry for all of them at once.
    Generalize,
    /// Explores from the files of `--corpus`.
    Corpus,
    /// Explores the paths that the verdict covers, after so many steps in calls or size.
    Explore(u32),
    /// Goes on with paths whose queries have been put off so many times.
    Persist(u32),
    /// Explores some real sequences for an entry that is proved, for the sake of coverage and tests.
    Sample,
    /// Follows a few paths far past the bounds, at one of the greater lengths.
    Beyond(u32),
    /// Explores all paths under ever higher bounds.
    Deepen,
    /// Runs every value of the inputs, where those are few.
    Enumerate,
    Fuzz,
    Prove,
}

pub struct Claim {
    /// Its share of its row's work while it has lately found something new, and while it has not.
    pub weights: [Work; 2],
    /// What it may spend in all once the verdict needs no more paths, if it is no part of the verdict.
    pub afterwards: Work,
}

impl Engine {
    pub fn beyond(scope: Scope) -> Engine {
        Engine::Beyond(scope.leaps())
    }

    pub fn claim(self) -> Claim {
        let (weights, afterwards) = match self {
            Engine::Generalize | Engine::Sample => ([8, 8], LONGEST_TURN),
            Engine::Corpus | Engine::Explore(_) => ([16, 8], 0),
            Engine::Persist(_) => ([8, 2], 0),
            Engine::Beyond(_) => ([4, 2], LONGEST_TURN),
            Engine::Deepen => ([6, 6], 0),
            Engine::Enumerate => ([96, 96], 0),
            Engine::Fuzz => ([16, 3], 2 * LONGEST_TURN),
            Engine::Prove => ([32, 4], Work::MAX),
        };
        Claim { weights, afterwards }
    }

    /// Whether its paths, gaps and assumptions are those of the verdict.
    pub fn counts(self) -> bool {
        matches!(self, Engine::Corpus | Engine::Explore(_) | Engine::Persist(_))
    }
}

/// The share of a row among the rows, while it has lately reached code that no row had or is about to end, and otherwise.
pub const ROW_WEIGHTS: [Work; 2] = [4, 1];
/// A test or a program reaches many functions, so its row counts as so many.
pub const USER_WEIGHT: Work = 6;

/// A harness that was written for a fuzzer gives fuzzing so many times its usual share.
pub const FUZZER_ENTRY_WEIGHT: Work = 3;

/// What an engine or a row has had. The one whose `pass` would be lowest after a turn goes next.
#[derive(Debug, Clone, Copy, Default)]
pub struct Share {
    pub pass: Work,
    pub spent: Work,
    /// What it had spent when it last found something new.
    news_at: Work,
}

impl Share {
    /// Whether it has found something new in the later half of its work, or has hardly begun.
    pub fn has_paid(&self) -> bool {
        self.spent - self.news_at < self.news_at.max(2 * SHORTEST_TURN)
    }

    /// `clock` is the pass of whatever ran last. One that had nothing to do meanwhile has saved up for one turn.
    pub fn pass_after(&self, clock: Work, work: Work, weight: Work) -> Work {
        (self.pass + work / weight).max(clock)
    }

    /// Replaces the work that a turn was expected to take by what it took.
    pub fn settle(&mut self, expected: Work, work: Work, weight: Work, has_news: bool) {
        self.pass = (self.pass + work / weight).saturating_sub(expected / weight);
        self.spent += work;
        if has_news {
            self.news_at = self.spent;
        }
    }
}

/// How many turns may be under way after so much work. They cannot learn from each other, so a short run has few.
pub fn width(spent: Work) -> usize {
    ((spent / LONGEST_TURN).isqrt() as usize).clamp(1, MOST_TURNS)
}

/// The amounts that follow from the work that a row can expect.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    /// Exploring has this much to itself, so that a short run pays for no other engine.
    pub patience: Work,
    pub expected: Work,
    /// The most for a query that cannot be put off, and for one that has been put off often enough.
    pub usual_query: Work,
    pub hardest_query: Work,
    /// What the row may spend on its bounds once its own search has ended.
    pub past_bounds: Work,
    first_query: Work,
}

impl Pace {
    pub fn new(expected: Work, is_stated: bool, query_work: Option<Work>) -> Pace {
        let hardest_query = query_work.unwrap_or(QUERY_WORK);
        Pace {
            patience: (expected / 10).clamp(SHORTEST_TURN, PATIENCE),
            expected,
            usual_query: query_work.unwrap_or((expected / 2).clamp(2 * LONGEST_TURN, QUERY_WORK)),
            hardest_query,
            past_bounds: if is_stated { Work::MAX } else { PAST_BOUNDS },
            first_query: (expected / 32).clamp(LONGEST_TURN / 2, QUERY_WORK / QUERY_GROWTH),
        }
    }

    /// The work after which a query is put off, when it has been so many times already. `None` if it no longer is.
    pub fn query_before_parking(&self, times: u32) -> Option<Work> {
        Some(self.first_query * QUERY_GROWTH.pow(times)).filter(|&work| 2 * work <= self.hardest_query)
    }

    /// In a table with little work for each row, what an engine may spend afterwards shrinks too.
    pub fn afterwards(&self, engine: Engine) -> Work {
        engine.claim().afterwards / (4 * LONGEST_TURN / self.patience).clamp(1, 4)
    }

    /// The work of the first attempts at a proof.
    pub fn proving(&self) -> Work {
        self.patience.clamp(2 * LONGEST_TURN, 12 * LONGEST_TURN)
    }
}
