//! No private value reaches a cache or a server, and the public ones still fold.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::Path;

use flate2::read::DeflateDecoder;
use lanner_cache::{Entry, Header};
use lanner_driver::Recording;
use lanner_metadata::{Answer, Constant, Question, Transcript};

use crate::common::*;
use crate::server::Server;
use crate::shop::{Private, checked};
use crate::wiretap::Wiretap;

const FOLDER: &str = "tests/programs/secrets";
/// Those of `Vault` whose code is stored. `dynamic` is the other one.
const STORED: [&str; 9] =
    ["numbers", "string", "arrays", "boxes", "members", "captured", "bound", "prefixed", "identity"];
const PLAIN: [&str; 7] = ["offsets", "handles", "masks", "flags", "literals", "enums", "concatenation"];
/// The magic line and the seal.
const ENVELOPE_BYTES: usize = 12 + 32;
/// The place of `Request::Compile` among the requests.
const COMPILE_REQUEST: u32 = 2;

#[derive(Clone, Copy)]
struct Secrets {
    key: &'static str,
    pin: i32,
}

/// Its first two characters and its length are powers of two.
const FIRST: Secrets = Secrets { key: "@ hU7t~r2!Zq7#xK", pin: 739_154 };
const SECOND: Secrets = Secrets { key: "correct horse battery", pin: 4821 };

fn program(class: &str, methods: &[&str]) -> Program {
    let only = methods.iter().map(|method| format!("--only={class}.{method}"));
    let jvm = ["-Xbatch", "-XX:+UseSerialGC", "-Xmx128m", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"];
    Program::new(FOLDER, class).options(only).jvm(jvm).jvm([format!("-XX:CompileCommand=exclude,{class}::main")])
}

fn vault() -> Program {
    // Without this, a method that calls a handle is deoptimized once, at a time that varies.
    let one_compilation = "-Djava.lang.invoke.MethodHandle.CUSTOMIZE_THRESHOLD=-1";
    program("Vault", &STORED).options(["--only=Vault.dynamic"]).jvm([one_compilation])
}

/// Checks the result, and that Lanner compiled every method.
#[track_caller]
fn run_with(program: &Program, Secrets { key, pin }: Secrets) -> Stats {
    let (folder, variables) = (scratch(), [("APP_KEY", key.to_owned()), ("APP_PIN", pin.to_string())]);
    let expected = run(command(jdk_tool("java")).arg("-Xint").args(program.java_arguments()).envs(variables.clone()));
    let path = folder.path().join("stats.json");
    run(program.lanner_command(&path).envs(variables))
        .assert_success()
        .assert_prints(&expected.assert_success().stdout);
    let stats = Stats::read(&path);
    for method in STORED.iter().chain(&["dynamic"]) {
        assert_compiled(&stats, &format!("Vault.{method}"));
    }
    stats
}

#[track_caller]
fn assert_sources(stats: &Stats, source: &str) {
    for (method, expected) in STORED.map(|method| (method, source)).into_iter().chain([("dynamic", "local")]) {
        let compilations: Vec<_> = stats.of(&format!("Vault.{method}")).collect();
        assert!(matches!(*compilations, [only] if only.source == expected), "expected {expected}: {compilations:#?}");
    }
}

/// Each entry, without its envelope.
fn entries(cache: &Private) -> Vec<Vec<u8>> {
    let files = files_below(&cache.path()).into_iter().map(|file| fs::read(cache.path().join(file)).unwrap());
    files.map(|bytes| bytes[ENVELOPE_BYTES..].to_vec()).collect()
}

fn inflated(entry: &[u8]) -> Vec<u8> {
    let deflated = Header::decode(entry).unwrap().1;
    let mut bytes = entry[..entry.len() - deflated.len()].to_vec();
    DeflateDecoder::new(deflated).read_to_end(&mut bytes).unwrap();
    bytes
}

/// The forms in which a secret could be written down. Each is long enough not to turn up by chance.
fn traces(Secrets { key, pin }: Secrets) -> Vec<(String, Vec<u8>)> {
    let long = i64::from_le_bytes(*key.as_bytes().first_chunk().unwrap());
    let hash = key.bytes().fold(0i32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let mut traces: Vec<(String, Vec<u8>)> = Vec::new();
    traces.extend(key.as_bytes().windows(4).map(|piece| ("a piece of the key".into(), piece.into())));
    traces.push(("the key's decimal digits".into(), long.to_string().into()));
    traces.push(("the key, big-endian".into(), long.to_be_bytes().into()));
    for number in [pin, hash] {
        traces.push((format!("{number} in machine code"), number.to_le_bytes().into()));
        traces.push((format!("{number} in decimal"), number.to_string().into()));
    }
    let wide = [Constant::Long(long), Constant::Double(long as u64), Constant::Long(pin.into())];
    for constant in wide.into_iter().chain([pin, hash].map(Constant::Int)) {
        traces.push((format!("{constant:?} as a varint"), postcard::to_stdvec(&constant).unwrap()));
        traces.push((format!("the digest of {constant:?}"), digest(constant)));
    }
    for piece in key.bytes().take(2).map(|byte| Constant::Int(byte.into())) {
        traces.push((format!("the digest of {piece:?}"), digest(piece)));
    }
    traces
}

/// As an entry's records hold a number.
fn digest(constant: Constant) -> Vec<u8> {
    blake3::hash(&postcard::to_stdvec(&constant).unwrap()).as_bytes()[..16].into()
}

#[track_caller]
fn assert_no_trace(place: &str, contents: &[Vec<u8>]) {
    assert!(contents.len() >= STORED.len(), "{place} has too little to search");
    let occurs = |trace: &[u8]| contents.iter().any(|bytes| bytes.windows(trace.len()).any(|window| window == trace));
    let found: Vec<_> = traces(FIRST).into_iter().filter(|(_, trace)| occurs(trace)).map(|(what, _)| what).collect();
    assert!(found.is_empty(), "{place} holds {found:#?}");
}

#[track_caller]
fn assert_no_trace_in(place: &str, cache: &Private) {
    assert_no_trace(place, &entries(cache).iter().map(|entry| inflated(entry)).collect::<Vec<_>>());
}

#[test]
fn the_cache_holds_no_secret_even_while_recording_and_serves_another_key() {
    let (cache, recordings) = (Private::cold(), scratch());
    let program = vault().cached(&cache.path());
    assert_sources(&run_with(&program.clone().options(["--record".as_ref(), recordings.path()]), FIRST), "local");
    assert_no_trace_in("the cache", &cache);
    assert_sources(&run_with(&program, SECOND), "cache");
}

#[test]
fn a_server_is_sent_no_secret_and_serves_another_key() {
    let server = Server::start(|it| it);
    let tap = Wiretap::start(&server.address);
    let program = vault().options(["--server", &tap.address]);
    let stats = run_with(&program, FIRST);
    assert_no_trace("a request", &tap.requests());
    assert_no_trace_in("the server's cache", &server.cache);
    assert_sources(&stats, "server");
    assert_sources(&run_with(&program, SECOND), "cache");
}

/// None for a request that is no compilation.
fn transcript_in(request: &[u8]) -> Option<Transcript> {
    let ((_namespace, kind), rest) = postcard::take_from_bytes::<(String, u32)>(request).unwrap();
    if kind != COMPILE_REQUEST {
        return None;
    }
    let (_method, _context, job): (u64, u64, Vec<u8>) = postcard::from_bytes(rest).unwrap();
    let (_jdk, _directives, _stress, recording): (String, Vec<String>, Vec<String>, Recording) =
        postcard::from_bytes(&job).unwrap();
    Some(recording.transcript)
}

/// What the JVM's heap gave to a compilation.
fn reads(transcript: &Transcript) -> impl Iterator<Item = (&Question, &Answer)> {
    let all = transcript.exchanges.iter().map(|exchange| (&exchange.question, &exchange.answer));
    all.filter(|(question, _)| {
        matches!(question, Question::ReadField { .. } | Question::ReadElement { .. } | Question::ArrayLength(_))
    })
}

/// A search cannot find a single byte or a length, so this shows that nothing depends on them.
#[test]
fn two_keys_give_the_same_requests_code_and_records() {
    let [first, second] = [FIRST, SECOND].map(|secrets| {
        let server = Server::start(|it| it);
        let tap = Wiretap::start(&server.address);
        assert_sources(&run_with(&vault().options(["--server", &tap.address]), secrets), "server");
        let mut kept = BTreeMap::new();
        for transcript in tap.requests().iter().filter_map(|request| transcript_in(request)) {
            let method = transcript.symbols.method_name(transcript.request.method);
            let values: Vec<_> = reads(&transcript).map(|(_, answer)| answer).collect();
            let lengths: Vec<_> = transcript.symbols.objects.iter().map(|object| object.length).collect();
            kept.insert(format!("the request for {method}"), format!("{values:?} {lengths:?}"));
        }
        for bytes in entries(&server.cache) {
            let entry = Entry::decode(&bytes, |_| Ok(())).unwrap();
            kept.insert(format!("the records of {}", entry.header.method), entry.list_records().join("\n"));
            kept.insert(format!("the code of {}", entry.header.method), format!("{:02x?}", entry.code.bytes));
        }
        assert_eq!(kept.len(), 3 * STORED.len());
        kept
    });
    for (what, kept) in &first {
        assert_eq!(*kept, second[what], "{what}");
    }
}

fn recorded(folder: &Path) -> Vec<Recording> {
    files_below(folder).iter().map(|file| Recording::load(&folder.join(file)).unwrap()).collect()
}

#[test]
fn offsets_masks_flags_and_literals_fold_in_stored_code() {
    let (cache, recordings) = (Private::cold(), scratch());
    let program = program("Plain", &PLAIN).cached(&cache.path());
    let stats = checked(&program.clone().options(["--record".as_ref(), recordings.path()]));
    PLAIN.iter().for_each(|method| assert_compiled(&stats, &format!("Plain.{method}")));
    let recordings = recorded(recordings.path());
    assert_eq!(recordings.len(), PLAIN.len());
    for recording in recordings {
        let (name, transcript) = (recording.name(), &recording.transcript);
        let withheld: Vec<_> = reads(transcript).filter(|(_, answer)| **answer == Answer::Unknown).collect();
        assert!(reads(transcript).count() > 0 && withheld.is_empty(), "{name} did not fold {withheld:?}");
    }
    assert_eq!(checked(&program).cache_hits, PLAIN.len());

    // Validation notices when a value that was folded is no longer the literal.
    let stats = checked(&program.jvm(["-Dbuckets=1013"]));
    assert_eq!(stats.of("Plain.literals").next().unwrap().cache_miss.as_deref(), Some("constant"));
}

#[test]
fn with_no_cache_and_no_server_every_value_folds() {
    let recordings = scratch();
    run_with(&vault().options(["--record".as_ref(), recordings.path()]), FIRST);
    let numbers = recorded(recordings.path()).into_iter().find(|it| it.name().starts_with("Vault.numbers")).unwrap();
    assert!(reads(&numbers.transcript).any(|(_, answer)| *answer == Answer::Constant(Constant::Int(FIRST.pin))));
}

/// The fixture is an entry that holds the key `hunter2!`, from a build that folded every value.
#[test]
fn entries_of_builds_that_stored_secrets_are_removed_and_nothing_else() {
    const NAME: &str = "4493b942bd24a50c-5f3fd0c245f1819c-18f5c116bd61a30e";
    let entry = fs::read(repository().join("tests/fixtures/unredacted-entry")).unwrap();
    assert!(inflated(&entry[ENVELOPE_BYTES..]).windows(8).any(|window| window == b"hunter2!"));
    let (home, named, outside) = (scratch(), Private::warm(), scratch());
    let (default, current) = (home.path().join("lanner"), files_below(&named.path()));
    let plant = |path: &Path, bytes: &[u8]| {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    };
    let old = [
        default.join("code/Secret/above-c2").join(NAME),
        default.join("code/Other/replace-c2").join(NAME),
        named.path().join("code/Shop/replace-c2").join(NAME),
    ];
    for path in &old {
        plant(path, &entry);
        plant(&path.with_extension("kept"), &[]);
    }
    let unfinished = old[0].with_file_name(".tmpAb12Cd");
    plant(&unfinished, &entry[..1000]);
    run(command("chmod").args(["-R", "go-w"]).args([&default, &named.path()])).assert_success();
    let foreign = [old[0].with_file_name("notes.txt"), old[0].with_file_name(".tmpnotes"), outside.path().join(NAME)];
    foreign.iter().for_each(|path| plant(path, b"not Lanner's"));
    symlink(outside.path(), default.join("code/Secret/linked")).unwrap();

    // In this tier, so short a run never starts the compiler.
    let mut short = lanner();
    short.env_remove("LANNER_NO_CACHE").env("XDG_CACHE_HOME", home.path());
    short.args(["run", "--tier=above-c2", "--cache"]).arg(named.path()).arg(jdk_tool("java")).arg("--version");
    run(&mut short).assert_success().assert_silent();
    assert!(old.iter().all(|path| !path.exists() && !path.with_extension("kept").exists()) && !unfinished.exists());
    assert!(foreign.iter().all(|path| path.exists()));
    assert_eq!(files_below(&named.path()), current);

    // This is also how they leave a bucket.
    plant(&old[2], &entry);
    assert!(run(&mut named.command("prune")).assert_success().stdout.starts_with("1 entries removed"));
    assert_eq!(files_below(&named.path()), current);
}
