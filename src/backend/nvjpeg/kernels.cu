// Resizing and normalizing on the GPU. tensor/gpu_plans.rs describes the tables.
//
// The driver compiles kernels.ptx for whichever GPU there is. After a change here, run
// scripts/make-kernels, which needs only Clang.

#define KERNEL extern "C" __attribute__((global)) void
#define HELPER static __attribute__((device))

typedef unsigned char Level;

HELPER int thread_number() {
    return __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
}

HELPER float weight_of(int bits) { return __builtin_bit_cast(float, bits); }

HELPER Level rounded(float value) { return value < 0 ? 0 : value > 255 ? 255 : (Level)(value + 0.5f); }

// One thread makes one pixel of an image that has the result's width and the source's height.
KERNEL resample_across(const Level* stored, float* between, const int* taps, int width, int source_height,
                       int origin, int across, int down, int rounds) {
    int pixel = thread_number();
    if (pixel >= width * source_height) return;
    int x = pixel % width;
    const Level* row = stored + 3L * (origin + pixel / width * down);
    float sums[3] = {0, 0, 0};
    for (int tap = taps[x]; tap < taps[x + 1]; tap += 2) {
        const Level* source = row + 3L * taps[tap] * across;
        for (int c = 0; c < 3; c++) sums[c] += source[c] * weight_of(taps[tap + 1]);
    }
    for (int c = 0; c < 3; c++) between[3L * pixel + c] = rounds ? rounded(sums[c]) : sums[c];
}

// One thread makes one pixel of the result. `pad` has red in its lowest byte.
KERNEL resample_down(const float* between, Level* fitted, const int* taps, int width, int height, int pad) {
    int pixel = thread_number();
    if (pixel >= width * height) return;
    int x = pixel % width;
    const int* row = taps + width + pixel / width;
    bool is_padding = taps[x] == taps[x + 1] || row[0] == row[1];
    float sums[3] = {0, 0, 0};
    for (int tap = row[0]; tap < row[1]; tap += 2) {
        const float* source = between + 3L * (taps[tap] * width + x);
        for (int c = 0; c < 3; c++) sums[c] += source[c] * weight_of(taps[tap + 1]);
    }
    for (int c = 0; c < 3; c++) fitted[3L * pixel + c] = is_padding ? pad >> 8 * c : rounded(sums[c]);
}

// One thread writes one pixel's three values. They are copied as bytes, so any element type serves.
KERNEL normalize(const Level* fitted, char* input, const char* values, int pixels, int element_bytes,
                 int is_planar, int is_bgr) {
    int pixel = thread_number();
    if (pixel >= pixels) return;
    for (int c = 0; c < 3; c++) {
        const char* from = values + (256 * c + fitted[3L * pixel + (is_bgr ? 2 - c : c)]) * element_bytes;
        char* to = input + (is_planar ? 1L * c * pixels + pixel : 3L * pixel + c) * element_bytes;
        for (int byte = 0; byte < element_bytes; byte++) to[byte] = from[byte];
    }
}
