//! Stacks have the right frames, in each kind of code.

use std::ffi::CStr;

use lanner_sampler::{Place, Profile, Sampler};

use crate::harness::{Jvm, PERIOD, count, in_jvm, print};

const INLINING: [&str; 3] =
    ["-Xbatch", "-XX:CompileCommand=dontinline,Frames::real*", "-XX:CompileCommand=inline,Frames::inlined"];

fn warmed_up(flags: &[&str], test: impl FnOnce(&Jvm, &mut Sampler)) {
    in_jvm(&[flags, &INLINING].concat(), |jvm, sampler| {
        jvm.call(c"Frames", c"warmUp");
        sampler.start(PERIOD).unwrap();
        test(jvm, sampler);
    });
}

/// Checks that nearly all samples of a program start with one of `tops`, and that nearly none are lost.
fn assert_tops(jvm: &Jvm, sampler: &mut Sampler, program: &CStr, tops: &[&str]) -> Profile {
    let (mut all, mut expected, mut lost) = (0, 0, 0);
    sampler.collect();
    // A new thread is sampled only after a scan, which may come late on a busy machine.
    for _ in 0..20 {
        jvm.call(c"Frames", program);
        let profile = sampler.collect();
        print(&profile);
        all += count(&profile, |_, text| text.contains("Frames.real") && !text.starts_with("Natives."));
        expected += count(&profile, |_, text| {
            text.contains("Frames.realRepeat < Frames.") && tops.iter().any(|top| text.starts_with(top))
        });
        lost += profile.lost;
        if all >= 60 {
            assert!(expected * 100 >= (all + lost) * 92, "{program:?}: {expected} of {all}, and {lost} lost");
            return profile;
        }
    }
    panic!("{program:?} has only {all} samples");
}

fn assert_loop(jvm: &Jvm, sampler: &mut Sampler, inlined: &str) {
    let outer = format!("{inlined} < Frames.realOuter < Frames.lambda$loop$");
    let inner = format!("Frames.realInner < {outer}");
    // The instructions after a loop's last safepoint have no debug information, and so no inlined frame.
    let unknown_scope = "Frames.realOuter < Frames.lambda$loop$";
    for program in [c"loop", c"loopOnVirtualThread"] {
        let profile = assert_tops(jvm, sampler, program, &[&inner, &outer, unknown_scope]);
        assert!(count(&profile, |stack, text| stack.place == Place::Java && text.starts_with(&inner)) > 0);
        assert_eq!(count(&profile, |_, text| text.contains("Frames.real") && text.contains("ForkJoin")), 0);
    }
}

fn assert_stubs(jvm: &Jvm, sampler: &mut Sampler) {
    assert_tops(jvm, sampler, c"copy", &["Frames.realCopy < Frames.lambda$copy$"]);
    assert_tops(jvm, sampler, c"clock", &["Frames.realClock < Frames.lambda$clock$"]);
    let profile =
        assert_tops(jvm, sampler, c"calls", &["Frames.realCalls <", "Frames$$Lambda", "Frames.lambda$static"]);
    assert!(count(&profile, |_, text| text.contains("applyAsInt") && !text.contains("< Frames.realCalls <")) <= 1);
}

#[test]
fn in_c2_code() {
    warmed_up(&["-XX:-TieredCompilation"], |jvm, sampler| {
        assert_loop(jvm, sampler, "Frames.inlined*");
        assert_stubs(jvm, sampler);
    });
}

/// With `lanner flags --tier replace-c2` in `JAVA_TOOL_OPTIONS`, this samples Lanner's code.
#[test]
fn in_tiered_code() {
    warmed_up(&[], |jvm, sampler| {
        assert_loop(jvm, sampler, "Frames.inlined*");
        assert_stubs(jvm, sampler);
    });
}

#[test]
fn in_c1_code() {
    warmed_up(&["-XX:TieredStopAtLevel=1"], |jvm, sampler| {
        assert_loop(jvm, sampler, "Frames.inlined*");
        assert_stubs(jvm, sampler);
    });
}

#[test]
fn in_the_interpreter() {
    warmed_up(&["-Xint"], |jvm, sampler| assert_loop(jvm, sampler, "Frames.inlined"));
}

#[test]
fn where_compiled_code_calls_the_interpreter() {
    warmed_up(&["-XX:-TieredCompilation", "-XX:CompileCommand=exclude,Frames::realInner"], |jvm, sampler| {
        assert_loop(jvm, sampler, "Frames.inlined*");
    });
}

#[test]
fn beside_flight_recorder() {
    let recording = "-XX:StartFlightRecording:jdk.CPUTimeSample#enabled=true,jdk.CPUTimeSample#throttle=1ms";
    warmed_up(&["-XX:TieredStopAtLevel=1", recording], |jvm, sampler| assert_loop(jvm, sampler, "Frames.inlined*"));
}

#[test]
fn in_deep_stacks() {
    warmed_up(&[], |jvm, sampler| {
        jvm.call(c"Frames", c"deep");
        let profile = sampler.collect();
        assert!(count(&profile, |_, text| text.matches("realDescend").count() == 201 && text.ends_with(".deep")) > 20);
        jvm.call(c"Frames", c"tooDeep");
        let profile = sampler.collect();
        assert!(count(&profile, |stack, text| stack.frames.len() >= 256 && text.contains("realOuter")) > 20);
        assert!(sampler.statistics().too_deep > 20);
    });
}

#[test]
fn beyond_native_frames() {
    warmed_up(&["--enable-native-access=ALL-UNNAMED"], |jvm, sampler| {
        jvm.call(c"Frames", c"upcall");
        let profile = sampler.collect();
        assert!(count(&profile, |_, text| text.contains("calledBack") && text.ends_with("Frames.upcall")) > 20);
    });
}

#[test]
fn with_unusual_names() {
    warmed_up(&[], |jvm, sampler| {
        let hidden_class = jvm.call(c"Frames", c"unusualNames");
        let methods = sampler.collect().methods;
        for name in [&format!("{hidden_class}.getAsLong()J"), "Frames.größe𐐀()J", "Frames.realOuter(I)J"] {
            assert!(methods.iter().any(|method| method == name), "{name} is not in {methods:?}");
        }
    });
}
