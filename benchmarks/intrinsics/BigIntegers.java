import java.math.BigInteger;
import java.util.stream.IntStream;

/** BigInteger, from 128 to 2,048 bits. */
final class BigIntegers {
    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        BigInteger[] numbers = IntStream.of(128, 256, 521, 1024, 2048)
                .mapToObj(bits -> new BigInteger(bits, inputs.random).setBit(bits - 1).setBit(0)).toArray(BigInteger[]::new);
        BigInteger factor = new BigInteger(1000, inputs.random), exponent = BigInteger.valueOf(65_537);
        Harness harness = new Harness(100);
        harness.part("multiply", () -> {
            long sum = 0;
            for (BigInteger number : numbers) sum += number.multiply(factor).longValue();
            return sum;
        });
        harness.part("square", () -> {
            long sum = 0;
            for (BigInteger number : numbers) sum += number.multiply(number).longValue();
            return sum;
        });
        harness.part("modPow", () -> {
            long sum = 0;
            for (BigInteger number : numbers) sum += factor.modPow(exponent, number).longValue();
            return sum;
        });
        harness.part("shift", () -> {
            long sum = 0;
            for (BigInteger number : numbers) sum += number.shiftLeft(77).shiftRight(45).longValue();
            return sum;
        });
        harness.run(args);
    }
}
