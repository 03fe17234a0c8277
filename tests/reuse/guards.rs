//! What the server refuses, while its other clients go on.

use std::fs;
use std::io::Write;
use std::net::TcpStream;

use crate::common::*;
use crate::mock_s3::MockS3;
use crate::server::{Server, http};
use crate::shop::*;

const CALL: &str = "POST /lanner.Compiler/Call";

#[track_caller]
fn assert_refused(program: Program, why: &str) {
    let (output, stats) = program.on_lanner();
    output.assert_success().assert_prints(&interpreted(&program)).assert_says(why).assert_says("compiling locally");
    assert!(stats.compiled > 0 && stats.with(Outcome::Compiled).all(|it| it.source == "local"), "{stats:?}");
}

#[test]
fn any_address_but_loopback_needs_tls_and_a_token() {
    run(lanner().args(["serve", "--listen=0.0.0.0:0"])).assert_status(2).assert_says("needs --tls-cert");
    let store = MockS3::start();
    run(use_s3_at(lanner().args(["serve", "--cache=s3://b"]), &store.address))
        .assert_status(2)
        .assert_says("needs --cache-key");
    run(lanner().args(["run", "--server=lanner.invalid:1"]).arg(jdk_tool("java")))
        .assert_status(2)
        .assert_says("needs TLS");
}

#[test]
fn tls_serves_only_the_right_token_and_clients_only_the_right_certificate() {
    let folder = scratch();
    let file = |name: &str| folder.path().join(name).display().to_string();
    for name in ["right", "wrong"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
        );
        run(command("openssl").args(request.split_whitespace()).current_dir(folder.path())).assert_success();
        fs::write(file(name), format!("the {name} secret of this test\n")).unwrap();
    }
    let tls = ["--tls-cert", &file("right.crt"), "--tls-key", &file("right.key"), "--token", &file("right")];
    let server = Server::start(|it| it.args(tls));
    let client =
        |ca, token| server.client("unrelated").options(["--server-ca", &file(ca), "--server-token", &file(token)]);
    assert_refused(client("right.crt", "wrong"), "the token is wrong");
    assert_refused(client("wrong.crt", "right"), "certificate");
    server.serve(&client("right.crt", "right"));
    assert!(server.process.read("stderr").contains("the token is wrong"));

    // Files that were saved on Windows read like clean ones, on either side.
    for name in ["right", "right.crt", "right.key"] {
        let text = fs::read_to_string(file(name)).unwrap().replace('\n', "\r\n");
        fs::write(file(&format!("bom-{name}")), format!("\u{feff}{text}")).unwrap();
    }
    server.serve(&client("bom-right.crt", "bom-right"));
    let tls =
        ["--tls-cert", &file("bom-right.crt"), "--tls-key", &file("bom-right.key"), "--token", &file("bom-right")];
    let server = Server::start(|it| it.args(tls));
    let clean = ["--server-ca", &file("right.crt"), "--server-token", &file("right")];
    server.serve(&server.client("unrelated").options(clean));
}

#[test]
fn different_builds_refuse_each_other_with_a_message_on_both_sides() {
    let server = Server::start(|it| it.arg("--build=another"));
    assert_refused(server.client("unrelated"), "the builds differ: the server's is another, and the client's 0.");
    assert!(server.process.read("stderr").contains("the builds differ: the server's is another"));
    let (strict, _) = server.client("hot").options(["--strict"]).on_lanner();
    assert!(strict.assert_status(70).stderr.contains("the compile server is out of reach"), "{strict}");
}

fn frame(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

#[test]
fn garbage_oversized_messages_and_one_client_too_many_are_refused() {
    let (server, folder) = (Server::start(|it| it.arg("--max-clients=2")), scratch());
    let (program, stats) = (server.client("unrelated bystander hot"), folder.path().join("stats.json"));
    let mut jvm = Running::start(&mut program.lanner_command(&stats));
    jvm.wait_for("waiting bystander");

    drop(TcpStream::connect(&server.address).unwrap().write_all(&[0xa5; 5000]));
    assert!(http(&server.address, CALL, "", &[]).contains("grpc-status: 9"));
    let said = server.process.read("stderr");
    let build = said.split("the server's is ").nth(1).unwrap().split(',').next().unwrap();
    let call = |body: &[u8]| {
        wait_until("a seat is free", || server.metric("lanner_clients") == 1.0);
        http(&server.address, CALL, &format!("lanner-build: {build}\r\ncontent-type: application/grpc\r\n"), body)
    };
    assert!(call(&frame(&[0xff; 100])).contains("grpc-status: 3"));
    // A well-formed call, for the namespace a/b, whose job is noise.
    assert!(call(&frame(b"\x03a/b\x02\x01\x01\x04\xff\xff\xff\xff\x00")).contains("its job is malformed"));
    call(&frame(&vec![0; 17 << 20]));
    assert_eq!(
        ["malformed", "size"].map(|it| server.metric(&format!("lanner_refusals_total{{reason=\"{it}\"}}"))),
        [1.0; 2]
    );

    wait_until("a seat is free", || server.metric("lanner_clients") == 1.0);
    let mut second =
        Running::start(&mut server.client("unrelated second").lanner_command(&folder.path().join("second.json")));
    second.wait_for("waiting second");
    assert_refused(server.client("unrelated"), "--max-clients");

    jvm.finish().assert_success().assert_prints(&interpreted(&program)).assert_says("connected to");
    assert!(Stats::read(&stats).with(Outcome::Compiled).all(|it| it.source == "server"));
}
