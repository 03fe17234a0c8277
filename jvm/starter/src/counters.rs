//! The area in which instrumented code counts. It is never freed, so code that is being discarded can do no harm, and
//! its pages take no memory until they are written.

use std::sync::atomic::{AtomicU32, Ordering};

use lanner_profile::counters::{STRIPE_WORDS, STRIPES};

#[repr(align(64))]
struct Stripe([AtomicU32; STRIPE_WORDS]);

static AREA: [Stripe; STRIPES] = [const { Stripe([const { AtomicU32::new(0) }; STRIPE_WORDS]) }; STRIPES];

pub fn address() -> usize {
    AREA.as_ptr().expose_provenance()
}

/// Returns the first words of each stripe that has counts, and clears them.
pub fn take(words: usize) -> Vec<Vec<u32>> {
    let mut stripes = Vec::new();
    for stripe in &AREA {
        let counters = &stripe.0[..words.min(STRIPE_WORDS)];
        if counters.iter().any(|counter| counter.load(Ordering::Relaxed) != 0) {
            stripes.push(counters.iter().map(|counter| counter.swap(0, Ordering::Relaxed)).collect());
        }
    }
    stripes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_taken_once() {
        AREA[5].0[1].store(9, Ordering::Relaxed);
        assert_eq!(take(3), [[0, 9, 0]]);
        assert_eq!(take(usize::MAX), Vec::<Vec<u32>>::new());
    }
}
