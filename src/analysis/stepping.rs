//! What a person steps through: all paths of a function, or the one path of a finding.

use std::sync::Arc;

use super::options::Options;
use super::replay::saved_settings;
use crate::context::Context;
use crate::error::Error;
use crate::explore::Runner;
use crate::interp::Executable;
use crate::machine::{Recording, Settings};
use crate::outcome::Witness;
use crate::program::Program;
use crate::saved::SavedTest;
use crate::solver::Limits;
use crate::term::Terms;

pub struct Stage {
    executable: Arc<Executable>,
    terms: Terms,
    pub inputs: Option<Witness>,
}

impl Stage {
    pub fn new(
        program: &Arc<Program>,
        entry: u32,
        options: &Options,
        finding: Option<&(String, SavedTest)>,
    ) -> Result<Stage, Error> {
        let inputs = finding.map(|(_, test)| test.inputs.clone()).or(options.inputs.clone());
        // The paths are those of a listing, but given inputs need the world that `check` has found them in.
        let is_listing = inputs.is_none();
        let options = Options { no_merge: true, wants_paths: is_listing, is_listing, ..options.clone() };
        let context = Context::new(program);
        let terms = context.terms();
        let (settings, options) = match finding {
            Some((name, test)) => saved_settings(program, entry, &terms, &options, name, test)?,
            None => (options.settings(program, entry)?, options),
        };
        let record = Recording { locals: true, events: true, output: true, ..Recording::default() };
        let executable = context.executable(Settings { record, ..settings }, &options.all_models());
        Ok(Stage { executable, terms, inputs })
    }

    pub fn runner(&self) -> Runner<'_> {
        Runner { executable: &self.executable, terms: &self.terms, limits: Limits::default() }
    }
}
