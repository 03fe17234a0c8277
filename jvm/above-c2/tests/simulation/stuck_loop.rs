//! C2's code for a loop that `main` never leaves.

use lanner_protocol::LoopCode;

use crate::outcome::LoopEvent;

const RECOMPILATION_SECONDS: f64 = 0.7;

#[derive(Default)]
pub struct StuckLoop {
    /// The methods that C2 may not inline at present.
    banned: Vec<usize>,
    /// The methods that the loop's code calls. It has inlined the others.
    called: Vec<usize>,
    /// Until C2 has compiled the loop again, the interpreter runs it.
    evicted_at: Option<f64>,
    compile_id: u32,
    pub events: Vec<LoopEvent>,
}

impl StuckLoop {
    pub fn code(&self) -> Option<LoopCode> {
        self.evicted_at.is_none().then_some(LoopCode { bci: 0, id: self.compile_id, address: 0 })
    }

    pub fn inlines(&self, method: usize) -> bool {
        self.evicted_at.is_none() && !self.called.contains(&method)
    }

    pub fn ban_inlining(&mut self, method: usize, is_banned: bool) {
        self.banned.retain(|&other| other != method);
        if is_banned {
            self.banned.push(method);
        }
        self.events.push(if is_banned { LoopEvent::Banned } else { LoopEvent::BanLifted });
    }

    pub fn evict(&mut self, code: LoopCode, now: f64) {
        assert_eq!(code.id, self.compile_id, "that code is gone");
        self.evicted_at = Some(now);
        self.events.push(LoopEvent::Evicted);
    }

    /// C2 obeys the bans that are in force as it compiles.
    pub fn recompile_if_due(&mut self, now: f64) {
        if self.evicted_at.take_if(|evicted_at| now >= *evicted_at + RECOMPILATION_SECONDS).is_none() {
            return;
        }
        self.compile_id += 1;
        self.called = self.banned.clone();
        let has_calls = !self.called.is_empty();
        self.events.push(if has_calls { LoopEvent::CompiledWithCalls } else { LoopEvent::CompiledWithInlining });
    }
}
