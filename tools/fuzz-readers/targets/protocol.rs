#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    lanner_fuzz_readers::protocol::check(bytes);
});
