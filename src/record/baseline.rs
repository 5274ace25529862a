//! Tells a fault that an earlier report holds from a new one, though lines have moved.

use super::Fault;

#[derive(Debug, Default)]
pub struct Baseline(pub(super) Vec<Fault>);

impl Baseline {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An older report has no fingerprints, so for it the kind and the function must do.
    pub fn holds(&self, fault: &Fault) -> bool {
        self.0.iter().any(|known| match &known.fingerprint {
            Some(_) => known.fingerprint == fault.fingerprint,
            None => (known.kind, &known.location.function) == (fault.kind, &fault.location.function),
        })
    }
}
