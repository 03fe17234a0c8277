//! `lanner explain PID`: the recent samples of a running JVM, and recordings of its hottest methods that are made on
//! request.
//!
//! The request and the answers are lines of JSON on the status socket. Only the tier's thread may talk to the agent,
//! so the socket's thread leaves a job for it, and passes on what it records.

mod hot_methods;
mod recorder;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lanner_above_c2::Activity;
use lanner_driver::{Pattern, Recording};
use lanner_sampler::Profile;
use serde::{Deserialize, Serialize};

pub use self::hot_methods::HotMethod;
use self::recorder::Job;
pub(crate) use self::recorder::{Mailbox, serve_request};
use crate::session::Session;
use crate::{Stats, Tier, allocator, status};

/// The tier looks for a job between two trials, and then one method may take long.
const TIER_PATIENCE: Duration = Duration::from_secs(120);
/// The other side only reads and writes, so it has no reason to be slow.
const SOCKET_PATIENCE: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: u64 = 1 << 20;

/// This is held while a request is answered, which bounds the memory that requests take.
static ANSWERING: Mutex<()> = Mutex::new(());

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// If there are any, a method must match one.
    pub only: Vec<Pattern>,
    pub max_methods: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Overview {
    pub application: String,
    pub stats: Stats,
    pub profile: Profile,
    /// How long ago the last samples were collected.
    pub profile_age: Duration,
    /// The hottest comes first.
    pub methods: Vec<HotMethod>,
}

/// A recording of a method, or why there is none.
pub type Recorded = Result<Recording, String>;

/// Either a refusal comes, or an overview and then one answer for each of its methods.
#[derive(Serialize, Deserialize)]
enum Answer {
    Refusal(String),
    Overview(Box<Overview>),
    Method(Box<Recorded>),
}

fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

/// Returns the overview, and a result for each of its methods.
pub fn ask(jvm_pid: u32, request: &Request) -> Result<(Overview, Vec<Recorded>)> {
    match status::connect(jvm_pid)? {
        Ok(stream) => ask_over(stream, jvm_pid, request),
        Err(activity) => bail!("there is nothing to explain in process {jvm_pid}. {}", sentence(activity)),
    }
}

fn ask_over(mut stream: UnixStream, jvm_pid: u32, request: &Request) -> Result<(Overview, Vec<Recorded>)> {
    let no_answer = || format!("process {jvm_pid} does not answer; only its user and root may ask");
    stream.set_read_timeout(Some(TIER_PATIENCE + SOCKET_PATIENCE))?;
    stream.write_all(&[status::EXPLAIN]).and_then(|()| send(&stream, request)).with_context(no_answer)?;

    let another_version = || format!("process {jvm_pid} runs another version of Lanner");
    // The other side hangs up once it can take another request. Returning sooner could get the next one refused.
    let lines: Vec<String> = BufReader::new(stream).lines().map_while(Result::ok).collect();
    let mut lines = lines.into_iter();
    let parse = |line: String| match serde_json::from_str(&line).ok().with_context(another_version)? {
        Answer::Refusal(why) => bail!("cannot explain process {jvm_pid}: {why}"),
        answer => Ok(answer),
    };
    let Answer::Overview(overview) = parse(lines.next().with_context(no_answer)?)? else { bail!(another_version()) };
    let mut recordings = Vec::new();
    for _ in &overview.methods {
        let line =
            lines.next().with_context(|| format!("process {jvm_pid} or its compiler ended while it answered"))?;
        let Answer::Method(recorded) = parse(line)? else { bail!(another_version()) };
        if let Ok(recording) = &*recorded {
            recording.check().with_context(another_version)?;
        }
        recordings.push(*recorded);
    }
    Ok((*overview, recordings))
}

fn sentence(activity: Activity) -> String {
    Stats { activity, ..Stats::default() }.activity_sentence()
}

/// This may take minutes, so it needs a thread of its own.
pub(crate) fn answer(session: &Session, stream: &UnixStream) -> io::Result<()> {
    stream.set_write_timeout(Some(SOCKET_PATIENCE))?;
    let mut line = String::new();
    BufReader::new(stream.take(MAX_REQUEST_BYTES)).read_line(&mut line)?;
    let refuse = |why: &str| send(stream, &Answer::Refusal(why.into()));
    let Ok(request) = serde_json::from_str(&line) else { return refuse("it runs another version of Lanner") };
    if session.options.tier == Tier::ReplaceC2 {
        return refuse("in place of C2, Lanner takes no samples; run it with --record DIR, and explain that folder");
    }
    let Ok(_answering) = ANSWERING.try_lock() else { return refuse("it is answering another `lanner explain`") };
    let result = send_overview_and_recordings(session, stream, &request);
    allocator::release_free_pages();
    result
}

fn send_overview_and_recordings(session: &Session, stream: &UnixStream, request: &Request) -> io::Result<()> {
    let refuse = |why: String| send(stream, &Answer::Refusal(why));
    let stats = session.stats();
    let (profile, profile_age) = session.recent_samples.read();
    let mut methods = hot_methods::find(&profile, &stats);
    if methods.is_empty() {
        return refuse(format!("no compiled Java code has been sampled. {}", stats.activity_sentence()));
    }
    methods.retain(|method| request.only.is_empty() || request.only.iter().any(|only| only.matches(&method.name)));
    if methods.is_empty() {
        return refuse("no hot method matches --only".into());
    }
    methods.truncate(request.max_methods);

    let (results, recordings) = mpsc::channel();
    let job = Job { methods: methods.clone(), results };
    let application = session.application.clone();
    send(stream, &Answer::Overview(Box::new(Overview { application, stats, profile, profile_age, methods })))?;
    let count = job.methods.len();
    session.explain_mailbox.post(job);
    for _ in 0..count {
        let Ok(recorded) = recordings.recv_timeout(TIER_PATIENCE) else {
            return refuse(format!("Lanner did not get to it in time. {}", session.stats().activity_sentence()));
        };
        send(stream, &Answer::Method(Box::new(recorded)))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::thread;

    use super::*;

    #[test]
    fn a_request_lasts_until_the_other_side_can_take_the_next() {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let is_answering = AtomicBool::new(true);
        thread::scope(|scope| {
            scope.spawn(|| {
                BufReader::new(&theirs).read_until(b'\n', &mut Vec::new()).unwrap();
                send(&theirs, &Answer::Refusal("nothing is hot".into())).unwrap();
                thread::sleep(Duration::from_millis(200));
                is_answering.store(false, Ordering::SeqCst);
                drop(theirs);
            });
            let error = ask_over(ours, 7, &Request { only: Vec::new(), max_methods: 1 }).err().unwrap();
            assert_eq!(error.to_string(), "cannot explain process 7: nothing is hot");
            assert!(!is_answering.load(Ordering::SeqCst));
        });
    }
}
