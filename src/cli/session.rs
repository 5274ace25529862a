//! The commands of `qsym step`.

use super::terminal::Terminal;
use crate::explore::{Stepper, Stop, conditions_since};
use crate::inputs::witness_of;
use crate::load::nearest;
use crate::output::text::{self, stepping};
use crate::record::{Notation, Variables, describe, readable_inputs};
use crate::source::printable;

/// A command comes back after so many steps, since a loop may never end.
const MOST_STEPS: usize = 1_000_000;

/// A prefix means the first that it fits.
const COMMANDS: [(&str, &str, &str); 12] = [
    ("step", "[N]", "Run one instruction, or one line of source"),
    ("next", "", "The same, without stopping inside a call"),
    ("continue", "[LINE]", "Run to where inputs decide, to the end, or to that line"),
    ("take", "WAY", "Choose a way by its number, its label, `true`, `false` or `fault`"),
    ("back", "[N]", "Undo a step or a choice"),
    ("print", "NAME", "Show a variable, a temporary or a global; `*NAME` is what it points to"),
    ("locals", "", "Show all the variables of this call"),
    ("condition", "", "Show what this path assumes of the inputs"),
    ("model", "", "Show inputs that lead here"),
    ("where", "", "Show the calls in progress"),
    ("help", "", "Show this list"),
    ("quit", "", "Leave"),
];

#[derive(PartialEq)]
pub enum Flow {
    GoOn,
    Quit,
}

pub struct Session<'a> {
    stepper: Stepper<'a>,
    pub terminal: &'a mut Terminal,
}

impl<'a> Session<'a> {
    pub fn start(mut stepper: Stepper<'a>, terminal: &'a mut Terminal) -> Session<'a> {
        if stepper.ways().len() == 1 {
            stepper.take(0);
            stepper.forget_earlier();
        }
        let mut session = Session { stepper, terminal };
        session.show_stop();
        session
    }

    pub fn obey(&mut self, line: &str) -> Flow {
        let (word, argument) =
            line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
        let number = if argument.is_empty() { Some(1) } else { argument.parse::<usize>().ok().filter(|&own| own > 0) };
        let command = COMMANDS.iter().find(|(name, ..)| name.starts_with(word));
        match (command.map(|own| own.0), number, argument) {
            (Some("step"), Some(count), _) => self.advance(|_, steps| steps >= count),
            (Some("next"), _, "") => {
                let depth = self.stepper.here().state.frames.len();
                self.advance(|stepper, _| stepper.here().state.frames.len() <= depth);
            }
            (Some("continue"), _, "") => self.advance(|_, _| false),
            (Some("continue"), Some(line), _) => self.advance(|stepper, _| stepper.line() == Some(line as u32)),
            (Some("take"), _, way) if !way.is_empty() => self.take(way),
            (Some("back"), Some(count), _) => self.back(count),
            (Some("print"), _, name) if !name.is_empty() => self.print(name),
            (Some("locals"), _, "") => {
                let variables = self.variables().into_iter().map(|(name, value)| format!("{name} = {value}"));
                self.show_lines(variables.collect(), "No variable is set.");
            }
            (Some("condition"), _, "") => self.condition(),
            (Some("model"), _, "") => self.model(),
            (Some("where"), _, "") => self.stack(),
            (Some("help"), ..) => {
                let lines = COMMANDS.map(|(name, argument, job)| format!("{:16}{job}", format!("{name} {argument}")));
                self.show_lines(lines.into(), "");
                self.show("The start of a command is enough, and an empty line repeats the last.");
            }
            (Some("quit"), ..) => return Flow::Quit,
            _ => self.show(&match command {
                Some((name, argument, _)) => format!("Write it as `{}`.", format!("{name} {argument}").trim_end()),
                None => {
                    let advice = nearest(word, &COMMANDS.map(|own| own.0), "commands");
                    format!("There is no command `{}`; {advice} (`help` lists all)", printable(word))
                }
            }),
        }
        Flow::GoOn
    }

    fn show(&mut self, line: &str) {
        self.terminal.print(&format!("{line}\n"));
    }

    fn show_lines(&mut self, lines: Vec<String>, otherwise: &str) {
        lines.iter().for_each(|line| self.show(&format!("    {line}")));
        if lines.is_empty() && !otherwise.is_empty() {
            self.show(otherwise);
        }
    }

    fn variables(&mut self) -> indexmap::IndexMap<String, String> {
        stepping::variables(self.stepper.machine())
    }

    /// Goes on while there is one way, until `is_done` says so after a count of steps.
    fn advance(&mut self, is_done: impl Fn(&Stepper, usize) -> bool) {
        let (from, mut steps) = (self.stepper.here().clone(), 0);
        while self.stepper.ways().len() == 1 && (steps == 0 || !is_done(&self.stepper, steps)) {
            if steps == MOST_STEPS {
                self.show(&format!("It is still running after {MOST_STEPS} steps."));
                break;
            }
            self.stepper.take(0);
            steps += 1;
        }
        match (steps, &from.ending) {
            (0, Some(_)) => return self.show("The path has ended, so only `back` moves."),
            (0, None) => self.show("The inputs decide here, so choose a way with `take`."),
            _ => self.show_changes(&from),
        }
        self.show_stop();
    }

    fn ways(&mut self) -> Vec<stepping::Way> {
        let (from, stops) = (self.stepper.here().clone(), self.stepper.ways().to_vec());
        stops.iter().map(|stop| stepping::way(self.stepper.at(stop), &from.state, stop)).collect()
    }

    fn take(&mut self, name: &str) {
        let (ways, from, name) = (self.ways(), self.stepper.here().clone(), name.trim_start_matches('@'));
        let fits = |at: &usize| name == (at + 1).to_string() || ways[*at].names.iter().any(|own| own == name);
        match Vec::from_iter((0..ways.len()).filter(fits))[..] {
            [way] => {
                self.stepper.take(way);
                self.show_changes(&from);
            }
            _ if ways.len() < 2 => return self.show("There is nothing to choose here."),
            [] => self.show(&format!("No way is `{}`.", printable(name))),
            _ => self.show(&format!("Several ways are `{}`, so give a number.", printable(name))),
        }
        self.show_stop();
    }

    fn back(&mut self, count: usize) {
        if !(0..count).all(|_| self.stepper.back()) {
            self.show("It cannot go further back.");
        }
        self.show_stop();
    }

    fn show_changes(&mut self, from: &Stop) {
        let call = |stop: &Stop| stop.state.frames.last().map(|frame| (stop.state.frames.len(), frame.function));
        let is_same_call = call(from) == call(self.stepper.here());
        let before = if is_same_call { stepping::variables(self.stepper.at(from)) } else { Default::default() };
        let is_new_call = self.stepper.here().state.frames.len() > from.state.frames.len();
        let changed = self.variables().into_iter().filter(|(name, value)| before.get(name) != Some(value));
        let mut lines = Vec::from_iter(
            changed.filter(|_| is_same_call || is_new_call).map(|(name, value)| format!("{name} = {value}")),
        );
        let machine = self.stepper.machine();
        let notation = Notation::new(machine);
        let assumed = conditions_since(machine, Some(&from.state)).into_iter();
        lines.extend(assumed.map(|condition| format!("assumes {}", notation.term(condition))));
        lines.extend(stepping::output_since(machine, &from.state));
        self.show_lines(lines, "");
    }

    fn show_stop(&mut self) {
        let (here, style) = (self.stepper.here().clone(), self.terminal.style);
        if let Some(fault) = self.stepper.fault() {
            let text = text::fault(&self.stepper.machine().image.program.sources, &fault, None, style);
            self.terminal.print(&text);
        }
        let position = stepping::position(self.stepper.machine(), &here, style);
        self.show(&position);
        if let ways @ [_, _, ..] = &self.ways()[..] {
            self.show_lines((1..).zip(ways).map(|(number, way)| format!("take {number}: {}", way.text)).collect(), "");
        }
    }

    fn print(&mut self, name: &str) {
        let machine = self.stepper.machine();
        let frame = stepping::shown_frames(machine).next();
        let text = match frame.and_then(|frame| Variables::new(machine, frame).find(name)) {
            Some(value) => format!("    {} = {value}", printable(name)),
            None => format!("Nothing here is named `{}`; `locals` shows what is.", printable(name)),
        };
        self.show(&text);
    }

    fn condition(&mut self) {
        let machine = self.stepper.machine();
        let notation = Notation::new(machine);
        let lines = conditions_since(machine, None).into_iter().map(|condition| notation.term(condition)).collect();
        self.show_lines(lines, "The path assumes nothing of its inputs.");
    }

    fn model(&mut self) {
        let model = self.stepper.model();
        let machine = self.stepper.machine();
        let inputs = witness_of(machine, &model);
        let described = Some(describe(machine, &inputs).lines()).filter(|lines| !lines.is_empty());
        self.show_lines(described.unwrap_or_else(|| readable_inputs(&inputs)), "The path has no inputs so far.");
    }

    fn stack(&mut self) {
        let (machine, style) = (self.stepper.machine(), self.terminal.style);
        let lines =
            stepping::shown_frames(machine).map(|frame| stepping::code_at(machine, frame.site(), style)).collect();
        self.show_lines(lines, "No call is in progress.");
    }
}
