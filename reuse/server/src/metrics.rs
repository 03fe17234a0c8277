//! What `/metrics` reports. `docs/server.md` lists the names, which are public.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use lanner_cache::Cause;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

const BUCKET_SECONDS: [f64; 8] = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0];

/// Counters that one label tells apart.
type Labelled = Family<[(&'static str, String); 1], Counter>;

pub struct Metrics {
    registry: Registry,
    cache_hits: Counter,
    cache_misses: Labelled,
    /// The sum of `cache_misses`, for the hit ratio.
    all_cache_misses: Counter,
    cache_hit_ratio: Gauge<f64, AtomicU64>,
    compilations: Labelled,
    compile_cpu_seconds: Counter<f64, AtomicU64>,
    queue_wait_seconds: Histogram,
    compile_seconds: Histogram,
    refusals: Labelled,
    clients: Gauge,
    queued: Gauge,
}

/// A clone of a metric shares its value, so the registry sees what is counted on the result.
fn register<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Metrics {
        let mut registry = Registry::with_prefix("lanner");
        let all = &mut registry;
        let histogram = || Histogram::new(BUCKET_SECONDS);
        Metrics {
            cache_hits: register(all, "cache_hits", "Entries that clients installed", Counter::default()),
            cache_misses: register(all, "cache_misses", "Lookups that gave a client no code", Family::default()),
            all_cache_misses: Counter::default(),
            cache_hit_ratio: register(all, "cache_hit_ratio", "Hits over hits and misses", Gauge::default()),
            compilations: register(all, "compilations", "Jobs that have ended", Family::default()),
            compile_cpu_seconds: register(all, "compile_cpu_seconds", "CPU time spent on jobs", Counter::default()),
            queue_wait_seconds: register(all, "queue_wait_seconds", "How long jobs waited to start", histogram()),
            compile_seconds: register(all, "compile_seconds", "How long jobs took once started", histogram()),
            refusals: register(all, "refusals", "Calls that were refused", Family::default()),
            clients: register(all, "clients", "JVMs that are connected", Gauge::default()),
            queued: register(all, "queued", "Jobs that are waiting", Gauge::default()),
            registry,
        }
    }

    pub fn count_hit(&self) {
        self.cache_hits.inc();
    }

    pub fn count_miss(&self, cause: Cause) {
        self.cache_misses.get_or_create(&[("reason", cause.to_string())]).inc();
        self.all_cache_misses.inc();
    }

    pub fn count_refusal(&self, reason: &str) {
        self.refusals.get_or_create(&[("reason", reason.into())]).inc();
    }

    pub fn count_compilation(&self, is_compiled: bool, queue_wait: Duration, elapsed: Duration, cpu_time: Duration) {
        let outcome = if is_compiled { "compiled" } else { "declined" };
        self.queue_wait_seconds.observe(queue_wait.as_secs_f64());
        self.compile_seconds.observe(elapsed.as_secs_f64());
        self.compile_cpu_seconds.inc_by(cpu_time.as_secs_f64());
        self.compilations.get_or_create(&[("outcome", outcome.into())]).inc();
    }

    pub fn render(&self, clients: usize, queued: usize) -> String {
        let hits = self.cache_hits.get();
        let lookups = hits + self.all_cache_misses.get();
        self.cache_hit_ratio.set(hits as f64 / lookups.max(1) as f64);
        self.clients.set(clients as i64);
        self.queued.set(queued as i64);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_documented_metric_keeps_its_name() {
        let metrics = Metrics::new();
        let half_a_second = Duration::from_millis(500);
        metrics.count_hit();
        metrics.count_miss(Cause::NoEntry);
        metrics.count_refusal("size");
        metrics.count_compilation(true, Duration::ZERO, half_a_second, half_a_second);
        let text = metrics.render(2, 3);
        for sample in [
            "lanner_cache_hits_total 1",
            "lanner_cache_misses_total{reason=\"no_entry\"} 1",
            "lanner_cache_hit_ratio 0.5",
            "lanner_compilations_total{outcome=\"compiled\"} 1",
            "lanner_compile_cpu_seconds_total 0.5",
            "lanner_queue_wait_seconds_bucket{le=\"0.003\"} 1",
            "lanner_compile_seconds_bucket{le=\"0.3\"} 0",
            "lanner_compile_seconds_bucket{le=\"+Inf\"} 1",
            "lanner_compile_seconds_sum 0.5",
            "lanner_clients 2",
            "lanner_queued 3",
            "lanner_refusals_total{reason=\"size\"} 1",
        ] {
            assert!(text.lines().any(|line| line == sample), "{sample} is not in\n{text}");
        }
    }
}
