//! A summary as text, SMT-LIB and JSON, and as a truth table.

use serde_json::{Value, json};

use crate::analysis::{Row, Stop, Summary, TruthTable, Write};
use crate::expression::Expression;
use crate::outcome::Bits;
use crate::output::json_line;
use crate::record::Outcome;
use crate::source::printable;
use crate::term::{Term, signed};

fn place(write: &Write) -> String {
    match i64::from(write.value.width() / 8) {
        1 => format!("{}[{}]", write.object, write.offset),
        bytes => format!("{}[{}..{}]", write.object, write.offset, write.offset + bytes),
    }
}

fn word(stop: &Stop) -> String {
    match (stop.fault, stop.outcome) {
        (Some(kind), _) => kind.to_string(),
        (None, Outcome::Exit) => "exit".into(),
        (None, _) => "halt".into(),
    }
}

/// The result stands alone on the first line.
pub fn text(summary: &Summary) -> String {
    let mut lines: Vec<String> = summary.result.iter().map(Expression::to_string).collect();
    lines.extend(summary.writes.iter().map(|write| format!("{} := {}", printable(&place(write)), write.value)));
    for stop in &summary.stops {
        let status = stop.status.as_ref().map(|status| format!("({status})")).unwrap_or_default();
        let when = if stop.condition.term == Term::TRUE { "always".into() } else { format!("when {}", stop.condition) };
        lines.push(format!("{}{status} at {} {when}", word(stop), printable(&stop.location.to_string())));
    }
    if summary.domain.term != Term::TRUE {
        lines.push(format!("provided {}", summary.domain));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Each `define-fun` takes the same parameters: every input.
pub fn smt(summary: &Summary) -> String {
    let terms = summary.domain.scope.terms();
    let mut parameters: indexmap::IndexSet<Term> = summary.inputs.iter().map(|input| input.term).collect();
    let mut bytes = terms.variables(&summary.expressions().map(|expression| expression.term).collect::<Vec<_>>());
    bytes.sort_by_key(|&byte| terms.variable(byte).map(|(name, offset)| (terms.name(name).clone(), offset)));
    parameters.extend(bytes);
    let parameters = Vec::from_iter(parameters);
    // The `$` keeps a function such as `abs` apart from the solver's own.
    let function = format!("${}", summary.report.function.as_deref().unwrap_or_default());
    let define = |part: &str, body: &Expression| {
        terms.to_smt_function(format!("{function} {part}").trim_end(), &parameters, body.term) + "\n"
    };
    let mut script: String = summary.result.iter().map(|result| define("", result)).collect();
    script.extend(summary.writes.iter().map(|write| define(&place(write), &write.value)));
    for stop in &summary.stops {
        let part = format!("{} at {}", word(stop), stop.location);
        script += &define(&part, &stop.condition);
        script.extend(stop.status.iter().map(|status| define(&format!("status of {part}"), status)));
    }
    script.extend((summary.domain.term != Term::TRUE).then(|| define("domain", &summary.domain)));
    script
}

pub fn json(summary: &Summary) -> String {
    let line = |mut record: Value, expression: &Expression| {
        record["width"] = expression.width().into();
        record["text"] = expression.to_string().into();
        record["smt"] = expression.to_smt().into();
        json_line("expression", &record)
    };
    let mut lines: String = summary.result.iter().map(|result| line(json!({"role": "result"}), result)).collect();
    for write in &summary.writes {
        lines += &line(json!({"role": "write", "object": write.object, "offset": write.offset}), &write.value);
    }
    for stop in &summary.stops {
        let mut record = json!({"role": stop.outcome, "location": stop.location});
        if let Some(kind) = stop.fault {
            record["kind"] = json!(kind);
        }
        lines += &line(record, &stop.condition);
        lines.extend(
            stop.status.iter().map(|status| line(json!({"role": "status", "location": stop.location}), status)),
        );
    }
    lines + &line(json!({"role": "domain"}), &summary.domain)
}

fn stop_taken<'a>(summary: &'a Summary, row: &Row) -> Option<&'a Stop> {
    summary.stops.iter().find(|stop| row.value(&stop.condition) == 1)
}

fn number(expression: &Expression, bits: u64) -> String {
    match Term::constant(bits, expression.width()).float_value().filter(|_| expression.is_float) {
        Some(value) if expression.width() == 32 => format!("{:?}", value as f32),
        Some(value) => format!("{value:?}"),
        None if expression.width() < 32 => bits.to_string(),
        None => signed(bits, expression.width()).to_string(),
    }
}

pub fn table_text(summary: &Summary, table: &TruthTable) -> String {
    let mut heading: Vec<String> = Vec::new();
    for column in &table.columns {
        heading
            .push(column.mask.map_or_else(|| column.input.to_string(), |mask| format!("{} & {mask:#x}", column.input)));
    }
    heading.extend(["|".into(), "result".into()]);
    heading.extend(summary.writes.iter().map(|write| printable(&place(write)).into_owned()));
    let mut lines = vec![heading];
    for row in table.rows(summary) {
        let shown = |expression: &Expression| number(expression, row.value(expression));
        let inputs = table.columns.iter().zip(&row.inputs).map(|(column, &bits)| number(&column.input, bits));
        let mut cells: Vec<String> = inputs.chain(["|".into()]).collect();
        match stop_taken(summary, &row) {
            Some(stop) => cells.push(
                word(stop) + &stop.status.iter().map(|status| format!("({})", shown(status))).collect::<String>(),
            ),
            None => {
                cells.push(summary.result.as_ref().map_or_else(|| "-".into(), shown));
                cells.extend(summary.writes.iter().map(|write| shown(&write.value)));
            }
        }
        lines.push(cells);
    }
    let width = |column: usize| lines.iter().filter_map(|cells| cells.get(column)).map(String::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
    let line = |cells: &Vec<String>| {
        cells.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}")).collect::<Vec<_>>().join("  ") + "\n"
    };
    lines.iter().map(line).collect()
}

/// A row has the fields of a path record, so that it can be compared with one.
pub fn table_json(summary: &Summary, table: &TruthTable) -> String {
    let terms = summary.domain.scope.terms();
    let line = |row: Row| {
        let bits = |expression: &Expression| json!(Bits::Integer(row.value(expression), expression.width()));
        let inputs = table.columns.iter().zip(&row.inputs).map(|(column, &bits)| {
            (terms.variable_name(column.input.term), json!(Bits::Integer(bits, column.input.width())))
        });
        let stop = stop_taken(summary, &row);
        let mut record = json!({"outcome": stop.map_or(Outcome::Return, |stop| stop.outcome)});
        if let Some(result) = stop.map_or(&summary.result, |stop| &stop.status) {
            record["result"] = bits(result);
        }
        if let Some(kind) = stop.and_then(|stop| stop.fault) {
            record["fault"] = json!(kind);
        }
        record["inputs"] = inputs.collect();
        if stop.is_none() && !summary.writes.is_empty() {
            record["writes"] = summary.writes.iter().map(|write| (place(write), bits(&write.value))).collect();
        }
        json_line("row", &record)
    };
    table.rows(summary).map(line).collect()
}
