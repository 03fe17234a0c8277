//! The shape of every type that crosses the wire.

use lanner_metadata::{Answer, Assumption, Constant, Inlining, Kind, Linked, Question};
use lanner_profile::TrapKind;
use lanner_protocol::{Address, DataConstant, FromAgent, FromCompiler, Location, Order, Report, SiteKind, ValueKind};
use serde_reflection::{Registry, Tracer, TracerConfig};

pub fn trace() -> crate::Result<Registry> {
    let mut tracer = Tracer::new(TracerConfig::default());
    macro_rules! trace {
        ($($name:ty),*) => { $(tracer.trace_simple_type::<$name>()?;)* };
    }
    // The tracer finds structs by itself, but sees all of an enum's variants only if it starts there.
    trace!(Kind, Inlining, Constant, Linked, Question, Answer, Assumption, TrapKind);
    trace!(Address, DataConstant, Location, ValueKind, SiteKind, Order, Report, FromAgent, FromCompiler);
    tracer.registry().map_err(|error| format!("{error}: list every enum in jvm/agent/build/schema.rs").into())
}
