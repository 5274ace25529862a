//! Records as JSON Lines.

use serde::Serialize;

/// One line of JSON Lines: the record's fields after its `type`.
pub fn json_line(kind: &str, record: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Tagged<'a, T> {
        r#type: &'a str,
        #[serde(flatten)]
        record: &'a T,
    }
    let mut line = serde_json::to_string(&Tagged { r#type: kind, record }).expect("records have text keys");
    line.push('\n');
    line
}
