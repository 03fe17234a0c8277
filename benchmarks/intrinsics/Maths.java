/** java.lang.Math. Results are cut to six decimals, since the JVM's tiers may differ in the last place. */
final class Maths {
    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        double[] values = inputs.random.doubles(256, 0.1, 4).toArray();
        long[] longs = inputs.random.longs(256).toArray();
        Harness harness = new Harness(100);
        harness.part("sqrt", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.sqrt(x));
            return sum;
        });
        harness.part("sinCos", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.sin(x) * Math.cos(x));
            return sum;
        });
        harness.part("tan", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.tan(x / 4));
            return sum;
        });
        harness.part("exp", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.exp(x));
            return sum;
        });
        harness.part("log", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.log(x) * Math.log10(x));
            return sum;
        });
        harness.part("pow", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.pow(x, 1.7));
            return sum;
        });
        harness.part("tanhCbrt", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.tanh(x) * Math.cbrt(x));
            return sum;
        });
        harness.part("fma", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.fma(x, x, 0.5));
            return sum;
        });
        harness.part("minMax", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.max(Math.min(x, 3), Math.abs(x - 2)));
            return sum;
        });
        harness.part("sign", () -> {
            long sum = 0;
            for (double x : values) sum += (long) (1e6 * Math.copySign(x, x - 1) * Math.signum(x - 2));
            return sum;
        });
        harness.part("rounding", () -> {
            long sum = 0;
            for (double x : values) sum += Math.round(x * 9) + (long) (Math.floor(x) + Math.ceil(x) + Math.rint(x));
            return sum;
        });
        harness.part("exact", () -> {
            long sum = 0;
            for (long x : longs) sum += Math.addExact(Math.multiplyExact(x >> 40, 1000), x >> 2);
            return sum;
        });
        int[] divisors = {1000, 7};
        harness.part("invariantDivisor", () -> {
            long sum = 0;
            for (int divisor : divisors) {
                for (long x : longs) sum += (int) x / divisor + (int) (x >> 32) % divisor;
            }
            return sum;
        });
        harness.part("multiplyHigh", () -> {
            long sum = 0;
            for (long x : longs) sum += Math.multiplyHigh(x, sum) + Math.unsignedMultiplyHigh(x, x);
            return sum;
        });
        harness.run(args);
    }
}
