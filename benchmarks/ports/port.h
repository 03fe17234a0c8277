// What the C ports share: java.util.Random's numbers, and a program's half of the protocol in benchmarks/README.md.

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void set_up(void);
static int64_t iteration(void);

static uint64_t random_state;

static inline void seed_random(uint64_t seed) { random_state = seed ^ 0x5DEECE66D; }

static inline int32_t random_bits(int count) {
    random_state = (random_state * 0x5DEECE66D + 11) & ((1ULL << 48) - 1);
    return (int32_t)(random_state >> (48 - count));
}

static inline int32_t random_int(int32_t bound) {
    int64_t bits = random_bits(31);
    if ((bound & (bound - 1)) == 0) return (int32_t)(bits * bound >> 31);
    while (bits - bits % bound + bound > 1LL << 31) bits = random_bits(31);
    return (int32_t)(bits % bound);
}

static inline double random_double(void) {
    int64_t high = random_bits(26);
    return (double)((high << 27) + random_bits(27)) * 0x1p-53;
}

static inline int64_t double_bits(double value) { return __builtin_bit_cast(int64_t, value); }

static inline int32_t float_bits(float value) { return __builtin_bit_cast(int32_t, value); }

static int64_t now_nanos(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(void) {
    set_up();
    // A call through this cannot be merged with the one before.
    int64_t (*volatile work)(void) = iteration;
    int64_t checksum = work(), length;
    while (scanf("%" SCNd64, &length) == 1) {
        int64_t start = now_nanos(), units = 0, elapsed;
        do {
            if (work() != checksum) {
                fputs("an iteration gave another result\n", stderr);
                return 1;
            }
            units++;
            elapsed = now_nanos() - start;
        } while (elapsed < length);
        printf("@turn units=%" PRId64 " nanos=%" PRId64 " checksum=%" PRId64 "\n", units, elapsed, checksum);
        fflush(stdout);
    }
}
