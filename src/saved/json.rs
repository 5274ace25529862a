//! The paths and faults in the output of `--format json`.

use serde::Deserialize;

use super::{Expected, SavedTest};
use crate::outcome::{Bits, FaultKind, Witness};
use crate::record::{FORMAT_VERSION, Outcome};
use crate::source::refuse_utf16;

/// A path, a summary, or a fault cut out of one. All but the inputs may be left out.
#[derive(Deserialize)]
#[serde(expecting = "a record in braces")]
struct Record {
    r#type: Option<String>,
    version: Option<u64>,
    inputs: Option<Witness>,
    outcome: Option<Outcome>,
    result: Option<Bits>,
    #[serde(alias = "kind")]
    fault: Option<FaultKind>,
    #[serde(alias = "entry")]
    function: Option<String>,
    #[serde(default)]
    faults: Vec<Record>,
    #[serde(default)]
    options: Vec<String>,
}

impl Record {
    fn into_test(self) -> Option<SavedTest> {
        let outcome = self.outcome.or(self.fault.map(|_| Outcome::Fault));
        let expected = outcome.map(|outcome| Expected { outcome, result: self.result, fault: self.fault });
        let lacks_summary = self.r#type.is_some();
        Some(SavedTest {
            inputs: self.inputs?,
            function: self.function,
            expected,
            lacks_summary,
            ..SavedTest::default()
        })
    }
}

/// A test for each path record, or for each of the summary's faults if no path is listed.
pub fn read_json(bytes: &[u8]) -> Result<Vec<SavedTest>, String> {
    refuse_utf16("it", bytes)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err("the file is neither a .ktest nor the output of --format json".into());
    }
    let (mut tests, mut unclaimed) = (Vec::<SavedTest>::new(), 0);
    for record in serde_json::Deserializer::from_slice(bytes).into_iter::<Record>() {
        // A writer that was killed may have stopped within a record.
        if record.as_ref().is_err_and(serde_json::Error::is_eof) && unclaimed < tests.len() {
            break;
        }
        let record = record.map_err(|error| error.to_string())?;
        match record.version {
            None => tests.extend(record.into_test()),
            Some(version) if version > FORMAT_VERSION.into() => {
                return Err(format!("the report has version {version}, which needs a newer qsym"));
            }
            Some(_) => {
                if unclaimed == tests.len() {
                    let faults: Vec<SavedTest> = record.faults.into_iter().filter_map(Record::into_test).collect();
                    // The summary of `check --all` repeats the faults of its rows.
                    let is_total = record.function.is_none() && tests.ends_with(&faults);
                    tests.extend(faults.into_iter().filter(|_| !is_total));
                }
                for test in &mut tests[unclaimed..] {
                    record.options.iter().for_each(|word| test.add_option(word));
                    test.lacks_summary = false;
                    test.function = test.function.take().or_else(|| record.function.clone());
                }
                unclaimed = tests.len();
            }
        }
    }
    Ok(tests)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATH: &str = r#"{"type":"path","outcome":"return","result":"0x01","inputs":{"f:x":"0x2a"}}"#;
    const SUMMARY: &str = r#"{"type":"summary","version":1,"function":"f","options":["--arg=p=buf:4","--allow=leak"],
        "faults":[{"kind":"abort","inputs":{"f:x":"0x07"}}]}"#;

    #[test]
    fn a_summary_says_how_its_paths_were_made() {
        let tests = read_json(format!("\u{feff}{PATH}\r\n{SUMMARY}").as_bytes()).unwrap();
        let [test] = &tests[..] else { panic!("{tests:?}") };
        assert_eq!((test.inputs.number("f:x"), test.function.as_deref()), (42, Some("f")));
        assert_eq!(test.declarations, ["p=buf:4"]);
        assert_eq!(test.flags, ["--allow=leak"]);
    }

    #[test]
    fn a_summary_alone_gives_its_faults() {
        let tests = read_json(SUMMARY.as_bytes()).unwrap();
        assert_eq!(tests[0].expected.as_ref().unwrap().fault, Some(FaultKind::Abort));
    }

    #[test]
    fn a_report_that_was_cut_short_gives_its_whole_paths() {
        let tests = read_json(format!("{PATH}\n{}", &PATH[..20]).as_bytes()).unwrap();
        assert_eq!((tests.len(), tests[0].lacks_summary), (1, true));
        assert!(!read_json(format!("{PATH}\n{SUMMARY}").as_bytes()).unwrap()[0].lacks_summary);
        assert!(read_json(b"\xff\xfe{\0").unwrap_err().contains("UTF-16"));
    }

    #[test]
    fn damage_is_placed() {
        let error = read_json(format!("{PATH}\n{}", PATH.replace("0x2a", "0xzz")).as_bytes()).unwrap_err();
        assert!(error.contains("hex digits at line 2"), "{error}");
    }
}
