//! What sampling costs a busy thread, by turns. Run it with `cargo bench -p lanner-sampler`.
//!
//! A kernel with a slower tick cannot sample at 1 kHz, so a wall-clock timer makes up the difference. Its interrupts
//! count too, though a kernel with that tick has them in any case. So one side has only that timer's signals.

#[allow(dead_code)]
#[path = "../tests/jvm/harness.rs"]
mod harness;

use std::ffi::CStr;
use std::time::{Duration, Instant};

use harness::{Jvm, PERIOD};
use lanner_sampler::Sampler;

const RATE: f64 = 1000.0;
const WARM_UP: Duration = Duration::from_secs(40);
const ROUNDS: usize = 800;
/// The value by which the handler knows a timer of an application thread.
const TIMER_VALUE: usize = 0x4c61_6e00;

#[derive(Clone, Copy, PartialEq)]
enum Sampling {
    Off,
    AtTheTick,
    AtFullRate,
    /// The handler returns at once from the wall-clock timer's signals.
    AtTheTickWithEmptySignals,
}

const SIDES: [(Sampling, &str); 4] = [
    (Sampling::Off, "off"),
    (Sampling::AtTheTick, "at the kernel's tick"),
    (Sampling::AtFullRate, "made up to 1 kHz"),
    (Sampling::AtTheTickWithEmptySignals, "made up with empty signals"),
];

#[derive(Default)]
struct Side {
    /// Each round's time over that of the same round without sampling.
    log_ratios: Vec<f64>,
    seconds: f64,
    samples: u32,
}

fn main() {
    let classes = harness::classes().to_str().unwrap();
    let jvm = Jvm::create(classes, &["-XX:+UseSerialGC", "-XX:CompileCommand=dontinline,Cost::spinAtDepth"]);
    // SAFETY: this thread has created the JVM.
    let mut sampler = unsafe { Sampler::new(jvm.structs, jvm.java_thread()) }.unwrap();
    println!("| Work | Sampling | Samples a second | Time added | 95% interval |\n| --- | --- | --- | --- | --- |");
    for work in [c"hundredFrames", c"javac"] {
        measure(&jvm, &mut sampler, work);
    }
}

fn measure(jvm: &Jvm, sampler: &mut Sampler, work: &CStr) {
    let time_unit = || {
        let started = Instant::now();
        jvm.call(c"Cost", work);
        started.elapsed().as_secs_f64()
    };
    let started = Instant::now();
    while started.elapsed() < WARM_UP {
        time_unit();
    }
    sampler.start(PERIOD).unwrap();
    let seconds: f64 = (0..50).map(|_| time_unit()).sum();
    let missing_rate = RATE - f64::from(harness::count(&sampler.collect(), |_, _| true)) / seconds;
    sampler.stop();

    let mut sides: [Side; SIDES.len()] = Default::default();
    for round in 0..ROUNDS {
        let mut seconds = [0.0; SIDES.len()];
        for turn in (round..round + SIDES.len()).map(|turn| turn % SIDES.len()) {
            let (sampling, _) = SIDES[turn];
            if sampling != Sampling::Off {
                sampler.start(PERIOD).unwrap();
            }
            let timer_value = match sampling {
                Sampling::AtFullRate if missing_rate > 10.0 => Some(TIMER_VALUE),
                Sampling::AtTheTickWithEmptySignals if missing_rate > 10.0 => Some(0),
                _ => None,
            };
            let timer = timer_value.map(|value| start_timer(sampler.signal().unwrap(), value, missing_rate));
            seconds[turn] = time_unit();
            if let Some(timer) = timer {
                // SAFETY: the timer is this function's own.
                unsafe { libc::timer_delete(timer) };
            }
            sampler.stop();
            sides[turn].samples += harness::count(&sampler.collect(), |_, _| true);
        }
        for (side, side_seconds) in sides.iter_mut().zip(seconds) {
            side.log_ratios.push((side_seconds / seconds[0]).ln());
            side.seconds += side_seconds;
        }
    }
    for (side, (_, label)) in sides.into_iter().zip(SIDES).skip(1) {
        report(work, label, side);
    }
}

/// Collections and the machine's slow moments fall on single turns, so this gives the median.
fn report(work: &CStr, label: &str, Side { mut log_ratios, seconds, samples }: Side) {
    log_ratios.sort_by(f64::total_cmp);
    let percent = |rank: usize| 100.0 * log_ratios[rank].exp_m1();
    let (middle, margin) = (ROUNDS / 2, ROUNDS.isqrt());
    let rate = f64::from(samples) / seconds;
    let [low, median, high] = [middle - margin, middle, middle + margin].map(percent);
    println!("| {} | {label} | {rate:.0} | {median:.2}% | {low:.2} to {high:.2} |", work.to_string_lossy());
}

fn start_timer(signal: i32, value: usize, rate: f64) -> libc::timer_t {
    let period = libc::timespec { tv_sec: 0, tv_nsec: (1e9 / rate) as i64 };
    // SAFETY: all zeros are valid for both values, and the calls use nothing else.
    unsafe {
        let (mut event, mut timer): (libc::sigevent, libc::timer_t) = std::mem::zeroed();
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_notify_thread_id = libc::gettid();
        event.sigev_signo = signal;
        event.sigev_value.sival_ptr = value as *mut _;
        assert_eq!(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer), 0);
        libc::timer_settime(
            timer,
            0,
            &libc::itimerspec { it_value: period, it_interval: period },
            std::ptr::null_mut(),
        );
        timer
    }
}
