//! An S3 store on loopback whose listings can be slow or silent, and which lacks the bulk delete.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use percent_encoding::percent_decode_str;

const FILES_PER_PAGE: usize = 2;

#[derive(Default)]
pub struct State {
    pub files: BTreeMap<String, Vec<u8>>,
    pub page_delay: Duration,
}

pub struct MockS3 {
    pub address: String,
    state: Arc<Mutex<State>>,
}

struct Request {
    method: String,
    key: String,
    query: BTreeMap<String, String>,
    body: Vec<u8>,
}

impl MockS3 {
    pub fn start() -> MockS3 {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let store = MockS3 { address: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = store.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                // A client that has given up closes its connection, which is no error of the test's.
                thread::spawn(move || drop(answer(stream, &state)));
            }
        });
        store
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let request = read_request(&stream)?;
    let mut headers = String::from("connection: close\r\netag: \"1\"\r\n");
    let (status, body) = match request.method.as_str() {
        "GET" if request.key.is_empty() => {
            let delay = state.lock().unwrap().page_delay;
            thread::sleep(delay);
            ("200 OK", page(&state.lock().unwrap(), &request.query).into_bytes())
        }
        "GET" => match state.lock().unwrap().files.get(&request.key) {
            Some(file) => {
                headers += &format!("content-range: bytes 0-{}/{}\r\n", file.len() - 1, file.len());
                ("206 Partial Content", file.clone())
            }
            None => ("404 Not Found", Vec::new()),
        },
        "PUT" => {
            state.lock().unwrap().files.insert(request.key, request.body);
            ("200 OK", Vec::new())
        }
        "DELETE" => {
            state.lock().unwrap().files.remove(&request.key);
            ("204 No Content", Vec::new())
        }
        _ => ("501 Not Implemented", Vec::new()),
    };
    write!(stream, "HTTP/1.1 {status}\r\n{headers}content-length: {}\r\n\r\n", body.len())?;
    stream.write_all(&body)
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut input = BufReader::new(stream);
    let mut lines = (&mut input).lines();
    let first_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut length = 0;
    for line in lines {
        let line = line?;
        if line.is_empty() {
            break;
        }
        if let Some(value) = line.strip_prefix("content-length: ") {
            length = value.parse().unwrap();
        }
    }
    let mut body = vec![0; length];
    input.read_exact(&mut body)?;

    let words: Vec<_> = first_line.split(' ').collect();
    let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
    let key = path[1..].split_once('/').map_or("", |(_bucket, key)| key);
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let query = pairs.map(|(name, value)| (decode(name), decode(value))).collect();
    Ok(Request { method: words[0].into(), key: decode(key), query, body })
}

/// The token of a page is the last key of the page before.
fn page(state: &State, query: &BTreeMap<String, String>) -> String {
    let after = query.get("continuation-token").map_or("", String::as_str);
    let mut rest = state.files.iter().filter(|(key, _)| key.starts_with(&query["prefix"]) && key.as_str() > after);
    let mut xml = String::new();
    let mut last_key = "";
    for (key, file) in rest.by_ref().take(FILES_PER_PAGE) {
        let modified = "<LastModified>2020-01-01T00:00:00Z</LastModified>";
        xml += &format!("<Contents><Key>{key}</Key><Size>{}</Size>{modified}</Contents>", file.len());
        last_key = key;
    }
    if rest.next().is_some() {
        xml += &format!("<NextContinuationToken>{last_key}</NextContinuationToken>");
    }
    format!("<ListBucketResult>{xml}</ListBucketResult>")
}
