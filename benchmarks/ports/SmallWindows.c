// The short loops are unrolled whole, so that the loop around them runs in vectors.

#include "port.h"

enum { SIZE = 256, TAPS = 5, BLOCK = 8, ROUNDS = 4 };

static float image[SIZE * SIZE], blurred[SIZE * SIZE], kernel[TAPS * TAPS];
static int32_t cells[SIZE][SIZE], next[SIZE][SIZE];
static uint8_t frame[SIZE * SIZE], reference[SIZE * SIZE];

static void set_up(void) {
    seed_random(24);
    for (int i = 0; i < SIZE * SIZE; i++) {
        image[i] = random_int(256);
        cells[i / SIZE][i % SIZE] = random_int(3) == 0;
        frame[i] = random_int(256);
        reference[i] = random_int(256);
    }
    for (int i = 0; i < TAPS * TAPS; i++) kernel[i] = random_int(16) / 128.0f;
}

static void convolve(void) {
    for (int y = 0; y <= SIZE - TAPS; y++) {
        for (int x = 0; x <= SIZE - TAPS; x++) {
            float sum = 0;
#pragma unroll
            for (int ky = 0; ky < TAPS; ky++) {
#pragma unroll
                for (int kx = 0; kx < TAPS; kx++) sum += image[(y + ky) * SIZE + x + kx] * kernel[ky * TAPS + kx];
            }
            blurred[y * SIZE + x] = sum;
        }
    }
}

static void live(void) {
    for (int y = 1; y < SIZE - 1; y++) {
        for (int x = 1; x < SIZE - 1; x++) {
            int neighbours = 0;
            for (int dy = -1; dy <= 1; dy++) {
                for (int dx = -1; dx <= 1; dx++) {
                    if (dy != 0 || dx != 0) neighbours += cells[y + dy][x + dx];
                }
            }
            next[y][x] = (neighbours == 3) | ((neighbours == 2) & (cells[y][x] == 1));
        }
    }
}

static int difference(const uint8_t *a, const uint8_t *b) {
    int sum = 0;
    for (int y = 0; y < BLOCK; y++) {
        for (int x = 0; x < BLOCK; x++) sum += abs(a[y * SIZE + x] - b[y * SIZE + x]);
    }
    return sum;
}

static int best_match(int at) {
    int best = INT32_MAX;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int candidate = difference(&frame[at], &reference[at + dy * SIZE + dx]);
            best = candidate < best ? candidate : best;
        }
    }
    return best;
}

static int64_t iteration(void) {
    int64_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        // Without this the compiler could see that every round is the same.
        __asm__ volatile("" ::: "memory");
        convolve();
        live();
        for (int i = round; i < SIZE * SIZE; i += 61) sum = sum * 31 + float_bits(blurred[i]) + next[i / SIZE][i % SIZE];
        for (int y = BLOCK; y < SIZE - BLOCK; y += BLOCK) {
            for (int x = BLOCK; x < SIZE - BLOCK; x += BLOCK) sum = sum * 31 + best_match(y * SIZE + x);
        }
    }
    return sum;
}
