//! A recording that is read has a method with a name, and reads back the same.

use lanner_driver::Recording;

pub fn check(bytes: &[u8]) -> bool {
    let Ok(recording) = Recording::from_bytes(bytes) else { return false };
    let transcript = &recording.transcript;
    assert!(!transcript.symbols.method_name(transcript.request.method).is_empty());
    let again = Recording::from_bytes(&serde_json::to_vec(&recording).unwrap()).unwrap();
    assert_eq!(again.transcript, *transcript);
    true
}
