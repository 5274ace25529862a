//! The functions that a program may call without defining them, as glibc has them.
//! None reaches the host's files, network or processes.
//!
//! What should give one term for many inputs is a model in Rust. The rest is C in `prelude/`.

mod any_length;
mod boundary;
mod call;
mod characters;
mod compare;
mod errno;
mod firmware;
mod format;
mod hare;
mod harness;
mod heap;
mod integers;
mod jump;
mod math;
mod memory;
mod number;
mod outside;
mod portability;
mod prelude;
mod primitives;
mod process;
mod random;
mod run;
mod search;
mod streams;
mod strings;
#[cfg(test)]
mod tests;
mod threads;
mod transcript;
mod unicode;
mod wide;

pub use boundary::adapt_arguments;
pub use streams::FAILED as STREAM_FAILED;

use std::sync::Arc;

use crate::machine::{FunctionModel, Machine, Passed};
use crate::program::Library;
use call::{Arguments, Function, each_value, returns, unmodelled};
use prelude::find_member;

pub const LIBRARY: Library = Library {
    member: find_member,
    has_model: |name| find_model(name).is_some(),
    is_native: is_in_host_library,
    own_name: boundary::own_name,
    is_portable: portability::is_portable,
};

const FINDERS: &[fn(&str) -> Option<Function>] = &[
    heap::find,
    memory::find,
    strings::find,
    compare::find,
    search::find,
    characters::find,
    integers::find,
    number::find,
    errno::find,
    jump::find,
    primitives::find,
    firmware::find,
    threads::find,
    outside::find,
    transcript::find,
    unicode::find,
    random::find,
    format::find,
    streams::find,
    process::find,
    hare::find,
    harness::find,
];

pub fn find_model(name: &str) -> Option<FunctionModel> {
    let plain = FINDERS.iter().find_map(|find| find(name)).map(|function| {
        Arc::new(move |machine: &mut Machine, passed: &[Passed]| function(machine, Arguments(passed))) as FunctionModel
    });
    plain
        .or_else(|| number::find_integer_reader(name))
        .or_else(|| math::find(name))
        .or_else(|| wide::find(name))
        .or_else(|| harness::find_nondet(name))
}

/// The host's C library stands for the target's. This only looks the name up.
fn is_in_host_library(name: &str) -> bool {
    let Ok(name) = std::ffi::CString::new(name) else { return false };
    // SAFETY: both strings are terminated, and `RTLD_NOLOAD` runs no code.
    unsafe {
        let glibc = libc::dlopen(c"libc.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        !libc::dlsym(if glibc.is_null() { libc::RTLD_DEFAULT } else { glibc }, name.as_ptr()).is_null()
    }
}

/// The model of a function for a proof, if it has one of its own.
pub fn find_any_length(name: &str) -> Option<FunctionModel> {
    any_length::generalized(name, find_model(name)?)
}
