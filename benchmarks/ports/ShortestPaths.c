// A search finds its extreme in vectors first, and then that value's first place. Stores are masked.

#include "port.h"

enum { NODES = 800, SMALL = 160, FAR = 1 << 29, SAMPLES = 30000, CHUNK = 32 };

static int32_t weights[NODES][NODES], table[SMALL][SMALL], distance[NODES], parent[NODES];
static bool settled[NODES];
static float samples[SAMPLES];

static void set_up(void) {
    seed_random(22);
    for (int i = 0; i < NODES; i++) {
        for (int j = 0; j < NODES; j++) weights[i][j] = 1 + random_int(10000);
    }
    for (int i = 0; i < SAMPLES; i++) samples[i] = (float)random_double();
}

static int nearest_unsettled(void) {
    int32_t best = FAR;
    for (int node = 0; node < NODES; node++) {
        int32_t candidate = settled[node] ? FAR : distance[node];
        best = candidate < best ? candidate : best;
    }
    if (best == FAR) return -1;
    int node = 0;
    for (;; node += CHUNK) {
        int found = 0;
        for (int k = node; k < node + CHUNK; k++) found |= !settled[k] & (distance[k] == best);
        if (found) break;
    }
    while (settled[node] || distance[node] != best) node++;
    return node;
}

static void relax(int from) {
    int32_t base = distance[from];
    for (int to = 0; to < NODES; to++) {
        if (base + weights[from][to] < distance[to]) {
            distance[to] = base + weights[from][to];
            parent[to] = from;
        }
    }
}

static int64_t dijkstra(int source) {
    for (int node = 0; node < NODES; node++) {
        distance[node] = FAR;
        parent[node] = -1;
        settled[node] = false;
    }
    distance[source] = 0;
    for (int node = nearest_unsettled(); node >= 0; node = nearest_unsettled()) {
        settled[node] = true;
        relax(node);
    }
    int64_t sum = 0;
    for (int node = 0; node < NODES; node++) sum = sum * 31 + distance[node] + parent[node];
    return sum;
}

static int64_t all_pairs(void) {
    for (int i = 0; i < SMALL; i++) memcpy(table[i], weights[i], sizeof table[i]);
    for (int k = 0; k < SMALL; k++) {
        for (int i = 0; i < SMALL; i++) {
            // No weight is negative, so the loop leaves this element as it is.
            int32_t first_leg = table[i][k];
            for (int j = 0; j < SMALL; j++) {
                if (first_leg + table[k][j] < table[i][j]) table[i][j] = first_leg + table[k][j];
            }
        }
    }
    int64_t sum = 0;
    for (int i = 0; i < SMALL; i++) sum = sum * 31 + table[i][SMALL / 2];
    return sum;
}

static int peak(int from, int to) {
    int best = from;
    for (int i = from + 1; i < to; i += CHUNK) {
        int end = i + CHUNK < to ? i + CHUNK : to, found = end < i + CHUNK;
        if (!found) {
#pragma clang loop unroll(disable) vectorize(enable)
            for (int k = i; k < i + CHUNK; k++) found |= samples[k] > samples[best];
        }
        for (int k = i; found && k < end; k++) best = samples[k] > samples[best] ? k : best;
    }
    return best;
}

static int64_t iteration(void) {
    int64_t sum = all_pairs();
    for (int source = 0; source < 6; source++) sum = sum * 31 + dijkstra(source);
    for (int window = 0; window < 1000; window++) sum = sum * 31 + peak(25 * window, 25 * window + 4000);
    return sum;
}
