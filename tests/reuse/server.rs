//! `lanner serve` on loopback, and what its clients do when it fails.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use crate::common::*;
use crate::shop::*;

pub struct Server {
    pub process: Running,
    pub address: String,
    pub cache: Private,
}

impl Server {
    pub fn start(prepare: impl FnOnce(&mut Command) -> &mut Command) -> Server {
        Server::start_at("127.0.0.1:0", Private::cold(), prepare)
    }

    fn start_at(address: &str, cache: Private, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Server {
        let mut process =
            Running::start(prepare(lanner().args(["serve", "--listen", address]).env("LANNER_CACHE", cache.path())));
        let said = process.wait_for_error("\n");
        let address = said.lines().next().unwrap().strip_prefix("lanner: listening on ").expect(&said).into();
        Server { process, address, cache }
    }

    pub fn client(&self, steps: &str) -> Program {
        shop(steps).options(["--server", &self.address])
    }

    pub fn metric(&self, name: &str) -> f64 {
        let text = http(&self.address, "GET /metrics", "", &[]);
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()).unwrap_or(0.0)
    }

    /// Runs a client that must get all its code from the server.
    #[track_caller]
    pub fn serve(&self, program: &Program) -> Stats {
        let (output, stats) = program.on_lanner();
        output.assert_success().assert_prints(&interpreted(program)).assert_says("connected to the compile server");
        assert!(stats.compiled > 0 && stats.with(Outcome::Compiled).all(|it| it.source != "local"), "{stats:?}");
        stats
    }
}

/// Returns the whole response, or nothing if the connection fails.
pub fn http(address: &str, line: &str, headers: &str, body: &[u8]) -> String {
    let head = format!(
        "{line} HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n",
        body.len()
    );
    let mut response = Vec::new();
    if let Ok(mut stream) = TcpStream::connect(address) {
        drop(stream.write_all(&[head.as_bytes(), body].concat()));
        drop(stream.read_to_end(&mut response));
    }
    String::from_utf8_lossy(&response).into()
}

fn sources(stats: &Stats, method: &str) -> Vec<String> {
    stats
        .of(&format!("Shop.{method}"))
        .filter(|it| it.outcome == Outcome::Compiled)
        .map(|it| it.source.clone())
        .collect()
}

#[test]
fn eight_jvms_cost_one_compilation_of_each_method_and_load_no_llvm() {
    let (server, folder) = (Server::start(|it| it), scratch());
    let program = server.client("unrelated ready hot end");
    let mut jvms = [(); 8].map(|()| Running::start(&mut program.lanner_command(&folder.path().join("%p.json"))));
    jvms.iter_mut().for_each(|jvm| drop(jvm.wait_for("waiting ready")));
    assert_eq!(server.metric("lanner_clients"), 8.0);
    jvms.iter_mut().for_each(|jvm| jvm.write("\n"));
    let (expected, mut round_trips) = (interpreted(&program), Vec::new());
    for mut jvm in jvms {
        jvm.wait_for("waiting end");
        let stats = folder.path().join(format!("{}.json", jvm.pid()));
        wait_until("all is compiled", || Stats::read(&stats).compiled == METHODS.len());
        let compiler = compilers_of(jvm.pid())[0];
        let status = fs::read_to_string(format!("/proc/{compiler}/status")).unwrap();
        let peak =
            status.lines().find_map(|it| it.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u32>().ok());
        assert!(peak.unwrap() < 50 << 10 && children(compiler).is_empty(), "{status}");
        jvm.finish().assert_success().assert_prints(&expected).assert_says("connected to");
        let stats = Stats::read(&stats);
        assert_eq!(stats.compiled, METHODS.len());
        round_trips.extend(stats.with(Outcome::Compiled).map(|it| it.round_trips));
    }
    assert!(round_trips.iter().all(|it| (1..=5).contains(it)), "{round_trips:?}");
    let count = METHODS.len() as f64;
    assert_eq!(server.metric("lanner_compilations_total{outcome=\"compiled\"}"), count);
    assert_eq!(server.metric("lanner_cache_misses_total{reason=\"no_entry\"}"), count);
    assert_eq!(server.metric("lanner_cache_hit_ratio"), 7.0 / 8.0);
    assert_eq!(["queue_wait", "compile"].map(|it| server.metric(&format!("lanner_{it}_seconds_count"))), [count; 2]);

    assert!(http(&server.address, "GET /healthz", "", &[]).starts_with("HTTP/1.1 200"));
    assert_fates(&server.serve(&server.client("hot").jvm(["-Drate=4"])), "hit", &[("folds", "constant")]);
    assert!(server.process.stop_with(libc::SIGTERM).assert_success().stderr.contains("draining"));
}

#[test]
fn a_client_outlives_a_killed_worker_a_frozen_server_and_a_killed_one() {
    let (server, folder) = (Server::start(|it| it.arg("--threads=1")), scratch());
    let (program, stats) =
        (server.client("unrelated worker hot freeze surprise kill once"), folder.path().join("stats.json"));
    let mut jvm = Running::start(&mut program.lanner_command(&stats));
    jvm.wait_for("waiting worker");
    // A worker that stands still is killed in the middle of its job.
    let worker = children(server.process.pid())[0];
    signal(worker, libc::SIGSTOP);
    jvm.write("\n");
    wait_until("a job is under way", || has_input(worker));
    signal(worker, libc::SIGKILL);

    jvm.wait_for("waiting freeze");
    signal(server.process.pid(), libc::SIGSTOP);
    jvm.write("\n");
    jvm.wait_for("waiting kill");
    jvm.wait_for_error("lost the compile server");
    wait_until("it has compiled locally", || Stats::read(&stats).compiled > METHODS.len());

    let Server { process, address, cache } = server;
    process.stop_with(libc::SIGKILL);
    let _again = Server::start_at(&address, cache, |it| it);
    wait_until("it has reconnected", || jvm.read("stderr").matches("connected to").count() == 2);
    jvm.finish().assert_success().assert_prints(&interpreted(&program));
    let stats = Stats::read(&stats);
    assert_eq!([sources(&stats, "inlines"), sources(&stats, "guesses")], [vec!["server"], vec!["server", "local"]]);
}

#[test]
fn a_draining_server_finishes_what_it_has_begun() {
    let (mut server, folder) = (Server::start(|it| it.arg("--threads=1")), scratch());
    let (program, stats) = (server.client("unrelated stop hot"), folder.path().join("stats.json"));
    let mut jvm = Running::start(&mut program.lanner_command(&stats));
    jvm.wait_for("waiting stop");
    let worker = children(server.process.pid())[0];
    signal(worker, libc::SIGSTOP);
    jvm.write("\n");
    wait_until("a job is under way", || has_input(worker));
    signal(server.process.pid(), libc::SIGTERM);
    server.process.wait_for_error("draining");
    signal(worker, libc::SIGCONT);
    server.process.finish().assert_success();
    jvm.finish().assert_success().assert_prints(&interpreted(&program));
    let stats = Stats::read(&stats);
    assert_eq!(stats.with(Outcome::Compiled).filter(|it| it.source == "server").count(), 2, "{stats:?}");
    assert_eq!(stats.compiled, METHODS.len());
}

fn has_input(process: u32) -> bool {
    let pipe = fs::File::open(format!("/proc/{process}/fd/0")).unwrap();
    let mut wanted = libc::pollfd { fd: std::os::fd::AsRawFd::as_raw_fd(&pipe), events: libc::POLLIN, revents: 0 };
    // SAFETY: `wanted` is one valid entry.
    unsafe { libc::poll(&mut wanted, 1, 0) == 1 }
}

/// Code for one collector has that one's barriers, so it must never reach a JVM with another.
#[test]
fn each_concurrent_collector_gets_its_own_code_and_shares_it() {
    let server = Server::start(|command| command);
    server.serve(&server.client("hot"));
    for collector in Concurrent::ALL {
        let client = server.client("hot").jvm(["-XX:-UseSerialGC"]).jvm(collector.busy());
        assert_eq!(sources(&server.serve(&client), "reads"), ["server"], "{collector:?}");
        assert_eq!(sources(&server.serve(&client), "reads"), ["cache"], "{collector:?}");
    }
}
