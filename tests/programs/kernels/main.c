/* Makes the calls that k.Oracle wrote to calls.c, and compares their outcomes with the JVM's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static int calls, wrong;

static void check(bool holds, int line) {
    if (!holds && wrong++ < 20) printf("line %d of calls.c differs\n", line);
}

static void same_integer(int64_t a, int64_t b, int line) { check(a == b, line); }

/* Java does not say which NaN an operation gives. */
static void same_real(double a, double b, int line) {
    check(isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b), line);
}

#define SAME(a, b) _Generic(a, float: same_real, double: same_real, default: same_integer)(a, b, __LINE__)
#define CALL(call, status) (calls++, check(call == status, __LINE__))

int main(void) {
#include "calls.c"
    printf("%d calls, %d wrong\n", calls, wrong);
    return wrong != 0;
}
