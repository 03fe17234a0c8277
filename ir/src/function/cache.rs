//! Analyses that a function computes on first request, and keeps until an edit may have changed them.
//!
//! They are handed out as shared pointers, so a pass can go on reading the graph as it was while it edits the function.

use std::sync::{Arc, OnceLock};

use super::Function;
use crate::analysis::{Cfg, Dominators, Frequencies, Loops, frequencies};
use crate::{VerifyError, verify};

#[derive(Clone, Debug, Default)]
pub(super) struct Cache {
    cfg: OnceLock<Arc<Cfg>>,
    dominators: OnceLock<Arc<Dominators>>,
    loops: OnceLock<Arc<Loops>>,
    frequencies: OnceLock<Arc<Frequencies>>,
    is_tidy: bool,
    is_verified: bool,
}

impl Cache {
    pub(super) fn clear_properties(&mut self) {
        self.is_tidy = false;
        self.is_verified = false;
    }

    pub(super) fn clear_control_flow(&mut self) {
        // The others are computed from the graph, so without it there is nothing to drop.
        if self.cfg.take().is_some() {
            self.dominators.take();
            self.loops.take();
            self.frequencies.take();
        }
    }
}

impl Function {
    pub(crate) fn borrow_cfg(&self) -> &Arc<Cfg> {
        let cfg = self.cache.cfg.get_or_init(|| Arc::new(Cfg::new(self)));
        assert_eq!(cfg.order[0], self.entry, "a function's entry block must stay the one that it was created with");
        cfg
    }

    pub fn cfg(&self) -> Arc<Cfg> {
        self.borrow_cfg().clone()
    }

    pub fn dominators(&self) -> Arc<Dominators> {
        self.cache.dominators.get_or_init(|| Arc::new(Dominators::new(self, self.borrow_cfg()))).clone()
    }

    pub fn loops(&self) -> Arc<Loops> {
        self.cache.loops.get_or_init(|| Arc::new(Loops::new(self, self.borrow_cfg(), &self.dominators()))).clone()
    }

    pub fn frequencies(&self) -> Arc<Frequencies> {
        self.cache.frequencies.get_or_init(|| Arc::new(frequencies(self, self.borrow_cfg(), &self.loops()))).clone()
    }

    /// Whether nothing has been edited since [`Function::mark_tidy`].
    pub fn is_tidy(&self) -> bool {
        self.cache.is_tidy
    }

    /// Records that there are no trivial parameters, unused values or needless jumps to remove.
    pub fn mark_tidy(&mut self) {
        self.cache.is_tidy = true;
    }

    /// Runs [`verify`], unless the function has passed it here and has not been edited since.
    pub fn verify_if_edited(&mut self) -> Result<(), VerifyError> {
        if !self.cache.is_verified {
            verify(self)?;
            self.cache.is_verified = true;
        }
        Ok(())
    }

    /// Compares the cached analyses and the use lists with a fresh computation.
    pub fn verify_caches(&mut self) -> Result<(), VerifyError> {
        if let Some(analysis) = self.stale_analysis() {
            let problem = format!("the cached {analysis} is out of date; does an edit bypass the function's methods?");
            return Err(VerifyError { block: self.entry, problem });
        }
        self.verify_use_lists()
    }

    fn stale_analysis(&self) -> Option<&'static str> {
        fn differs<T: PartialEq>(cached: &OnceLock<Arc<T>>, fresh: &T) -> bool {
            cached.get().is_some_and(|cached| **cached != *fresh)
        }
        let cfg = Cfg::new(self);
        let dominators = Dominators::new(self, &cfg);
        let loops = Loops::new(self, &cfg, &dominators);
        if differs(&self.cache.cfg, &cfg) {
            Some("control-flow graph")
        } else if differs(&self.cache.dominators, &dominators) {
            Some("dominator tree")
        } else if differs(&self.cache.loops, &loops) {
            Some("list of loops")
        } else if differs(&self.cache.frequencies, &frequencies(self, &cfg, &loops)) {
            Some("table of frequencies")
        } else {
            None
        }
    }
}
