//! Whether optimized IR is worth LLVM's time and a trial.

use lanner_hotspot::Unit;
use lanner_ir::Op;
use lanner_ir::analysis::Cfg;
use lanner_llvm_backend::Pipeline;
use lanner_optimizer::notes::{Notes, Verdict};

use crate::Decline;

const VECTOR_API: [&str; 2] = ["jdk.incubator.vector.", "jdk.internal.vm.vector."];
/// The starts of the names of intrinsics whose bytecode or call Lanner compiles about as well as C2 expands them.
const HARMLESS: [&str; 21] = [
    "java.lang.Boolean.",
    "java.lang.Byte.",
    "java.lang.Character",
    "java.lang.Double.",
    "java.lang.Float.",
    "java.lang.Integer.",
    "java.lang.Long.",
    "java.lang.Math.",
    "java.lang.Object.<init>",
    "java.lang.Short.",
    "java.lang.String",
    "java.lang.Thread.",
    "java.lang.invoke.",
    "java.lang.ref.Reference.get",
    "java.lang.reflect.Method.invoke",
    "java.math.BigInteger.shift",
    "java.util.stream.",
    "jdk.internal.misc.Unsafe.allocateUninitializedArray",
    "jdk.internal.misc.Unsafe.park",
    "jdk.internal.misc.Unsafe.unpark",
    "jdk.internal.vm.Continuation.",
];

pub struct Terms {
    /// For the worker.
    pub megabytes: u32,
    pub wasted_share: Option<f32>,
    /// The hot methods that C2's code calls. None takes the method whatever it holds.
    pub callees: Option<Vec<String>>,
    pub inlined_by_c2: Vec<String>,
    /// What `vet` found.
    pub hopes: Vec<String>,
}

impl Terms {
    pub fn vet(&mut self, unit: &Unit, notes: &Notes) -> Result<(), Decline> {
        let Some(callees) = &self.callees else { return Ok(()) };
        let name = |method| unit.symbols.method_name(method);
        for call in &notes.calls {
            let (name, is_intrinsic) = (name(call.callee), unit.symbols.method(call.callee).is_intrinsic);
            let starts = |all: &[&str]| all.iter().any(|it| name.starts_with(it));
            // Of a dispatched call, C2 does not know the target either.
            let is_expanded = matches!(call.verdict, Verdict::Intrinsic | Verdict::UnknownTarget | Verdict::ByProfile);
            if starts(&VECTOR_API) || (is_intrinsic && !is_expanded && !starts(&HARMLESS)) {
                return Err(Decline::LacksIntrinsic(name));
            }
        }
        let f = &unit.function;
        let scans =
            Cfg::new(f).order.iter().flat_map(|&block| &f[block].insts).any(|&it| matches!(f[it].op, Op::Scan(..)));
        let inlined = unit.inlined.iter().filter(|&&it| callees.contains(&name(it))).count();
        let hopes = [
            (Pipeline::for_function(f) == Pipeline::Loops || scans, "it has a hot loop".into()),
            (inlined > 0, format!("it inlines {inlined} of the hot methods that C2 calls")),
            (
                !notes.removed_allocations.is_empty(),
                format!("{} of its allocations go", notes.removed_allocations.len()),
            ),
        ];
        self.hopes = hopes.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        if self.hopes.is_empty() { Err(Decline::NoGain) } else { Ok(()) }
    }
}
