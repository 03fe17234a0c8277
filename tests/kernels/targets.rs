//! Every back end emits a kernel, or says why it cannot.

use std::collections::BTreeSet;
use std::fs;

use crate::common::{lanner, run, scratch};
use crate::compile;

#[test]
fn each_listed_target_emits_loops_division_and_array_checks() {
    let (listing, folder) = (run(lanner().arg("targets")), scratch());
    let rows: Vec<_> = listing.assert_success().stdout.lines().map(|it| it.split_once(' ').unwrap()).collect();
    let back_ends: BTreeSet<_> = rows.iter().map(|it| it.1.trim()).collect();
    assert_eq!(back_ends, lanner_llvm_backend::BACK_ENDS.iter().copied().collect());
    for (triple, back_end) in rows {
        let file = folder.path().join(triple);
        let output =
            compile(&["--target", triple, "--emit", "obj", "-o", file.to_str().unwrap(), "k.Kernels.quotients"]);
        output.assert_success();
        let bytes = fs::read(&file).unwrap();
        let is_assembly = matches!(back_end.trim(), "NVPTX" | "XCore");
        if is_assembly {
            output.assert_says("the output is assembly")
        } else {
            output.assert_silent()
        };
        assert_eq!(bytes.contains(&0), !is_assembly, "{triple}");
        assert!(String::from_utf8_lossy(&bytes).contains("Kernels_quotients"), "{triple}");
    }
}

/// The back end crashes on one only now and then, so the test looks at its input.
#[test]
fn spir_v_gets_no_phi_of_structs() {
    let output = compile(&["--target", "spirv64-unknown-unknown", "--emit", "llvm", "k.Kernels.quotients"]);
    let phis: Vec<_> = output.assert_success().stdout.lines().filter(|line| line.contains(" = phi ")).collect();
    assert!(!phis.is_empty() && !phis.iter().any(|phi| phi.contains('{')), "{phis:#?}");
}

#[test]
fn a_kernel_that_the_target_cannot_express_is_an_error_and_the_old_output_stays() {
    let folder = scratch();
    let file = folder.path().join("out.o");
    fs::write(&file, "old").unwrap();
    for (triple, method) in [("bpfel", "k.Kernels.scale"), ("r600", "k.Kernels.sort([J)")] {
        let output = compile(&["--target", triple, "--emit", "obj", "-o", file.to_str().unwrap(), method]);
        output.assert_status(70).assert_says(&format!("cannot compile {method} for {triple}"));
    }
    assert_eq!(fs::read_to_string(file).unwrap(), "old");
}

#[test]
fn an_unknown_target_or_processor_is_named() {
    let with = |option, value| compile(&[option, value, "--emit", "asm", "k.Kernels.even"]);
    with("--target", "z80").assert_status(2).assert_says("no target z80");
    with("--cpu", "z80").assert_status(2).assert_says("no processor z80").assert_prints("");
}

#[test]
fn a_loop_with_bounds_checks_is_vectorized_for_the_given_processor() {
    let output = compile(&["--cpu", "haswell", "--symbol", "halve", "--emit", "asm", "k.Kernels.scale"]);
    assert!(output.stdout.contains("halve:") && output.stdout.contains("vmulps"), "{output}");
}
