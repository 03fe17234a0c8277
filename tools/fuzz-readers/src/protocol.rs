//! A message that is read can be written, and reads back the same.

use lanner_protocol::{FromAgent, FromCompiler, receive, send};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The bytes are a message without its length, which would spoil most mutations.
pub fn check(bytes: &[u8]) -> bool {
    let framed = [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    check_as::<FromAgent>(&framed) | check_as::<FromCompiler>(&framed)
}

fn check_as<T: Serialize + DeserializeOwned>(mut stream: &[u8]) -> bool {
    let message = receive::<T>(&mut stream);
    assert!(stream.is_empty(), "the next message would start inside this one");
    let Ok(message) = message else { return false };
    let written = frame(&message);
    assert_eq!(frame(&receive::<T>(&mut &written[..]).unwrap()), written);
    true
}

pub fn frame(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    send(&mut bytes, message).unwrap();
    bytes
}
