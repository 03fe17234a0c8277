//! The shares of samples are those of CPU time.

use lanner_sampler::Place;

use crate::harness::{PERIOD, count, in_jvm, print};

fn assert_same_shares(nanos: &str, samples: &[u32]) {
    let nanos: Vec<f64> = nanos.split(' ').map(|part| part.parse().unwrap()).collect();
    let (all_nanos, all_samples) = (nanos.iter().sum::<f64>(), samples.iter().sum::<u32>());
    // No kernel ticks less than 100 times a second.
    assert!(f64::from(all_samples) > all_nanos / 1e9 * 80.0, "there are only {all_samples} samples");
    for (nanos, &samples) in nanos.iter().zip(samples) {
        let (measured, sampled) = (100.0 * nanos / all_nanos, 100.0 * f64::from(samples) / f64::from(all_samples));
        println!("measured {measured:.1}%, sampled {sampled:.1}%");
        assert!((measured - sampled).abs() <= 2.0);
    }
}

#[test]
fn among_methods() {
    in_jvm(&[], |jvm, sampler| {
        jvm.call(c"Shares", c"warmUp");
        sampler.start(PERIOD).unwrap();
        let nanos = jvm.call(c"Shares", c"methods");
        let profile = sampler.collect();
        print(&profile);
        let methods = ["Shares.first", "Shares.second", "Shares.third"];
        assert_same_shares(&nanos, &methods.map(|method| count(&profile, |_, text| text.contains(method))));
    });
}

#[test]
fn among_places() {
    in_jvm(&["-XX:+UseSerialGC", "-Xbatch"], |jvm, sampler| {
        jvm.call(c"Shares", c"warmUp");
        sampler.start(PERIOD).unwrap();
        let nanos = jvm.call(c"Shares", c"places");
        let profile = sampler.collect();
        print(&profile);
        let places = [Place::Java, Place::Native, Place::Vm, Place::Collector];
        assert_same_shares(&nanos, &places.map(|place| count(&profile, |stack, _| stack.place == place)));
        assert!(count(&profile, |stack, text| stack.place == Place::Native && text.starts_with("Natives.burn <")) > 50);
        assert!(count(&profile, |stack, text| stack.place == Place::Vm && text.contains("String.intern <")) > 50);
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
