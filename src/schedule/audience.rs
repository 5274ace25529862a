//! Tells the observer of one entry's findings, on the caller's thread.

use super::policy::Pace;
use super::{Question, remedy};
use crate::effort::Work;
use crate::explore::{Brief, EndedPath, Finding, Observer, Runner};
use crate::outcome::{Ending, Witness};
use crate::record::{self, Recorder, Report};
use crate::solver::{Limits, Model};
use crate::term::Terms;
use crate::watchdog::Watchdog;

pub struct Audience<'a> {
    pub observer: &'a mut dyn Observer,
    pub watchdog: &'a Watchdog,
    pub terms: &'a Terms,
}

impl<'a> Audience<'a> {
    fn runner<'e>(&self, question: &'e Question) -> Runner<'e>
    where
        'a: 'e,
    {
        let limits = Limits {
            query_work: Pace::new(Work::MAX, false, question.query_work).hardest_query,
            stop: self.watchdog.late_stop(),
            ..question.limits.clone()
        };
        Runner { executable: &question.executable, terms: self.terms, limits }
    }

    /// Adds a fault to the report, and tells of it if it is new. It may turn out to be a precondition.
    pub fn add_fault(&mut self, question: &Question, report: &mut Report, fault: record::Fault) {
        let is_open = question.inputs.is_none() && report.faults.iter().all(|known| !known.is_same(&fault));
        if is_open && let Some(gap) = remedy::precondition(&self.runner(question), &fault, &question.rehearsals) {
            report.add_gap(record::Gap::new(&question.executable.image, &gap));
        } else if let Some(new) = report.add_fault(fault).filter(|new| !question.baseline.holds(new)) {
            self.observer.fault(new);
        }
    }

    /// False if the run was stopped so long ago that some paths were dropped.
    pub fn pass_on(&mut self, question: &Question, brief: &Brief, report: &mut Report, findings: Vec<Finding>) -> bool {
        let runner = &self.runner(question);
        let mut reader = None;
        let mut is_whole = true;
        for finding in findings {
            match finding {
                Finding::Path(_) if runner.limits.stop.is_raised() => is_whole = false,
                Finding::Path(kept) => {
                    let (state, ending, model) = *kept;
                    let machine = reader.get_or_insert_with(|| runner.machine());
                    *machine.state = state;
                    self.observer.path(&mut EndedPath {
                        machine,
                        ending: &ending,
                        model: &model,
                        recorder: &brief.recorder,
                        runner,
                    });
                    is_whole &= !runner.limits.stop.is_raised();
                }
                Finding::Listing(text) => self.observer.listed(&text),
                Finding::Fault(fault) => self.add_fault(question, report, *fault),
            }
        }
        is_whole
    }

    pub fn discover(&mut self, question: &Question, inputs: &Witness) {
        self.observer.discovery(&self.runner(question), inputs);
    }

    /// Runs the inputs, and tells of their path. Also gives the marks that it passed.
    pub fn show(&mut self, question: &Question, inputs: &Witness) -> (Report, Vec<u32>) {
        let runner = &self.runner(question);
        let needs = self.observer.needs();
        let mut run = runner.run(inputs, None);
        let report = run.report(self.watchdog);
        let marks = std::mem::take(&mut run.machine.hits.fresh);
        if !matches!(run.ending, Ending::Excluded) {
            let recorder = &Recorder::new(&question.executable.image);
            let mut path = EndedPath {
                machine: &mut run.machine,
                ending: &run.ending,
                model: &Model::default(),
                recorder,
                runner,
            };
            if needs.kept.includes(path.ending) {
                self.observer.path(&mut path);
            }
            needs.listing.iter().for_each(|list| self.observer.listed(&list(path.record())));
        }
        self.observer.discovery(runner, inputs);
        (report, marks)
    }
}
