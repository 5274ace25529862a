//! Why a side of a branch was not taken: the condition it needs, and the few that contradict it.

use colored::Color;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Style;
use crate::ir::{BlockId, Jump};
use crate::machine::{Event, Machine, RuledOut};
use crate::memory::{ObjectId, Site};
use crate::output::coverage::{Coverage, Status};
use crate::program::Program;
use crate::record::Location;
use crate::record::Notation;
use crate::source::printable;
use crate::term::Term;

#[derive(Serialize)]
pub struct Explanation {
    /// The block that the side leads to.
    to: String,
    location: Location,
    /// Absent if the branch tests a constant.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs: Option<String>,
    contradicted_by: Vec<Premise>,
}

#[derive(Serialize)]
struct Premise {
    condition: String,
    location: Location,
}

/// Gives each reason once, however many paths and rounds of a loop repeat it.
#[derive(Default)]
pub struct Explainer {
    given: FxHashSet<(Site, usize, Vec<Site>)>,
    sides: FxHashSet<(ObjectId, BlockId, usize)>,
}

impl Explainer {
    /// The new reasons on the machine's path.
    pub fn explain(&mut self, machine: &Machine) -> Vec<Explanation> {
        let (image, notation) = (machine.image, Notation::new(machine));
        let (mut sites, mut explanations) = (crate::term::TermMap::<Site>::default(), Vec::new());
        for event in machine.state.events.oldest_first() {
            match event {
                Event::Constraint { site, constraint } => drop(sites.insert(*constraint, *site)),
                Event::RuledOut(ruled_out) if !image.program.function(ruled_out.site.function).built_in => {
                    let RuledOut { site, side, needs, ref core } = **ruled_out;
                    let place = |constraint: &Term| sites.get(constraint).copied().unwrap_or(site);
                    let mut places: Vec<Site> = core.iter().map(place).collect();
                    places.dedup();
                    if !self.given.insert((site, side, places)) {
                        continue;
                    }
                    self.sides.insert((image.program.function(site.function).symbol, image.detail(site).block, side));
                    let premise = |constraint: &Term| Premise {
                        condition: notation.term(*constraint),
                        location: Location::new(image, place(constraint)),
                    };
                    explanations.push(Explanation {
                        to: notation.side(site, side),
                        location: Location::new(image, site),
                        needs: Some(notation.term(needs)),
                        contradicted_by: core.iter().map(premise).collect(),
                    });
                }
                _ => {}
            }
        }
        explanations
    }

    /// The dead sides that no solver was asked about.
    pub fn explain_constants(&self, program: &Program, coverage: &Coverage) -> Vec<Explanation> {
        let mut explanations = Vec::new();
        for map in coverage.maps() {
            let ir = &map.function.ir;
            for (id, (block, exits)) in (0..).map(BlockId).zip(ir.blocks.iter().zip(&map.exits)) {
                if let Jump::IfNonZero(_, then, otherwise) = block.jump
                    && let Some(side) = exits.iter().position(|&status| status == Status::Dead)
                    && exits[1 - side] == Status::Reached
                    && !self.sides.contains(&(map.function.symbol, id, side))
                {
                    explanations.push(Explanation {
                        to: format!("@{}", ir.blocks[[then, otherwise][side].0 as usize].label),
                        location: Location::within(program, ir, id, block.jump_span),
                        needs: None,
                        contradicted_by: Vec::new(),
                    });
                }
            }
        }
        explanations
    }
}

impl Explanation {
    pub fn text(&self, style: Style) -> String {
        let place = |location: &Location| match &location.source {
            Some(source) => printable(&source.to_string()).into_owned(),
            None => printable(&format!("{}:{}", location.file, location.line)).into_owned(),
        };
        let tag = style.paint("[ruled out]", Color::Magenta);
        let mut lines = vec![format!("{tag} {} from @{} at {}", self.to, self.location.block, place(&self.location))];
        lines.push(match &self.needs {
            None => "\tthe value tested is a constant on each path that gets there".into(),
            Some(needs) if self.contradicted_by.is_empty() => format!("\tneeds {needs}, which never holds"),
            Some(needs) => format!("\tneeds {needs}"),
        });
        for (number, Premise { condition, location }) in self.contradicted_by.iter().enumerate() {
            let word = if number == 0 { "but" } else { "and" };
            lines.push(format!("\t{word}   {condition}, from @{} at {}", location.block, place(location)));
        }
        lines.join("\n") + "\n"
    }
}
