package example;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** Work that nothing but a blackhole keeps alive. Each benchmark is compiled on its own, so its size shows in the stats. */
@State(Scope.Thread)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class Blackholes {
    private long seed = 25;

    @CompilerControl(CompilerControl.Mode.INLINE)
    private static long mix(long x) {
        x = (x ^ x >>> 31) * 0x9e3779b97f4a7c15L;
        return (x ^ x >>> 29) * 0xbf58476d1ce4e5b9L;
    }

    @Benchmark
    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    public void arithmetic(Blackhole blackhole) {
        // If the null check came after the arithmetic, its deoptimization state would keep the value alive too.
        blackhole.consume(seed);
        blackhole.consume(mix(mix(mix(mix(mix(mix(mix(mix(mix(mix(mix(mix(seed)))))))))))));
    }

    @Benchmark
    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    public void allocation(Blackhole blackhole) {
        blackhole.consume(new long[] {seed, seed});
    }
}
