#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| dollhouse::fuzzing::short_texts(bytes));
