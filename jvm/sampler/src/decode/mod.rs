//! Turns a sample's physical frames into methods, some time after the signal.
//!
//! The VM may have freed whatever a frame points at. So every read goes through the kernel, and a sample with a frame
//! that fails a check is dropped whole.

mod methods;
mod scopes;

use std::collections::HashMap;

use crate::buffer::{PhysicalFrame, Sample};
use crate::layout::Layout;
use crate::tally::Names;
use crate::{CodeKind, Frame};
use methods::Methods;
use scopes::Nmethod;

/// A cache that reaches this size starts again.
const MAX_CACHE_ENTRIES: usize = 1 << 15;

/// An nmethod's address and compile id, and an offset. The VM never reuses an id, so an entry never goes stale.
type CodeKey = (usize, i32, usize);

#[derive(Default)]
pub struct Decoder {
    methods: Methods,
    by_pc: HashMap<CodeKey, Box<[Frame]>>,
    /// Many pcs have the same scope.
    by_scope: HashMap<CodeKey, Box<[Frame]>>,
    frames: Vec<Frame>,
}

impl Decoder {
    pub fn decode(&mut self, layout: &Layout, sample: &Sample, names: &mut Names) -> Option<&[Frame]> {
        self.frames.clear();
        for &frame in sample.frames.as_slice() {
            match frame {
                PhysicalFrame::Interpreted { method, pool_cache } => {
                    let method = self.methods.running(&layout.method, method, pool_cache, sample.collections, names)?;
                    self.frames.push(Frame { method, is_inlined: false, code: CodeKind::Interpreter });
                }
                PhysicalFrame::Compiled { nmethod, compile_id, pc_offset } => {
                    let key = (nmethod, compile_id, pc_offset as usize);
                    if let Some(frames) = self.by_pc.get(&key) {
                        self.frames.extend_from_slice(frames);
                        continue;
                    }
                    let frames = self.decode_compiled(layout, key, names)?;
                    self.frames.extend_from_slice(&frames);
                    insert_bounded(&mut self.by_pc, key, frames);
                }
            }
        }
        Some(&self.frames)
    }

    fn decode_compiled(&mut self, layout: &Layout, key: CodeKey, names: &mut Names) -> Option<Box<[Frame]>> {
        let (address, compile_id, pc_offset) = key;
        let nmethod = Nmethod::read(layout, address, compile_id)?;
        let scope = nmethod.scope_at(&layout.nmethod, pc_offset)?;
        let scope_key = (address, compile_id, scope);
        let frames = match self.by_scope.get(&scope_key) {
            Some(frames) => frames.clone(),
            None => {
                let mut frames = Vec::new();
                for method in nmethod.methods_of(scope)? {
                    let method = self.methods.name(&layout.method, method, names)?;
                    frames.push(Frame { method, is_inlined: true, code: nmethod.kind });
                }
                frames.last_mut()?.is_inlined = false;
                frames.into()
            }
        };
        // If the code is still there, then so were its tables and its methods while they were read.
        if Nmethod::read(layout, address, compile_id)? != nmethod {
            return None;
        }
        insert_bounded(&mut self.by_scope, scope_key, frames.clone());
        Some(frames)
    }
}

fn insert_bounded<K: Eq + std::hash::Hash, V>(cache: &mut HashMap<K, V>, key: K, value: V) {
    if cache.len() >= MAX_CACHE_ENTRIES {
        cache.clear();
    }
    cache.insert(key, value);
}
