//! A report as one page that needs no other file and runs no script. All of the program's text goes
//! through [`text`].

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use super::coverage::{Coverage, Status};
use super::lines::{Lines, by_file};
use super::text::findings;
use crate::outcome::Reason;
use crate::record::{Fault, Gap, Location, Report, Turn};
use crate::source::{Sources, counted, printable};

const HEAD: &str = concat!(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<style>\n",
    include_str!("html.css"),
    "</style>\n",
);
const LEGEND: &str = "<p>A line is <span class=\"covered\">covered</span> if some path ran it, <span class=\"dead\">dead</span> \
    if no input to the checked functions can under the assumptions above, and otherwise <span class=\"not-reached\">not reached</span>.</p>\n";

fn text(plain: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(plain)).into_owned()
}

/// Nothing if it has no content.
fn section(title: &str, (before, after): (&str, &str), parts: impl Iterator<Item = String>) -> String {
    let content: String = parts.collect();
    if content.is_empty() { content } else { format!("<h2>{title}</h2>\n{before}\n{content}{after}\n") }
}

struct Page<'a> {
    sources: &'a Sources,
    files: BTreeMap<String, Lines>,
}

/// `rows` has the report on each function of a table.
pub fn html(report: &Report, rows: &[Report], coverage: &Coverage) -> String {
    let sources = &coverage.program.sources;
    let Ok(files) =
        by_file(coverage, |file| Ok::<_, Infallible>(file.unwrap_or_else(|il| sources.name(il)).to_owned()));
    let (page, verdict, list) = (Page { sources, files }, report.verdict, ("<ul>", "</ul>"));
    let subject = text(&report.function.clone().unwrap_or_else(|| counted(rows.len() as u64, "function")));
    let counts = [(report.paths, "path"), (report.faults.len() as u64, "fault"), (report.gaps.len() as u64, "gap")];
    let (trusted, gaps): (Vec<&Gap>, Vec<&Gap>) =
        report.gaps.iter().partition(|gap| gap.reason == Reason::PRECONDITION);
    let row = |row: &Report| {
        let (name, verdict) = (text(row.function.as_deref().unwrap_or_default()), row.verdict);
        format!(
            "<tr><td><code>{name}</code><td class=\"{verdict}\">{verdict}<td class=\"number\">{}<td>{}\n",
            row.paths,
            text(&findings(row))
        )
    };
    [
        format!(
            "{HEAD}<title>qsym: {subject}</title>\n<h1>{subject}: <span class=\"{verdict}\">{verdict}</span></h1>\n"
        ),
        format!("<p>{}</p>\n", counts.map(|(count, noun)| counted(count, noun)).join(", ")),
        section("Findings", ("", ""), report.faults.iter().map(|fault| page.finding(fault))),
        section(
            "Functions",
            ("<table><tr><th>function<th>verdict<th>paths<th>findings", "</table>"),
            rows.iter().map(row),
        ),
        section("Preconditions", list, trusted.into_iter().map(|gap| page.gap(gap))),
        section("Gaps", list, gaps.into_iter().map(|gap| page.gap(gap))),
        section("Assumptions", list, report.assumptions.iter().map(|assumption| format!("<li>{}\n", text(assumption)))),
        section(
            "Source",
            (LEGEND, ""),
            page.files.keys().enumerate().map(|(number, name)| page.listing(number, name, report)),
        ),
        "</html>\n".into(),
    ]
    .concat()
}

impl Page<'_> {
    /// The number of the file that shows a place, and the line there.
    fn find(&self, location: &Location) -> Option<(usize, u32)> {
        let mut places =
            location.source.iter().map(|source| (&source.file, source.line)).chain([(&location.file, location.line)]);
        places.find_map(|(file, line)| {
            Some((self.files.iter().position(|(name, own)| name == file && own.text.is_some())?, line))
        })
    }

    fn link(&self, location: &Location) -> String {
        let place = text(&location.place());
        self.find(location).map_or(place.clone(), |(file, line)| format!("<a href=\"#file{file}-{line}\">{place}</a>"))
    }

    fn quote(&self, location: &Location) -> String {
        let line = self
            .find(location)
            .and_then(|(file, line)| Some(self.sources.line(self.files.values().nth(file)?.text?, line)));
        text(String::from_utf8_lossy(line.unwrap_or_default()).trim())
    }

    fn finding(&self, fault: &Fault) -> String {
        let place = |what: &str, location: &Location| {
            format!(
                "<tr><td>{what} <code>{}</code><td>{}<td><code>{}</code>\n",
                text(&location.function),
                self.link(location),
                self.quote(location)
            )
        };
        let object = fault
            .object
            .iter()
            .flat_map(|object| [("allocated in", &object.allocated), ("released in", &object.released)]);
        let object = object.filter_map(|(what, location)| Some(place(what, location.as_ref()?)));
        let callers = fault.callers.iter().map(|caller| place("called from", caller));
        let places: String = [place("in", &fault.location)].into_iter().chain(callers).chain(object).collect();
        let turn = |Turn { location, holds }: &Turn| {
            place(&holds.map_or("enters".into(), |holds| format!("is {holds} in")), location)
        };
        let inputs = Vec::from_iter(fault.calls.iter().chain(&fault.shown_inputs()).map(|line| text(line))).join("\n");
        format!(
            "<article>\n<h3><span class=\"refuted\">{}</span>: {}</h3>\n<table>{places}</table>\n<p>It comes of calling <code>{}</code>{}\n{}\
             <details><summary>The last {} on the way</summary><table>{}</table></details>\n</article>\n",
            fault.kind,
            text(&fault.message),
            text(&fault.entry),
            if inputs.is_empty() { ".</p>".into() } else { format!(" with:</p>\n<pre>{inputs}</pre>") },
            self.threads(fault),
            counted(fault.trace.len() as u64, "step"),
            fault.trace.iter().map(turn).collect::<String>(),
        )
    }

    /// A column for each thread: its steps in the order of the schedule, and then where it is.
    fn threads(&self, fault: &Fault) -> String {
        let numbers = BTreeSet::from_iter(
            fault.schedule.iter().map(|step| step.thread).chain(fault.threads.iter().map(|own| own.number)),
        );
        let row = |cell: &dyn Fn(usize) -> Option<String>| {
            format!(
                "<tr>{}\n",
                numbers.iter().map(|&number| format!("<td>{}", cell(number).unwrap_or_default())).collect::<String>()
            )
        };
        let at = |location: &Location| format!("<br>{} <code>{}</code>", self.link(location), self.quote(location));
        let steps = fault
            .schedule
            .iter()
            .map(|step| row(&|number| (number == step.thread).then(|| text(&step.action) + &at(&step.location))));
        let last = row(&|number| {
            let thread = fault.threads.iter().find(|own| own.number == number)?;
            let holds = thread.holds.iter().map(|lock| format!("<br>holds {}", text(lock)));
            Some(format!(
                "<b>{}</b>{}",
                text(&thread.action),
                thread.stack.iter().map(at).chain(holds).collect::<String>()
            ))
        });
        let heads: String = numbers.iter().map(|number| format!("<th>thread {number}")).collect();
        match numbers.is_empty() {
            true => String::new(),
            false => format!(
                "<div class=\"scroll\"><table class=\"threads\"><tr>{heads}\n{}{last}</table></div>\n",
                steps.collect::<String>()
            ),
        }
    }

    fn gap(&self, gap: &Gap) -> String {
        let place = gap
            .location
            .as_ref()
            .map(|location| format!("{}, in <code>{}</code>: ", self.link(location), text(&location.function)));
        format!("<li>{}{}\n", place.unwrap_or_default(), text(&gap.message))
    }

    fn listing(&self, number: usize, name: &str, report: &Report) -> String {
        let Lines { text: file, lines, .. } = &self.files[name];
        let count = |wanted: Status| lines.values().filter(|&&status| status == wanted).count();
        let (covered, dead) = (count(Status::Reached), count(Status::Dead));
        let heading = format!(
            "<h3>{}</h3>\n<p>{covered} of {} covered, and {dead} dead.</p>\n",
            text(name),
            counted(lines.len() as u64, "line")
        );
        let Some(file) = *file else {
            return heading + "<p>Its text is missing, or has changed since it was compiled.</p>\n";
        };
        let faults = Vec::from_iter(report.faults.iter().filter_map(|fault| self.find(&fault.location)));
        let row = |(line, content): (u32, &str)| {
            let word = lines.get(&line).map_or("", |status| match status {
                Status::Reached => "covered",
                Status::Dead => "dead",
                Status::NotReached => "not reached",
            });
            let (class, word) = (word.replace(' ', "-"), if faults.contains(&(number, line)) { "fault" } else { word });
            let class = if word == "fault" { class + " fault" } else { class };
            format!(
                "<tr id=\"file{number}-{line}\" class=\"{class}\"><td class=\"number\">{line}<td class=\"status\">{word}<td>{}</td></tr>\n",
                text(content)
            )
        };
        let rows: String = (1..).zip(String::from_utf8_lossy(self.sources.bytes(file)).lines()).map(row).collect();
        format!("{heading}<div class=\"scroll\"><table class=\"source\">\n{rows}</table></div>\n")
    }
}
