//! What profiles by inlining context do to the samples.

use lanner_driver::{Recording, Trace};
use lanner_metadata::{Answer, ClassId, Exchange, Question};
use lanner_profile::{InliningContext, Profile, Reason, Site, Speculation};

use crate::print_checked;
use crate::samples::{load, optimize};

/// Gives the root a profile in context, which is the VM's after `change`.
fn with_counts(sample: &str, change: impl Fn(&mut Site<ClassId>)) -> Recording {
    let mut recording = load(sample);
    let transcript = &mut recording.transcript;
    let method = transcript.request.method;
    let body = transcript.exchanges.iter().find(|exchange| exchange.question == Question::Body(method));
    let Some(Exchange { answer: Answer::Body(body), .. }) = body else { panic!("{sample} has no body") };
    let mut sites = body.profile.sites.clone();
    sites.iter_mut().for_each(change);

    let context = InliningContext::root(&transcript.symbols.stable_name(method));
    let question = Question::ContextProfile { context, method };
    transcript.exchanges.retain(|exchange| exchange.question != question);
    let answer = Answer::Profile(Profile { sites, traps: Vec::new() });
    transcript.exchanges.push(Exchange { question, answer, assumptions: Vec::new() });
    recording
}

fn ir(recording: &Recording) -> String {
    let unit = optimize(recording);
    print_checked(&unit.function, &unit.symbols)
}

fn only_first_class(count: u32) -> impl Fn(&mut Site<ClassId>) {
    move |site| {
        site.classes.truncate(1);
        site.classes.iter_mut().for_each(|seen| seen.count = count);
    }
}

#[test]
fn a_receiver_that_the_context_never_saw_takes_a_tolerant_exit() {
    assert_eq!(optimize(&load("dispatch")).inlined.len(), 2);
    let recording = with_counts("dispatch", only_first_class(1000));
    assert_eq!(optimize(&recording).inlined.len(), 1);
    assert!(ir(&recording).contains("guard<unobserved>"), "{}", ir(&recording));
}

#[test]
fn few_counts_prune_nothing() {
    let ir = ir(&with_counts("dispatch", only_first_class(100)));
    assert!(!ir.contains("unobserved") && ir.contains(" interface "), "{ir}");
}

#[test]
fn a_root_stops_pruning_after_three_failures_and_while_it_looks_for_one() {
    let prunes = |failures: u32, is_instrumented| {
        let mut recording = with_counts("dispatch", only_first_class(1000));
        recording.settings.switches.is_instrumented = is_instrumented;
        let failed = (0..failures).map(|bci| Speculation::new("elsewhere", bci, Reason::Unobserved));
        recording.transcript.request.failed_speculations.extend(failed);
        ir(&recording).contains("unobserved")
    };
    assert_eq!([prunes(2, false), prunes(3, false), prunes(0, true), prunes(1, true)], [true, false, true, false]);
}

#[test]
fn a_loop_that_was_not_seen_to_end_keeps_its_exit() {
    let endless = |site: &mut Site<ClassId>| {
        let most = site.successors.iter().copied().max().unwrap_or(0);
        site.successors.iter_mut().filter(|count| **count < most).for_each(|count| *count = 0);
    };
    let ir = ir(&with_counts("offsetSum", endless));
    assert!(ir.contains("return") && !ir.contains("unobserved"), "{ir}");
}

#[test]
fn instrumented_code_counts_what_the_vm_has_seen_go_several_ways() {
    for (sample, has_counters) in [("dispatch", true), ("choose", true), ("offsetSum", true), ("unreached", false)] {
        let mut recording = load(sample);
        assert_eq!(optimize(&recording).counters.words(), 0);
        recording.settings.switches.is_instrumented = true;
        assert_eq!(optimize(&recording).counters.words() > 0, has_counters, "{sample}: {}", ir(&recording));
    }
}

#[test]
fn only_a_call_with_no_counts_asks_for_more() {
    let uncounted_share = |recording: &Recording| Trace::new(recording, true).notes.contexts.uncounted_share;
    assert_eq!(uncounted_share(&with_counts("dispatch", |_| {})), 0.0);
    assert!(uncounted_share(&with_counts("dispatch", |site| site.bci += 100)) > 0.5);
}

#[test]
fn a_callee_has_another_context_for_other_receivers() {
    let contexts = |recording: &Recording| Trace::new(recording, true).notes.contexts.inlined;
    let both = contexts(&with_counts("inherited", |_| {}));
    let one = contexts(&with_counts("inherited", only_first_class(1000)));
    assert!(both.len() == 1 && one.len() == 1 && both != one, "{both:?} {one:?}");
}

#[test]
fn classes_that_inherit_one_method_share_a_test() {
    for sample in ["inherited", "inheritedByKin"] {
        let ir = ir(&load(sample));
        assert!(ir.contains("instance_of") && !ir.contains("has_class") && !ir.contains("call<"), "{ir}");
    }
}
