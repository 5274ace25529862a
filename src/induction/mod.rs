//! Proofs for loops and recursions of any length.
//!
//! [`unfold`] runs the program once, with unknown values for all that each loop changes, and writes down
//! as clauses what must hold. [`candidates`] guesses invariants, and [`houdini`] keeps those that the
//! solver shows to be inductive. A bad guess can only lose a proof, and a fault counts only once a
//! concrete run has had it.

mod any_size;
mod arrays;
mod attempt;
mod candidates;
mod clauses;
mod engine;
mod graph;
mod houdini;
mod names;
mod pair;
mod query;
mod recursion;
mod relations;
mod shape;
mod termination;
mod unfold;
mod unfolding;
mod walk;
mod witness;
mod wording;

pub use engine::{Induction, Proof};

//DBG-BEGIN
pub fn dbg() -> bool {
    std::env::var_os("QD").is_some()
}
pub fn dump(
    image: &crate::machine::Image,
    terms: &crate::term::Terms,
    system: &clauses::System,
    facts: &houdini::Invariants,
    open: &[&clauses::Hazard],
) {
    let show = |t: crate::term::Term| {
        terms
            .to_infix(t, &|n: String| {
                let mut p = n.split('\0');
                let a = p.next().unwrap_or("").to_string();
                a + &p.next().map(|r| format!("@{}", r.split(' ').next().unwrap_or(""))).unwrap_or_default()
            })
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let place =
        |s: crate::memory::Site| format!("{}:{:?}", image.program.function(s.function).ir.name, image.detail(s).source);
    eprintln!("inferred work={}ms open={}", terms.work() / 1000000, open.len());
    let all = std::env::var("QD").is_ok_and(|v| v == "2");
    for h in open.iter().take(if all { 3 } else { 1 }) {
        eprintln!("OPEN {:?} at {} ctx {:?}", h.fault.map(|f| f.0), place(h.state.site(image)), h.premises.context);
        if all {
            for &c in h.premises.constraints.iter().rev().take(6) {
                eprintln!("     {:.300}", show(c));
            }
        }
    }
    if all {
        for (at, (p, f)) in system.predicates.iter().zip(facts).enumerate().filter(|(at, _)| {
            open.is_empty()
                || system.predicates.len() < 12
                || std::env::var_os("QA").is_some()
                || open[0].premises.context.contains(at)
        }) {
            eprintln!(
                "P{at} {} vars {:?}: {:.1500}",
                place(p.site),
                p.variables.iter().map(|&v| show(v)).collect::<Vec<_>>(),
                f.iter().map(|f| show(f.holds)).collect::<Vec<_>>().join("; ")
            );
        }
    }
}
//DBG-END
