//! One entry, and the engines that work on it.

mod commit;
mod deepen;
mod enumerate;
mod parked;
mod plan;
mod stages;
mod state;

pub use plan::Ticket;
pub use state::Row;
