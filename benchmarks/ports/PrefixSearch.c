// Each search tests a vector at a time, and takes the first lane that ends it from the mask.

#include "port.h"

enum { ROWS = 128, WIDTH = 512 };

static int8_t words[ROWS][WIDTH];
static int32_t keys[ROWS][WIDTH];
static float curves[ROWS][WIDTH];
static int64_t sets[ROWS][WIDTH];

typedef int8_t Bytes __attribute__((ext_vector_type(64), aligned(1)));
typedef int32_t Ints __attribute__((ext_vector_type(16), aligned(1)));
typedef float Floats __attribute__((ext_vector_type(16), aligned(1)));
typedef int64_t Longs __attribute__((ext_vector_type(8), aligned(1)));

// Returns from the function with the first index at which `ends`, a test of the vectors u and v, holds.
#define FIND(Vector, lanes, Mask, ends)                                       \
    typedef bool Flags __attribute__((ext_vector_type(lanes)));               \
    for (int i = 0; i < WIDTH; i += lanes) {                                  \
        Vector u = *(const Vector *)&a[i], v = *(const Vector *)&b[i];        \
        Mask mask = __builtin_bit_cast(Mask, __builtin_convertvector(ends, Flags)); \
        if (mask != 0) return i + __builtin_ctzll(mask);                      \
    }                                                                         \
    return WIDTH

static void set_up(void) {
    seed_random(23);
    for (int row = 0; row < ROWS; row++) {
        int common = random_int(WIDTH + WIDTH / 4);
        for (int i = 0; i < WIDTH; i++) {
            int noise = i < common ? 0 : random_int(16);
            words[row][i] = 'a' + (i + noise) % 26;
            keys[row][i] = i * 7 + noise;
            curves[row][i] = i + noise + random_int(8) / 64.0f;
            sets[row][i] = (int64_t)i << noise;
        }
    }
}

static int common_prefix(const int8_t *a, const int8_t *b) { FIND(Bytes, 64, uint64_t, u != v); }

static int first_other_key(const int32_t *a, const int32_t *b) { FIND(Ints, 16, uint16_t, u != v); }

static int first_apart(const float *a, const float *b) {
    FIND(Floats, 16, uint16_t, __builtin_elementwise_abs(u - v) > 0.5f);
}

static int first_extra(const int64_t *a, const int64_t *b) { FIND(Longs, 8, uint8_t, (u & ~v) != 0); }

static int first_other_letter(const int8_t *a, const int8_t *b) { FIND(Bytes, 64, uint64_t, (u | 0x20) != (v | 0x20)); }

static int compare(const int32_t *a, const int32_t *b) {
    int i = first_other_key(a, b);
    return i == WIDTH ? 0 : a[i] < b[i] ? -i - 1 : i + 1;
}

static int64_t compare_with_all(int row) {
    int64_t sum = 0;
    for (int other = 0; other < ROWS; other++) {
        sum = sum * 31 + common_prefix(words[row], words[other]);
        sum = sum * 31 + compare(keys[row], keys[other]);
        int apart = first_apart(curves[row], curves[other]);
        sum = sum * 31 + (apart == WIDTH ? -1 : apart);
        sum = sum * 31 + (first_extra(sets[row], sets[other]) == WIDTH);
        sum = sum * 31 + (first_other_letter(words[row], words[other]) == WIDTH);
    }
    return sum;
}

static int64_t iteration(void) {
    int64_t sum = 0;
    for (int row = 0; row < ROWS; row++) sum = sum * 31 + compare_with_all(row);
    return sum;
}
