//! Replicas that share a bucket in SeaweedFS.

use std::fs;
use std::net::{TcpListener, TcpStream};

use crate::common::*;
use crate::server::{Server, http};
use crate::shop::*;

const CREDENTIALS: [(&str, &str); 2] =
    [("AWS_ACCESS_KEY_ID", "lanner"), ("AWS_SECRET_ACCESS_KEY", "only for this test")];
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
    let weed =
        Running::start(weed.envs(CREDENTIALS).env("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1").current_dir(folder.path()));
    let [filer, s3, master] = [0, 1, 2].map(|it| format!("127.0.0.1:{}", ports[it]));
    wait_until("the bucket is made", || http(&filer, "POST /buckets/shared/", "", &[]).starts_with("HTTP/1.1 2"));
    wait_until("it has a volume", || http(&master, "GET /dir/assign?collection=shared", "", &[]).contains("fid"));
    wait_until("S3 answers", || TcpStream::connect(&s3).is_ok());

    let replica = |secret: &str| {
        let key = folder.path().join(secret);
        fs::write(&key, format!("the {secret} secret of this test")).unwrap();
        Server::start(|it| {
            it.args(["--cache=s3://shared/fleet", "--cache-key"]).arg(key).envs(CREDENTIALS);
            it.env("AWS_ENDPOINT", format!("http://{s3}")).env("AWS_ALLOW_HTTP", "true")
        })
    };
    let first = replica("right");
    assert_fates(&first.serve(&first.client("hot")), "no_entry", &[]);
    first.process.stop_with(libc::SIGTERM).assert_success();
    let second = replica("right");
    assert_fates(&second.serve(&second.client("hot")), "hit", &[]);
    let stranger = replica("wrong");
    assert_eq!(fates(&stranger.serve(&stranger.client("unrelated")), "unrelated"), ["damaged"]);

    signal(weed.pid(), libc::SIGSTOP);
    assert_fates(&second.serve(&second.client("hot").jvm(["-Drate=4"])), "hit", &[("folds", "constant")]);
    assert!(second.process.read("stderr").contains("cannot use the bucket"));
    weed.stop_with(libc::SIGKILL);
    assert_fates(&second.serve(&second.client("hot").jvm(["-Drate=4"])), "hit", &[]);
}
