//! Lists the JVMs that have Lanner: a user's own, or for root everyone's.

use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};
use console::Alignment::Right;
use lanner_session::Stats;
use lanner_session::status::{self, Request};
use serde_json::json;

use super::table::{Row, Screen, lay_out};
use crate::launch::jvm_options::TAKE_A_VALUE;

pub struct Jvm {
    pid: u32,
    application: String,
    stats: Result<Stats>,
}

pub fn find() -> Result<Vec<Jvm>> {
    let user = fs::metadata("/proc/self").context("cannot read /proc")?.uid();
    let mut pids = Vec::new();
    for process in fs::read_dir("/proc").context("cannot read /proc")?.flatten() {
        let Ok(pid) = process.file_name().to_string_lossy().parse() else { continue };
        let may_ask = user == 0 || process.metadata().is_ok_and(|metadata| metadata.uid() == user);
        if may_ask && status::has_agent(pid) {
            pids.push(pid);
        }
    }
    pids.sort_unstable();
    let look_at = |pid| {
        let command = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let application = application(&String::from_utf8_lossy(&command));
        Jvm { pid, application, stats: status::ask(pid, Request::Show) }
    };
    Ok(pids.into_iter().map(look_at).collect())
}

/// Returns the main class, jar or module in a command whose words end in NUL, or else the program's name.
fn application(command: &str) -> String {
    let file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let mut words = command.split_terminator('\0');
    let program = file_name(words.next().unwrap_or_default());
    while program == "java"
        && let Some(word) = words.next()
    {
        if TAKE_A_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with(['-', '@']) || word.starts_with("--module=") {
            return file_name(word.trim_start_matches("--module="));
        }
    }
    program
}

pub fn describe(jvms: &[Jvm], screen: Screen) -> String {
    if jvms.is_empty() {
        return "No JVM of yours has Lanner. In a container, run this inside.\n".into();
    }
    let mut rows = vec![Row::heading(&["PID", "SPEED", "95% INTERVAL", "SHARE", "APPLICATION", "ACTIVITY"])];
    for jvm in jvms {
        let mut figures = vec![jvm.pid.to_string()];
        let at_work = jvm.stats.as_ref().ok().filter(|stats| stats.has_running_code());
        let known = at_work.map_or([None, None, None], |stats| {
            [
                stats.summary.speed.map(|speed| format!("{speed:.2}x")),
                stats.speed_interval().map(|(low, high)| format!("{low:.2}-{high:.2}")),
                stats.summary.share.map(|share| format!("{:.0}%", 100.0 * share)),
            ]
        });
        figures.extend(known.map(|figure| figure.unwrap_or("-".into())));
        let note = match &jvm.stats {
            Ok(stats) => stats.activity_sentence(),
            Err(error) => format!("{error:#}"),
        };
        rows.push(Row { figures, name: jvm.application.clone(), note });
    }
    lay_out(&rows, &[Right; 4], screen)
}

pub fn to_json(jvms: &[Jvm]) -> String {
    let entry = |jvm: &Jvm| {
        let stats = jvm.stats.as_ref().ok();
        let summary = stats.map(|stats| stats.summary).unwrap_or_default();
        json!({
            "pid": jvm.pid,
            "application": jvm.application,
            "activity": stats.map(|stats| stats.activity),
            "speed": summary.speed,
            "speed_error": summary.speed_error,
            "share": summary.share,
            "hindrance": summary.hindrance,
            "error": jvm.stats.as_ref().err().map(|error| format!("{error:#}")),
        })
    };
    format!("{:#}\n", jvms.iter().map(entry).collect::<serde_json::Value>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::status::methods::tests::stats;

    #[test]
    fn the_application_is_the_first_word_that_is_no_option() {
        for (command, expected) in [
            ("/jdk/bin/java -Xmx1g -cp lib/a.jar com.example.Main input", "com.example.Main"),
            ("java @options -jar /srv/shop.jar", "shop.jar"),
            ("java -p mods --module=app/com.example.Main", "com.example.Main"),
            ("/jdk/bin/javac -d classes Main.java", "javac"),
            ("", ""),
        ] {
            assert_eq!(application(&command.replace(' ', "\0")), expected);
        }
    }

    #[test]
    fn each_jvm_has_its_figures_or_a_reason() {
        let jvms = [
            Jvm { pid: 7, application: "shop.jar".into(), stats: Ok(stats()) },
            Jvm { pid: 4711, application: "Main".into(), stats: Err(anyhow::anyhow!("it does not answer")) },
        ];
        let expected = " PID  SPEED  95% INTERVAL  SHARE  APPLICATION  ACTIVITY
   7  1.29x     1.25-1.33    80%  shop.jar     Lanner is resting.
4711      -             -      -  Main         it does not answer
";
        assert_eq!(describe(&jvms, Screen::default()), expected);
        let json: serde_json::Value = serde_json::from_str(&to_json(&jvms)).unwrap();
        assert_eq!((&json[0]["speed"], &json[1]["error"]), (&json!(1.29), &json!("it does not answer")));
    }
}
