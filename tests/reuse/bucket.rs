//! Replicas that share a bucket in SeaweedFS.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use crate::common::*;
use crate::server::{Server, http};
use crate::shop::*;

const PORTS: [&str; 8] = [
    "filer.port",
    "s3.port",
    "master.port",
    "volume.port",
    "filer.port.grpc",
    "s3.port.grpc",
    "master.port.grpc",
    "volume.port.grpc",
];

#[test]
fn a_second_replica_hits_on_the_first_one_s_entries_and_outlives_the_bucket() {
    let folder = scratch();
    // Below the range from which the kernel picks, where other tests could take them meanwhile.
    let mut free = (20_000..30_000).filter(|&it| TcpListener::bind(("127.0.0.1", it)).is_ok());
    let ports: [u16; 8] = PORTS.map(|_| free.next().unwrap());
    let mut weed = command(run(&mut command(repository().join("scripts/find-weed"))).assert_success().stdout.trim());
    weed.args(
        "server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=. -s3 -s3.port.iceberg=0 -master.telemetry=false".split(' '),
    );
    weed.args([
        "-master.volumeSizeLimitMB=16",
        "-master.peers=none",
        "-volume.max=50",
        "-volume.minFreeSpace=0",
        "-filer.localSocket=f",
        "-s3.localSocket=s",
    ]);
    weed.args(PORTS.iter().zip(ports).map(|(name, port)| format!("-{name}={port}")));
    // It accepts the key that every command of the tests has in its variables.
    let weed = Running::start(weed.env("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1").current_dir(folder.path()));
    let [filer, s3] = [0, 1].map(|it| format!("127.0.0.1:{}", ports[it]));
    wait_until("the bucket is made", || http(&filer, "POST /buckets/shared/", "", &[]).starts_with("HTTP/1.1 2"));
    wait_until("S3 answers", || TcpStream::connect(&s3).is_ok());

    let use_bucket = |it: &mut Command, secret: &str| {
        let key = folder.path().join(secret);
        fs::write(&key, format!("the {secret} secret of this test")).unwrap();
        it.args(["--cache=s3://shared/fleet", "--cache-key"]).arg(key);
        use_s3_at(it, &s3);
    };
    let replica = |secret| {
        Server::start(|it| {
            use_bucket(it, secret);
            it
        })
    };
    let first = replica("right");
    assert_fates(&first.serve(&first.client("hot")), "no_entry", &[]);
    // For its first 15 seconds, SeaweedFS holds every write.
    wait_until("the entries are in the bucket", || {
        std::thread::sleep(Duration::from_millis(500));
        let mut verify = lanner();
        use_bucket(verify.args(["cache", "verify"]), "right");
        run(&mut verify).stdout.starts_with("8 good")
    });
    first.process.stop_with(libc::SIGTERM).assert_success();
    let second = replica("right");
    assert_fates(&second.serve(&second.client("hot")), "hit", &[]);
    let stranger = replica("wrong");
    assert_eq!(fates(&stranger.serve(&stranger.client("unrelated")), "unrelated"), ["damaged"]);

    signal(weed.pid(), libc::SIGSTOP);
    assert_fates(&second.serve(&second.client("hot").jvm(["-Drate=4"])), "hit", &[("folds", "constant")]);
    // It reads the bucket again only when its list of entries has aged.
    wait_until("it misses the bucket", || {
        assert_fates(&second.serve(&second.client("hot")), "hit", &[]);
        second.process.read("stderr").contains("cannot use the bucket")
    });
    weed.stop_with(libc::SIGKILL);
    assert_fates(&second.serve(&second.client("hot").jvm(["-Drate=4"])), "hit", &[]);
}
