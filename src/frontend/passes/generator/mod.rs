//! Small functions that give QBE's passes work. Each is valid, ends, and follows from its seed.
//!
//! The flow of control is drawn first. The blocks are then filled in order, from the values that dominate them.

mod aims;
mod areas;
mod arithmetic;
mod constants;
mod flow;
mod function;
mod memory;
mod writer;

pub use function::generate;

#[cfg(test)]
mod tests {
    use crate::source::Sources;

    #[test]
    fn each_seed_gives_valid_il_and_always_the_same() {
        for seed in 0..3000 {
            let (il, mut sources) = (super::generate(seed), Sources::default());
            assert_eq!(il, super::generate(seed));
            let file = sources.add(format!("seed {seed}"), il.into()).unwrap();
            if let Err(diagnostic) = crate::syntax::parse(&sources, file) {
                panic!("{}", sources.render(&diagnostic, false));
            }
        }
    }
}
