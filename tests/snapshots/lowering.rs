//! The LLVM IR that the cases in `snapshots/llvm` are lowered to, before any of LLVM's passes.

use lanner_driver::Target;
use lanner_hotspot::{Backend, Stage, Unit};

use crate::case::Case;
use crate::declarations::Program;
use crate::{check_each, samples};

pub const FOLDER: &str = "llvm";

#[derive(Debug, PartialEq)]
pub struct Compiled {
    /// Of the method alone, without the runtime's helpers.
    pub llvm_ir: String,
    pub machine_code: Vec<u8>,
}

/// Compiles to the end, and keeps the LLVM IR of one stage.
pub fn compile(unit: &Unit, target: &Target, wanted: Stage) -> Compiled {
    let backend = Backend::new(&target.config, &target.machine).unwrap();
    let mut text = String::new();
    let code = backend.compile(unit, |stage, module| {
        if stage == wanted {
            text = module.to_string();
        }
    });
    let machine_code = code.unwrap().bytes;
    let method = &text[text.find("define graalcc").unwrap()..];
    Compiled { llvm_ir: method[..method.find("\n}").unwrap() + 2].to_owned(), machine_code }
}

#[test]
fn llvm_ir() {
    // This recording is never made afresh, so the VM and the processor stay the same.
    let fixture = samples::version_1_fixture();
    check_each(Case::all_in(FOLDER), |case| {
        let function = case.parse();
        assert_eq!(lanner_ir::verify(&function), Ok(()));
        let Program { request, symbols, .. } = Program::of(case);
        let unit = Unit { function, symbols, root: request.method, inlined: Vec::new(), ..samples::optimize(&fixture) };
        case.assert_becomes(&compile(&unit, &fixture.target, Stage::Lowered).llvm_ir);
    });
}
