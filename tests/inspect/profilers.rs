use super::*;

#[test]
fn frames_have_names_in_the_perf_map_and_in_flight_recordings() {
    let folder = scratch();
    let map = folder.path().join("perf.map");
    let jvm = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=inline,Profiled::mix"];
    let program = Program::new(PROGRAMS, "Profiled").jvm(jvm).jvm(["-XX:CompileCommand=exclude,Profiled::main"]);
    let (output, stats) =
        program.args([&map]).options(["--strict", "--only", "Profiled.spin,Profiled.mix"]).on_lanner();
    // It was compiled before the first sample, and stayed so: the samples are of Lanner's code.
    let compilations: Vec<_> = stats.of("Profiled.spin").collect();
    assert!(matches!(*compilations, [it] if it.outcome == Outcome::Compiled && !it.deoptimized), "{stats}");
    output.assert_success().assert_prints("mix:15 Inlined, spin:20 JIT compiled\n");

    let map = fs::read_to_string(map).unwrap();
    assert_has(&map, " int Profiled.spin(int, int) jvmci_name=Lanner ");
    assert_has(&map, " lanner::trap\n");
}
