//! qsym as a library: `cargo run --example library`.

use std::ops::ControlFlow;

use qsym::{Error, Options, Program};

fn main() -> Result<(), Error> {
    let options = Options::default();

    let share = Program::parse("share.qbe", include_str!("share.qbe"))?;
    let report = share.explore("share", &options, |path| {
        println!("{:?} through {:?}", path.outcome, path.blocks);
        ControlFlow::Continue(())
    })?;
    for fault in &report.faults {
        println!("{} at {} when count is {:?}", fault.kind, fault.location, fault.inputs.value("share:count"));
    }

    let summary = Program::parse("mux.qbe", include_str!("mux.qbe"))?.summarize("mux", &options)?;
    if let (Some(result), Some(b)) = (&summary.result, summary.input("b")) {
        println!("mux is {result}; with a = b it is {}", result.substitute("a", b));
    }

    let plain = Program::parse("plain.qbe", include_str!("plain.qbe"))?;
    let optimised = Program::parse("optimised.qbe", include_str!("optimised.qbe"))?;
    for function in plain.functions() {
        println!("{function}: {}", plain.compare(function, &optimised, function, &options)?.verdict);
    }
    Ok(())
}
