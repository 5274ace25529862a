//! Splits what `qbe -d` prints into the versions of each function.

/// One function's versions, oldest first.
pub type History = Vec<Version>;

#[derive(Clone)]
pub struct Version {
    /// The pass that made it, in QBE's words.
    pub pass: String,
    /// From GVN until GCM, a value may be used where it has not been computed, which no program can do.
    pub is_scheduled: bool,
    pub lines: Vec<String>,
}

pub fn read(text: &str) -> Vec<History> {
    let (mut functions, mut lines, mut pass) = (Vec::<History>::new(), text.lines(), String::new());
    while let Some(line) = lines.next() {
        if line.starts_with("**** Function ") {
            functions.push(History::new());
        } else if let Some(title) = line.strip_prefix("> ") {
            pass = title.trim_end_matches(':').trim_start_matches("After ").replace("Before ", "the steps before ");
            pass = pass.replace("Slot ", "slot ");
        } else if let Some(history) = functions.last_mut().filter(|_| line.starts_with("function $")) {
            let body = lines.by_ref().take_while(|&line| line != "}").map(str::trim).filter(|&line| line != "nop");
            let is_scheduled = pass == "GCM" || pass != "GVN" && history.last().is_none_or(|own| own.is_scheduled);
            history.push(Version { pass: pass.clone(), is_scheduled, lines: body.map(String::from).collect() });
        }
    }
    functions
}
