//! Runs the tier above C2 on the real JVM, by turning its calls into orders to the agent.

mod cpu_clock;
pub mod limits;

use std::io;
use std::sync::atomic::Ordering;
use std::time::Duration;

use lanner_above_c2::{
    Activity, CounterReading, Jvm, Offer, Offered, Policy, Preloaded, Summary, SystemClock, Takeover,
};
use lanner_cache::Mark;
use lanner_driver::process_cpu_time;
use lanner_profile::CounterLayout;
use lanner_protocol::{FromAgent, FromCompiler, LoopCode, MethodState, Order, Report};
use lanner_sampler::Profile;

use self::cpu_clock::ApplicationCpuClock;
use crate::Stress;
use crate::channel::{Channel, Handled};
use crate::link::out_of_turn;
use crate::preload::Preloader;
use crate::stats::Source;

struct LiveJvm<'a> {
    channel: Channel<'a>,
    preloader: Option<Preloader<'a>>,
    cpu_clock: ApplicationCpuClock,
    counted: Vec<String>,
    /// The layout of the latest compilation's counters.
    counters: CounterLayout,
}

/// Returns only when the agent is gone.
pub fn run(mut channel: Channel) -> io::Result<()> {
    let session = channel.session;
    let options = &session.options;
    let policy = Policy {
        start_after: Duration::from_secs(options.start_after.into()),
        cpu_budget_percent: options.cpu_budget.unwrap_or_else(limits::default_cpu_budget_percent),
        takes_everything: options.stress.contains(&Stress::Takeover),
        keeps_switching: options.stress.contains(&Stress::Switch),
        slows_code: options.stress.contains(&Stress::Slow),
    };
    let preloader = if policy.takes_everything { None } else { Preloader::new(session, &mut channel.link) };
    let cpu_clock = ApplicationCpuClock::new(session.jvm_pid);
    let mut jvm = LiveJvm { channel, preloader, cpu_clock, counted: Vec::new(), counters: CounterLayout::default() };
    let Err(error) = lanner_above_c2::run(&mut jvm, &SystemClock::new(session.jvm_start), policy);
    Err(error)
}

impl Jvm for LiveJvm<'_> {
    fn start_sampling(&mut self, period_ms: u32) -> io::Result<()> {
        self.channel.link.command(Order::Sample { period_ms })
    }

    fn collect_samples(&mut self) -> io::Result<Profile> {
        self.channel.link.collect(Order::Collect)
    }

    fn rest(&mut self) -> io::Result<()> {
        self.channel.link.command(Order::Rest)?;
        self.channel.worker.stop();
        Ok(())
    }

    fn optimized_methods(&mut self) -> io::Result<Vec<String>> {
        match self.channel.link.order(Order::Survey)? {
            Report::Methods(methods) => Ok(methods),
            other => out_of_turn(other),
        }
    }

    fn inspect(&mut self, methods: &[String]) -> io::Result<Vec<MethodState>> {
        self.channel.link.inspect(methods)
    }

    fn count_calls(&mut self, methods: &[String]) -> io::Result<()> {
        // Finding a method costs the agent a list of all classes, and each look asks for the same ones.
        if self.counted != methods {
            self.counted = methods.to_vec();
            self.channel.link.command(Order::Count(methods.to_vec()))?;
        }
        Ok(())
    }

    fn start_timing(&mut self) {
        // HotSpot starts and ends compiler threads as it goes.
        self.cpu_clock = ApplicationCpuClock::new(self.channel.session.jvm_pid);
    }

    fn read_counters(&mut self) -> io::Result<CounterReading> {
        match self.channel.link.order(Order::ReadCounts)? {
            Report::Counts(counts) => Ok(CounterReading { cpu_time: self.cpu_clock.read(), counts }),
            other => out_of_turn(other),
        }
    }

    fn stop_counting(&mut self) -> io::Result<()> {
        self.channel.link.command(Order::StopCounting)
    }

    fn cpu_time(&mut self) -> Duration {
        process_cpu_time(self.channel.session.jvm_pid)
    }

    fn free_megabytes(&mut self) -> u32 {
        lanner_conditions::memory::free_megabytes()
    }

    fn offer(&mut self, offer: &Offer) -> io::Result<Option<Offered>> {
        let order = Order::Offer { method: offer.method.into(), osr_bci: offer.osr_bci };
        // The agent makes a request if it still finds the method, and reports once that has ended.
        let request = self.channel.link.exchange(&FromCompiler::Order(order))?;
        if let FromAgent::Report(Report::Done) = request {
            return Ok(None);
        }
        let Handled { report, decline, mut expected_gains, counters, is_instrumented } =
            self.channel.handle(request, Some(offer))?;
        self.counters = counters;
        if report.source == Source::Cache {
            expected_gains.push("its code is from the cache".into());
        }
        let cpu_time = Duration::from_secs_f64(report.compile_cpu_ms / 1000.0);
        match self.channel.link.receive()? {
            FromAgent::Report(Report::Done) => Ok(Some(Offered {
                compilation: report.id,
                cpu_time,
                decline,
                is_instrumented,
                inlined: report.inlined,
                expected_gains,
            })),
            other => out_of_turn(other),
        }
    }

    fn collect_profile(&mut self, root: &str) -> io::Result<()> {
        let order = Order::CollectCounters { words: self.counters.words() as u32 };
        let stripes: Vec<Vec<u32>> = self.channel.link.collect(order)?;
        self.channel.session.context_profiles.add(root, &self.counters, &stripes);
        Ok(())
    }

    fn switch_to(&mut self, compilations: &[u32]) -> io::Result<Vec<u32>> {
        match self.channel.link.order(Order::Switch(compilations.to_vec()))? {
            Report::Running(running) => Ok(running),
            other => out_of_turn(other),
        }
    }

    fn ban_inlining(&mut self, method: &str, is_banned: bool) -> io::Result<()> {
        self.channel.link.command(Order::BanInlining { method: method.into(), is_banned })
    }

    fn evict(&mut self, code: LoopCode) -> io::Result<()> {
        self.channel.link.command(Order::Evict(vec![code]))
    }

    fn release(&mut self, compilations: &[u32]) -> io::Result<()> {
        self.channel.link.command(Order::Release(compilations.to_vec()))
    }

    fn invalidated_compilations(&mut self) -> io::Result<Vec<u32>> {
        crate::explain::serve_request(self.channel.session, &mut self.channel.link)?;
        match self.channel.link.order(Order::ListLost)? {
            Report::Lost(compilations) => {
                self.channel.session.ledger().mark_deoptimized(&compilations);
                Ok(compilations)
            }
            other => out_of_turn(other),
        }
    }

    fn preload(&mut self) -> io::Result<Vec<Preloaded>> {
        let Some(preloader) = &mut self.preloader else { return Ok(Vec::new()) };
        let installed = preloader.sweep(&mut self.channel.link)?;
        if preloader.pause().is_none() {
            self.preloader = None;
            self.channel.link.command(Order::Forget)?;
        }
        let describe = |entry: lanner_client::Preloaded| Preloaded {
            method: entry.code.name,
            compilation: entry.compilation,
            inlined: entry.code.inlined,
        };
        Ok(installed.into_iter().map(describe).collect())
    }

    fn preload_pause(&self) -> Option<Duration> {
        self.preloader.as_ref()?.pause()
    }

    fn remember(&mut self, compilation: u32, verdict: Mark) {
        if let Some(client) = &self.channel.session.client {
            client.mark(compilation, verdict);
        }
    }

    fn is_selected(&self, method: &str) -> bool {
        self.channel.session.options.selects(method)
    }

    fn must_give_back(&self) -> bool {
        self.channel.session.must_give_back.load(Ordering::Relaxed)
    }

    fn report_activity(&mut self, activity: Activity) {
        self.channel.session.ledger().activity = activity;
    }

    fn report_samples(&mut self, samples: &Profile) {
        self.channel.session.recent_samples.add(samples);
    }

    fn report_summary(&mut self, summary: Summary) {
        self.channel.session.ledger().summary = summary;
    }

    fn report_takeover(&mut self, index: usize, takeover: &Takeover) {
        self.channel.session.ledger().note_takeover(index, takeover.clone());
    }
}
