// Each sum keeps its order. Its terms come in vectors, or several sums run side by side.

#include "port.h"

enum { BODIES = 1000, STEPS = 4, SAMPLES = 20000, LANES = 8 };

static double x[BODIES], y[BODIES], z[BODIES], mass[BODIES], pull[BODIES];
static float observed[SAMPLES], expected[SAMPLES];

static void set_up(void) {
    seed_random(21);
    for (int i = 0; i < BODIES; i++) {
        x[i] = random_double();
        y[i] = random_double();
        z[i] = random_double();
        mass[i] = 0.5 + random_double();
    }
    for (int i = 0; i < SAMPLES; i++) {
        observed[i] = random_int(1000);
        expected[i] = 1 + random_int(1000);
    }
}

static void accelerate(void) {
    typedef double Lanes __attribute__((ext_vector_type(LANES), aligned(8)));
    for (int i = 0; i < BODIES; i += LANES) {
        Lanes ax = 0, ay = 0, az = 0;
        for (int j = 0; j < BODIES; j++) {
            Lanes dx = x[j] - *(Lanes *)&x[i], dy = y[j] - *(Lanes *)&y[i], dz = z[j] - *(Lanes *)&z[i];
            Lanes squared = dx * dx + dy * dy + dz * dz + 1e-3;
            Lanes scale = mass[j] / (squared * __builtin_elementwise_sqrt(squared));
            ax += dx * scale;
            ay += dy * scale;
            az += dz * scale;
        }
        *(Lanes *)&pull[i] = ax + 2 * ay + 3 * az;
    }
}

static double potential(void) {
    double energy = 0;
    for (int i = 0; i < BODIES; i++) {
        for (int j = i + 1; j < BODIES; j++) {
            double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            energy += -(mass[i] * mass[j] / sqrt(dx * dx + dy * dy + dz * dz));
        }
    }
    return energy;
}

static float residuals(float bias) {
    float sum = 0;
    for (int i = 0; i < SAMPLES; i++) sum += (observed[i] - bias) / sqrtf(expected[i]);
    return sum;
}

static int64_t iteration(void) {
    int64_t sum = 0;
    for (int step = 0; step < STEPS; step++) {
        // Without this the compiler could see that every step is the same.
        __asm__ volatile("" ::: "memory");
        accelerate();
        for (int i = 0; i < BODIES; i++) sum = sum * 31 + double_bits(pull[i]);
        sum = sum * 31 + double_bits(potential());
        for (int bias = 0; bias < 25; bias++) sum = sum * 31 + float_bits(residuals(bias));
    }
    return sum;
}
