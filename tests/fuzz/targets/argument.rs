#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| qsym::fuzzing::arguments(input));
