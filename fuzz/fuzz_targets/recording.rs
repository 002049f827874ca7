#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| enginescope::fuzzing::recording(bytes));
