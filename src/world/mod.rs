//! The process around the entry: its start and its exit, its heap, its strings and its streams.

mod component;
mod exit;
mod heap;
mod leaks;
mod output;
mod seeds;
mod start;
mod streams;
mod strings;

pub use component::{Departure, Draw, Handle, World};
pub use exit::{check_departure, continue_departure, depart, exit_with, is_in_main, run_exit_handler};
pub use heap::{freeable, heap_has_room};
pub use leaks::{check_leaks, held_in};
pub use output::{Printed, Stream};
pub use seeds::settle_seeds;
pub use start::{begin, enter_with, initialize};
pub use streams::{flush_console, has_reader, print, standard_input};
pub use strings::{
    Text, check_room, concrete_string, counted_text, read_long_string, read_string, read_while, stops_at_limit,
    text_byte,
};
