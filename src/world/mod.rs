//! The process around the entry: its start and its exit, its heap, its strings, its streams, and what happens to it.

mod approximations;
mod component;
mod errno;
mod events;
mod exit;
mod heap;
mod leaks;
mod output;

mod start;
mod streams;
mod strings;
pub mod transcript;

pub use approximations::settle_approximations;
pub use component::{Approximated, Approximation, Luck};
pub use component::{Departure, Draw, Handle, World};
pub use errno::{errno, errno_place, errno_text};
pub use events::{
    choose, event_limit, fails, fate_of_call, happens, has_failed_call, idle, place, wait_for_ever, worsen_luck,
};
pub use exit::{check_departure, continue_departure, depart, exit_with, is_in_main, run_exit_handler};
pub use heap::{freeable, heap_has_room};
pub use leaks::{check_leaks, check_leaks_of_call, has_something_to_lose, held_in, hold_of};
pub use output::{Printed, Stream};
pub use start::{begin, enter_with, initialize};
pub use streams::{buffer_console, flush_console, has_reader, print, standard_input};
pub use strings::{
    Text, check_room, concrete_character, concrete_string, counted_text, is_only_said_to_overflow, plain_bytes,
    read_long_string, read_string, read_while, require_fixed, room_at, stops_at_limit, text_at, text_byte,
};
