//! `lanner status`, `--metrics-file` and `lanner explain PID`, on running JVMs.

use std::os::unix::fs::MetadataExt;

use super::browser::Browser;
use super::*;

const SECRET: &str = "918273645";

fn program() -> Program {
    let commands = ["quiet", "dontinline,Leftovers::*"].map(|command| format!("-XX:CompileCommand={command}"));
    let options = ["--tier=above-c2", "--strict", "--only=Leftovers.work"];
    Program::new("tests/programs/status", "Leftovers").options(options).jvm(commands)
}

fn ask(command: &str, jvm: &Running, options: &[&str]) -> Output {
    run(lanner().args([command, &jvm.pid().to_string()]).args(options))
}

fn stats_of(jvm: &Running) -> Value {
    serde_json::from_str(&ask("status", jvm, &["--json"]).stdout).unwrap_or_default()
}

fn wait_for_count(jvm: &Running, field: &str, count: u64) {
    wait_until(&format!("{field} was {count}"), || stats_of(jvm)[field].as_u64() >= Some(count));
}

#[test]
fn a_running_jvm_is_explained_with_no_recording() {
    let folder = scratch();
    let [stats, page] = ["stats.json", "page.html"].map(|name| folder.path().join(name));
    let program = program().options(["--stress=takeover"]).jvm([format!("-Dsecret={SECRET}")]);
    let jvm = Running::start(&mut program.lanner_command(&stats));
    wait_for_count(&jvm, "taken_over", 1);
    assert_has(&ask("status", &jvm, &[]).assert_success().stdout, "Leftovers.work(Shape[])");

    ask("explain", &jvm, &["--only=Absent", "-o", "/dev/null"]).assert_status(70).assert_says("no hot method matches");
    ask("explain", &jvm, &["--only=*.work", "-o", page.to_str().unwrap()]).assert_success().assert_silent();
    assert_eq!(page.metadata().unwrap().mode() & 0o777, 0o600);
    let headline = ask("status", &jvm, &[]).stdout.lines().next().unwrap().to_owned();
    jvm.finish().assert_success().assert_silent();
    let stats = Stats::read(&stats);
    assert_compiled(&stats, "Leftovers.work");
    assert!(stats.of("Leftovers.work").all(|compilation| compilation.outcome == Outcome::Compiled), "{stats}");

    let mut browser = Browser::start();
    browser.open(&page);
    assert_eq!(browser.ask("return texts('h2')").split(';').next(), headline.split(';').next());
    let findings = browser.ask("return texts('.hot tr')");
    assert_has(&findings, "new Leftovers$Boxit is stored in a field of Leftovers");
    assert_has(&findings, "Leftovers$Shape.sidesits receivers are Leftovers$$Lambda");
    assert_has(&findings, "not vectorizedit calls Leftovers$Shape.sides");
    browser.ask("await follow(one('h4 a'))");
    assert_has(&browser.ask("return texts('#kept-allocations tr')"), "Leftovers.work:20");
    let code = browser.ask("return JSON.stringify(await unpack(0))");
    assert!(code.contains("31337") && !code.contains(SECRET), "{code}");
}

#[test]
fn the_page_of_a_sampled_jvm_has_a_flame_graph_and_sorts_by_time() {
    let folder = scratch();
    let [stats, page] = ["stats.json", "page.html"].map(|name| folder.path().join(name));
    // Unless it is forced, the tier samples a method before it compiles it.
    let program = program().options(["--start-after=0", "--cpu-budget=100", "--only=Leftovers.total"]);
    let jvm = Running::start(&mut program.lanner_command(&stats));
    wait_until("the loop was compiled", || {
        let is_loop = |method: &Value| method["name"].as_str().unwrap().starts_with("Leftovers.total");
        stats_of(&jvm)["methods"].as_array().is_some_and(|methods| methods.iter().any(is_loop))
    });
    ask("explain", &jvm, &["-o", page.to_str().unwrap()]).assert_success().assert_silent();
    jvm.finish().assert_success().assert_silent();
    assert_compiled(&Stats::read(&stats), "Leftovers.total");

    let mut browser = Browser::start();
    browser.open(&page);
    assert_has(&browser.ask("return texts('#flame div')"), "Leftovers.work");
    let zoom =
        "all('#flame div').find((box) => box.textContent === 'Leftovers.work').click(); return texts('#flame div')";
    assert!(browser.ask(zoom).starts_with("Back to all samples\nLeftovers.work"));
    let times = browser.ask("return all('#methods a').map((row) => parseFloat(row.children[2].textContent))");
    let times: Vec<f64> = times.split(',').map(|time| time.parse().unwrap()).collect();
    assert!(times.len() > 1 && times[0] > 0.0 && times.is_sorted_by(|a, b| a >= b), "{times:?}");
}

#[test]
fn the_metrics_file_lasts_as_long_as_the_jvm() {
    let folder = scratch();
    let mut command = program().options(["--stress=takeover"]).lanner_command(&folder.path().join("stats.json"));
    let jvm = Running::start(command.env("LANNER_METRICS_FILE", folder.path().join("lanner-%p.prom")));
    let file = folder.path().join(format!("lanner-{}.prom", jvm.pid()));
    let compiled = format!("lanner_jvm_compiled{{application=\"Leftovers\",pid=\"{}\"}} ", jvm.pid());
    wait_until("the file counted a compilation", || {
        let text = fs::read_to_string(&file).unwrap_or_default();
        text.lines().any(|line| line.strip_prefix(&compiled).is_some_and(|count| count.parse::<f64>().unwrap() > 0.0))
    });
    jvm.stop_with(libc::SIGKILL);
    wait_until("the file was removed", || !file.exists());
}

#[test]
fn in_place_of_c2_there_is_nothing_to_compare_or_sample() {
    let folder = scratch();
    let [stats, metrics] = ["stats.json", "lanner.prom"].map(|name| folder.path().join(name));
    let program = Program::new("tests/programs/status", "Leftovers").options(["--only=Leftovers.work"]);
    let jvm = Running::start(&mut program.options([Path::new("--metrics-file"), &metrics]).lanner_command(&stats));
    wait_for_count(&jvm, "compiled", 1);
    assert!(ask("status", &jvm, &[]).stdout.starts_with("Lanner compiles in place of C2"));
    ask("status", &jvm, &["--take-over"]).assert_status(70).assert_says("its tier is replace-c2");
    ask("explain", &jvm, &["-o", "/dev/null"]).assert_status(70).assert_says("--record");
    wait_until("the file was written", || metrics.exists());
    jvm.finish().assert_success().assert_silent();
    assert!(!metrics.exists());
    assert_compiled(&Stats::read(&stats), "Leftovers.work");
}

/// The test has process ids of its own, so that it asks no JVM but the one that it starts.
#[test]
fn with_no_pid_the_jvms_are_listed() {
    let script = r#"lanner=$1; shift
        "$lanner" status
        sleep 600 | "$lanner" run --tier=above-c2 --start-after=3600 "$@" >"$0/output" &
        until grep -qs ready "$0/output"; do sleep 0.05; done
        "$lanner" status
        "$lanner" status --json
        "$lanner" explain $! -o /dev/null"#;
    let folder = scratch();
    let mut shell = command("unshare");
    if fs::metadata("/proc/self").unwrap().uid() != 0 {
        shell.arg("--map-root-user");
    }
    shell.args(["--pid", "--kill-child", "--mount-proc", "sh", "-c", script]).arg(folder.path());
    let output = run(shell.arg(lanner().get_program()).arg(jdk_tool("java")).args(program().java_arguments()));
    output.assert_status(70).assert_says("has not started yet");
    let [none, heading, row, json] = output.stdout.splitn(4, '\n').collect::<Vec<_>>()[..] else { panic!("{output}") };
    assert!(none.starts_with("No JVM") && heading.contains("SPEED"), "{output}");
    assert_has(row, "Leftovers    Lanner has not started yet");
    let json: Value = serde_json::from_str(json).unwrap();
    assert_eq!((json.as_array().unwrap().len(), &json[0]["activity"]), (1, &"waiting".into()));
}

#[test]
fn explain_names_what_is_wrong_with_its_arguments() {
    let explain = |words: &[&str]| run(lanner().arg("explain").args(words));
    explain(&["4000000000"]).assert_status(70).assert_says("there is no process 4000000000");
    explain(&[&std::process::id().to_string()]).assert_status(70).assert_says("Lanner is not at work");
    explain(&["4000000000", "-o", "missing/page.html"]).assert_status(2).assert_says("cannot write the page");
    explain(&["some.lanner"]).assert_status(2).assert_says("--output");
    explain(&["some.lanner", "-o", "page.html", "--top=3"]).assert_status(2).assert_says("--top");
}
