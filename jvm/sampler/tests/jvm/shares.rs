//! The shares of samples are those of CPU time.

use std::ffi::CStr;

use lanner_sampler::{Place, Profile, Sampler};

use crate::harness::{Jvm, PERIOD, count, in_jvm, print};

/// On a busy machine it is chance which thread a tick finds. More rounds shrink that noise, but would not hide a bias.
const MAX_ROUNDS: usize = 16;

/// `split` gives the samples of each part whose CPU time the program returns.
fn assert_same_shares<const N: usize>(
    jvm: &Jvm,
    sampler: &mut Sampler,
    program: &CStr,
    split: impl Fn(&Profile) -> [u32; N],
) {
    let percentages = |parts: [f64; N]| parts.map(|part| 100.0 * part / parts.iter().sum::<f64>());
    let (mut nanos, mut samples) = ([0.0; N], [0.0; N]);
    jvm.call(c"Shares", c"warmUp");
    sampler.start(PERIOD).unwrap();
    for _ in 0..MAX_ROUNDS {
        let times = jvm.call(c"Shares", program);
        let profile = sampler.collect();
        print(&profile);
        for (part, (time, count)) in times.split(' ').zip(split(&profile)).enumerate() {
            nanos[part] += time.parse::<f64>().unwrap();
            samples[part] += f64::from(count);
        }
        let (measured, sampled) = (percentages(nanos), percentages(samples));
        println!("measured {measured:.1?}, sampled {sampled:.1?}");
        if (0..N).all(|part| (measured[part] - sampled[part]).abs() <= 2.0) {
            return;
        }
    }
    panic!("the shares differ by more than 2 points");
}

#[test]
fn among_methods() {
    in_jvm(&[], |jvm, sampler| {
        assert_same_shares(jvm, sampler, c"methods", |profile| {
            let methods = ["Shares.first", "Shares.second", "Shares.third"];
            methods.map(|method| count(profile, |_, text| text.contains(method)))
        });
    });
}

#[test]
fn among_places() {
    in_jvm(&["-XX:+UseSerialGC", "-Xbatch"], |jvm, sampler| {
        assert_same_shares(jvm, sampler, c"places", |profile| {
            for (place, top) in [(Place::Native, "Natives.burn <"), (Place::Vm, "java.lang.String.intern <")] {
                assert!(count(profile, |stack, text| stack.place == place && text.starts_with(top)) > 20);
            }
            let places = [Place::Java, Place::Native, Place::Vm, Place::Collector];
            places.map(|place| count(profile, |stack, _| stack.place == place))
        });
    });
}

#[test]
fn collector_and_compiler_threads_are_told_apart() {
    in_jvm(&["-XX:+UseG1GC"], |jvm, sampler| {
        sampler.start(PERIOD).unwrap();
        jvm.call(c"Shares", c"warmUp");
        let mut samples = [0; 2];
        for _ in 0..10 {
            jvm.call(c"Shares", c"collect");
            jvm.call(c"Stress", c"run");
            let profile = sampler.collect();
            for (samples, place) in samples.iter_mut().zip([Place::Collector, Place::Compiler]) {
                *samples += count(&profile, |stack, _| stack.place == place);
                assert_eq!(count(&profile, |stack, _| stack.place == place && !stack.frames.is_empty()), 0);
            }
            if samples.iter().all(|&samples| samples >= 5) {
                return;
            }
        }
        panic!("the collector and the compilers have {samples:?} samples");
    });
}
