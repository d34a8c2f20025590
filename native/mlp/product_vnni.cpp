// The innermost product with AVX-512 VNNI: 6 rows by 64 outputs in 24 registers.
#ifdef __x86_64__
#include <immintrin.h>

#include "mlp/kernels.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni")
#endif

namespace newswatch {
namespace {

constexpr int kLanes = 16, kTileRows = 6;
constexpr int kOffset = 128;  // the instruction wants its inputs unsigned

template <int R>
void product(const std::int8_t* x, int stride, const std::int8_t* panel, int depth, const std::int8_t* ahead, int step,
             std::int32_t* sums) {
  __m512i total[R][4];
#pragma GCC unroll 24
  for (int i = 0; i < R * 4; ++i) total[i / 4][i % 4] = _mm512_setzero_si512();
  for (int k = 0; k < depth; k += 4, panel += 256, ahead += step) {
    __builtin_prefetch(ahead, 0, 2);
    __m512i weights[4];
#pragma GCC unroll 4
    for (int c = 0; c < 4; ++c) weights[c] = _mm512_loadu_si512(panel + 64 * c);
#pragma GCC unroll 6
    for (int r = 0; r < R; ++r) {
      std::int32_t four;
      std::memcpy(&four, x + r * stride + k, 4);
      const __m512i inputs = _mm512_set1_epi32(four);
      // With the intrinsic, GCC copies every total to another register and back.
#pragma GCC unroll 4
      for (int c = 0; c < 4; ++c) asm("vpdpbusd %2, %1, %0" : "+v"(total[r][c]) : "v"(inputs), "v"(weights[c]));
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < R * 4; ++i) _mm512_storeu_si512(sums + 16 * i, total[i / 4][i % 4]);
}

#include "mlp/ops/all.h"

}  // namespace

const Kernels kVnni = gather("vnni");

}  // namespace newswatch

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
