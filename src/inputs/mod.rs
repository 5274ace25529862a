//! The inputs of a path: what each is, how it is made, and its value in a witness.

mod any_size;
mod arguments;
mod callback;
mod callee;
mod component;
mod conventions;
mod ends;
mod evidence;
mod fresh;
mod growth;
mod havoc;
mod input;
mod lazy;
mod objects;
mod open;
mod outside;
mod placement;
mod pointers;
mod promise;
mod rules;
mod scope;
mod slices;
mod solution;
mod supply;
mod surroundings;
mod types;
mod utf8;
mod values;
mod walk;

pub use any_size::{any_number, begin_epoch, keep_object, new_array, new_number, new_object, new_pointer, spread};
pub use arguments::{declared_object, entry_arguments, keep_to_declared};
pub use callback::{any_result, call_any, callback_at, callback_of, hand_over};
pub use callee::find_callee;
pub use component::{Called, Inputs, Stage, UnknownCall, greatest_reach, pointee_of};
pub use component::{length_cut, park_beyond, presume_short, scope_of};
pub use conventions::{
    argument_strings, fuzzer_arguments, fuzzer_setup, fuzzer_size, initialize_fuzzer, main_arguments, process_arguments,
};
pub use conventions::{environment, fixed_string};
pub use ends::lift_end;
pub use evidence::{bare_guess, fact_about, holds_bytes};
pub use fresh::SIZE;
pub use fresh::{fresh, fresh_bytes, garbage, make_symbolic, next_name, register, scalar_term, single_scalar};
pub use growth::grow_input;
pub use havoc::{havoc, pin};
pub use input::Notation;
pub use input::{End, FIRST_CHOICE, FIRST_EARLIER_CHOICE, Input, InputId, InputKind, Pointee, Promise, numbered};
pub use lazy::{resolve_input, resolve_unknown};
pub use objects::{content_after, fresh_value, initial_object, object_at, reset_inputs};
pub use objects::{is_fuzzer_data, is_undeclared};
pub use open::{OpenPointer, open_pointers};
pub use outside::{note_closed_world, outside_number, outside_string};
pub use placement::{misalignment, pointed_object, shift_of};
pub use pointers::{
    is_typed_pointer, keep_apart, keep_from_null, may_be_pointer, null_condition, object_of_input, tests_for_null,
    unused_input,
};
pub use promise::{
    element_layout, element_size, is_writable_text, longest_walk, note_made_up, promise_for, promised_field, trust,
    use_input,
};
pub use rules::{
    Binding, CommandLine, InputRules, Shape, Surroundings, harness_of, has_any_size, is_fuzzer_entry, rules_of,
    surroundings_of,
};
pub use rules::{GivenEntry, Habits, WorldRules, is_library_starting, is_open_world};
pub use scope::MOST_REPEATS;
pub use scope::{LENGTHS, MOST_SHORTER_BY, Scope, Sizes};
pub use slices::{bound_slice, short_slices};
pub use solution::{extent_of, small_input_preferences, small_sizes, witness_of};
pub use supply::{Supplied, each_of, reveal, reveal_far, supply, supply_number, supply_size};
pub use surroundings::{call_outside, make_variables_unknown};
pub use types::is_from_outside;
pub use types::{element_type, end_of, is_from_untyped_input, presume_terminated};
pub use utf8::{assume_valid_text, is_utf8};
pub use values::describe_values;
