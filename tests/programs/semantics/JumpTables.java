import java.util.Random;

/** A switch that is large enough for a jump table, in a loop whose variables take each other's place. */
public class JumpTables {
    static long run(byte[] program, int first, int second) {
        long total = 0;
        for (byte opcode : program) {
            int old = first;
            switch (opcode) {
                case -2 -> first += second;
                case -1 -> second ^= first;
                case 0 -> {
                    first = second;
                    second = old;
                }
                case 1 -> first *= 7;
                case 2 -> second >>>= 1;
                case 3 -> total += first;
                case 4 -> total *= second | 1;
                case 6 -> second -= old;
                case 7 -> first = (int) total;
                case 8 -> second = ~second;
                default -> total--;
            }
        }
        return total * 31 + first * 7L + second;
    }

    public static void main(String[] args) {
        Random random = new Random(6);
        byte[] program = new byte[30];
        long digest = 0;
        for (int i = 0; i < 20_000; i++) {
            for (int at = 0; at < program.length; at++) program[at] = (byte) random.nextInt(-4, 11);
            digest = digest * 31 + run(program, i, -i);
        }
        System.out.println(digest);
    }
}
