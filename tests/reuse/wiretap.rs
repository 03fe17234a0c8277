//! A relay on loopback that keeps what clients send to a test's own server.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const DATA_FRAME: u8 = 0;
/// A gRPC message begins with a flag for compression, and its length.
const GRPC_HEADER_BYTES: usize = 5;

pub struct Wiretap {
    pub address: String,
    connections: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Wiretap {
    pub fn start(server: &str) -> Wiretap {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tap = Wiretap { address: listener.local_addr().unwrap().to_string(), connections: Arc::default() };
        let (server, connections) = (server.to_owned(), tap.connections.clone());
        thread::spawn(move || {
            for client in listener.incoming() {
                let (client, server) = (client.unwrap(), TcpStream::connect(&server).unwrap());
                let (mut replies, mut to_client) = (server.try_clone().unwrap(), client.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut replies, &mut to_client));
                let connections = connections.clone();
                thread::spawn(move || relay(client, server, &connections));
            }
        });
        tap
    }

    /// The message of each call so far, put together again from its frames.
    pub fn requests(&self) -> Vec<Vec<u8>> {
        let mut streams = BTreeMap::<_, Vec<u8>>::new();
        for (connection, bytes) in self.connections.lock().unwrap().iter().enumerate() {
            let mut rest = bytes.strip_prefix(HTTP2_PREFACE).unwrap();
            while let Some((&[high, middle, low, kind, _flags, ref stream @ ..], after)) = rest.split_first_chunk::<9>()
            {
                let length = u32::from_be_bytes([0, high, middle, low]) as usize;
                let Some((payload, next)) = after.split_at_checked(length) else { break };
                if kind == DATA_FRAME {
                    streams.entry((connection, *stream)).or_default().extend(payload);
                }
                rest = next;
            }
        }
        assert!(streams.values().all(|message| message[0] == 0), "a request is compressed");
        streams.into_values().map(|message| message[GRPC_HEADER_BYTES..].to_vec()).collect()
    }
}

fn relay(mut client: TcpStream, mut server: TcpStream, connections: &Mutex<Vec<Vec<u8>>>) {
    let mut all = connections.lock().unwrap();
    let connection = all.len();
    all.push(Vec::new());
    drop(all);
    let mut buffer = [0; 1 << 16];
    while let Ok(count @ 1..) = client.read(&mut buffer) {
        connections.lock().unwrap()[connection].extend(&buffer[..count]);
        if server.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    drop(server.shutdown(Shutdown::Both));
}
