//! What each pass needs to meet before it does anything.

use fastrand::Rng;

use Statement::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Statement {
    Arithmetic,
    /// The last operation again, on its result and another constant.
    Chain,
    /// An earlier instruction again, or nearly so.
    Echo,
    Extension,
    /// A mask, a shift or a bitwise join, after which a value has few bits.
    Narrowing,
    Comparison,
    ZeroTest,
    Division,
    Float,
    /// Sets a temporary that has other assignments.
    Assignment,
    /// Brings into use a slot that holds one number.
    ScalarSlot,
    /// Brings into use a slot that is accessed in parts.
    RecordSlot,
    Load,
    Store,
    Blit,
    /// Shows all of a slot's bytes, and lets its address go nowhere.
    CopyOut,
    /// Makes a pointer whose target the compiler cannot tell.
    Disguise,
    /// Stores through a pointer and through another name for the same bytes, and then loads.
    Clash,
    Call,
}

#[derive(Clone)]
pub struct Aim {
    /// Each with its weight.
    pub statements: Vec<(Statement, u32)>,
    /// The most statements in a block.
    pub block_length: usize,
    /// The most branches and loops.
    pub constructs: usize,
    /// How many operands in a hundred are constants.
    pub constants: u32,
    /// Whether accesses also go to globals and through parameters.
    pub has_outer_memory: bool,
    /// How many constructs in a hundred are loops.
    pub loops: u32,
    /// If it is present, each choice of an operation or a size often falls on the same one.
    pub habit: Option<usize>,
}

const ALL: [Statement; 19] = [
    Arithmetic, Chain, Echo, Extension, Narrowing, Comparison, ZeroTest, Division, Float, Assignment, ScalarSlot,
    RecordSlot, Load, Store, Blit, CopyOut, Disguise, Clash, Call,
];

impl Aim {
    /// One pass's aim, less some of its statements and with a few others. A rare pattern is likelier among few kinds.
    pub fn draw(random: &mut Rng) -> Aim {
        let aim = |statements: &[(Statement, u32)], block_length, constructs, constants| Aim {
            statements: statements.into(),
            block_length,
            constructs,
            constants,
            has_outer_memory: false,
            loops: 0,
            habit: None,
        };
        let promotion = aim(&[(ScalarSlot, 2), (Load, 5), (Store, 4), (Arithmetic, 1)], 4, 2, 20);
        let ssa = aim(&[(Assignment, 6), (Arithmetic, 2), (ScalarSlot, 1), (Load, 1), (Store, 1)], 3, 5, 25);
        let loads = aim(&[(RecordSlot, 1), (Load, 7), (Store, 5), (Blit, 2), (Call, 1)], 5, 3, 20);
        let aliases =
            aim(&[(RecordSlot, 2), (Disguise, 4), (Clash, 3), (Load, 5), (Store, 5), (Blit, 1), (Call, 2)], 6, 2, 20);
        let coalescing = aim(&[(RecordSlot, 3), (CopyOut, 3), (Blit, 3), (Store, 3), (Load, 2)], 5, 3, 20);
        let folding = aim(&[(Arithmetic, 4), (Extension, 2), (Comparison, 4), (Division, 3), (Float, 4)], 24, 0, 90);
        let numbering = aim(&[(Arithmetic, 3), (Chain, 4), (Echo, 4), (Comparison, 2), (Float, 2)], 10, 1, 35);
        let widths = aim(&[(Extension, 6), (Narrowing, 6), (Load, 1), (Comparison, 1), (Assignment, 1)], 14, 0, 10);
        let phi_widths = aim(&[(Extension, 5), (Narrowing, 5), (Assignment, 3), (Load, 1), (ZeroTest, 1)], 4, 3, 15);
        let inference =
            aim(&[(ZeroTest, 6), (Arithmetic, 2), (Assignment, 2), (Narrowing, 1), (Extension, 1)], 2, 4, 15);
        let flow = aim(&[(Assignment, 3), (Call, 1), (Store, 1), (ZeroTest, 1)], 1, 5, 50);
        let motion = aim(&[(Division, 4), (Arithmetic, 3), (Echo, 3), (Load, 2), (Store, 2), (Call, 1)], 3, 3, 15);
        let selection =
            aim(&[(Arithmetic, 3), (Assignment, 2), (Division, 1), (Load, 1), (Store, 1), (Float, 1)], 2, 2, 25);
        let lowering = aim(&[(Division, 5), (Blit, 3), (Arithmetic, 2), (RecordSlot, 1), (CopyOut, 1)], 6, 0, 50);
        let many_slots = aim(&[(RecordSlot, 4), (CopyOut, 5), (Blit, 3), (Store, 1)], 18, 0, 20);
        let local = [promotion, coalescing, many_slots, ssa];
        let others =
            [loads, aliases, folding, numbering, widths, phi_widths, inference, flow, motion, selection, lowering];
        let outer = others.map(|aim| Aim { has_outer_memory: true, ..aim });
        let mut aim = random.choice(Vec::from_iter(local.into_iter().chain(outer))).expect("there are aims");
        let first = aim.statements[0];
        aim.statements.retain(|&own| own == first || random.u32(..5) > 0);
        for _ in 0..random.usize(..3) {
            aim.statements.push((ALL[random.usize(..ALL.len())], 1));
        }
        aim.constructs = random.usize(aim.constructs.div_ceil(3)..=aim.constructs);
        aim.loops = [10, 30, 70][random.usize(..3)];
        aim.habit = random.bool().then(|| random.u32(..) as usize);
        aim
    }

    pub fn statement(&self, random: &mut Rng) -> Statement {
        let mut left = random.u32(..self.statements.iter().map(|(_, weight)| weight).sum::<u32>());
        let is_drawn = |&&(_, weight): &&(Statement, u32)| left.checked_sub(weight).map(|rest| left = rest).is_none();
        self.statements.iter().find(is_drawn).expect("the draw is below the sum").0
    }
}
