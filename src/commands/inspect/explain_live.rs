//! `lanner explain PID`: the page of a running JVM.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lanner_driver::{Decline, Limits, Replayer};
use lanner_explain::{Entry, Flame, JavaName, Omission, Overview, RunTime};
use lanner_session::explain::{self, HotMethod, Recorded, Request};
use lanner_session::{RUNNING_STATES, Stats};

/// The page tells the age of samples that are older than this.
const FRESH_SECONDS: u64 = 30;

/// Only the front end runs in the JVM's compiler process. LLVM runs here, outside the JVM's budget.
pub fn gather(pid: u32, request: &Request, limits: Limits, sources: &[PathBuf]) -> Result<(Overview, Vec<Entry>)> {
    let (live, recordings) = explain::ask(pid, request)?;
    let methods: Vec<(&HotMethod, Recorded)> = live.methods.iter().zip(recordings).collect();
    let work = |replayer: &mut Replayer, (method, recorded): &(&HotMethod, Recorded)| {
        let omit = |why: String| Omission { name: JavaName::new(&method.name).short(), share: method.share, why };
        let recording = recorded.as_ref().map_err(|why| omit(why.clone()))?;
        let entry = Decline::on_panic(|| Ok(Entry::new(replayer, Path::new(""), recording, sources)));
        Ok(entry.map_err(|decline| omit(decline.to_string()))?.with_run_time(run_time(method, &live.stats)))
    };
    let (mut entries, mut omissions) = (Vec::new(), Vec::new());
    let take = |result| {
        match result {
            Ok(entry) => entries.push(entry),
            Err(omission) => omissions.push(omission),
        }
        anyhow::Ok(())
    };
    Replayer::each(limits, &methods, work, take)?;

    let mut facts = Vec::new();
    if live.stats.has_running_code() {
        let takeovers = live.stats.latest_takeovers();
        let running = takeovers.iter().filter(|takeover| RUNNING_STATES.contains(&takeover.state)).count();
        facts.push(format!("{} in Lanner's code", super::counted(running, "method")));
        facts.push(live.stats.activity_sentence().trim_end_matches('.').into());
    }
    if live.profile_age.as_secs() > FRESH_SECONDS {
        facts.push(format!("the last samples are {} s old", live.profile_age.as_secs()));
    }
    let (headline, flame) = (live.stats.headline(), Flame::new(&live.profile));
    Ok((Overview { application: live.application, pid, headline, facts, flame, omissions }, entries))
}

fn run_time(method: &HotMethod, stats: &Stats) -> RunTime {
    let takeover = stats.takeovers.iter().rfind(|takeover| takeover.name == method.name);
    RunTime {
        share: method.share,
        is_taken_over: takeover.is_some_and(|takeover| RUNNING_STATES.contains(&takeover.state)),
        state: takeover.map_or("not taken over".into(), |takeover| takeover.state.to_string()),
        reasons: takeover.map(|takeover| takeover.reasons.clone()).unwrap_or_default(),
    }
}
