// The innermost product with AVX2.
//
// VPMADDUBSW adds pairs of products in 16 bits, which saturates on unsigned inputs. Moving the input's sign onto the
// weight bounds a pair by 2 * 128 * 127, so the sums are exact.
#ifdef __x86_64__
#include <immintrin.h>

#include "mlp/kernels.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

namespace newswatch {
namespace {

constexpr int kLanes = 8, kTileRows = 2, kOffset = 0;

template <int R>
void product(const std::int8_t* x, int stride, const std::int8_t* panel, int depth, const std::int8_t* ahead, int step,
             std::int32_t* sums) {
  const __m256i ones = _mm256_set1_epi16(1);
  for (int slice = 0; slice < 2; ++slice) {  // 32 outputs at a time: there are only 16 registers
    __m256i total[R][4] = {};
    const std::int8_t* weights = panel + 128 * slice;
    for (int k = 0; k < depth; k += 4, weights += 256, ahead += step / 2) {
      __builtin_prefetch(ahead, 0, 2);
#pragma GCC unroll 2
      for (int r = 0; r < R; ++r) {
        std::int32_t four;
        std::memcpy(&four, x + r * stride + k, 4);
        const __m256i inputs = _mm256_set1_epi32(four), sizes = _mm256_abs_epi8(inputs);
#pragma GCC unroll 4
        for (int c = 0; c < 4; ++c) {
          const __m256i some = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(weights) + c);
          const __m256i pairs = _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(some, inputs));
          asm("vpaddd %1, %0, %0" : "+x"(total[r][c]) : "x"(_mm256_madd_epi16(pairs, ones)));
        }
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < R * 4; ++i) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums + 64 * (i / 4) + 32 * slice) + i % 4, total[i / 4][i % 4]);
    }
  }
}

#include "mlp/ops/all.h"

}  // namespace

const Kernels kAvx2 = gather("avx2");

}  // namespace newswatch

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
