#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = lanner_classfile::read_class(bytes).map_err(|error| error.to_string());
});
