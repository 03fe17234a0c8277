//! Takes the Vector API's vectors out of their objects. `simplify` has already removed each unboxing of a box. This
//! pass does the same across merges and loops, describes the boxes that states hold, and allocates the rest where
//! something needs them. Needs anchors.
//!
//! ```text
//! b1(v1: ref):                           b1(v5: int*8):
//!   poll state(v1)                         poll state(virtual<Int256Vector> v5)
//!   v2 = unbox_vector v1          =>       v3 = lanewise<add> v5, v0
//!   v3 = lanewise<add> v2, v0              jump b1(v3)
//!   jump b1(box_vector v3)
//! ```
//!
//! The API says that its objects have no identity, so one box may become several objects, or several boxes one.

mod allocation;
mod merges;

use lanner_ir::{Function, Op};

use crate::{Context, shape, simplify, tidy};

pub fn run(f: &mut Function, cx: &mut Context) {
    if !f.cfg().order.iter().any(|&block| tidy::has(f, block, |op| matches!(op, Op::BoxVector(_)))) {
        return;
    }
    // Escape analysis may have brought boxes and their uses together.
    simplify::run(f, cx);
    shape::split_critical_edges(f);
    if merges::unbox_parameters(f, cx) {
        simplify::run(f, cx);
        shape::split_critical_edges(f);
    }
    allocation::run(f, cx);
}
