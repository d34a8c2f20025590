// The innermost product with the 256-bit VNNI of Intel's desktop and small cores, which have no AVX-512.
#ifdef __x86_64__
#include <immintrin.h>

#include "mlp/product.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

namespace newswatch {
namespace {

constexpr int kLanes = 8;

// Without the prefix, the assembler would write the AVX-512 form of the same instruction.
inline void add_products(__m256i& total, __m256i unsigned_bytes, __m256i signed_bytes) {
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(total) : "x"(unsigned_bytes), "x"(signed_bytes));
}

// 6 rows by 16 outputs, in 12 of the 16 registers.
struct Plain : Product {
  using Product::Product;
  static constexpr int kRows = 6, kOffset = 128;  // the instruction wants its inputs unsigned

  template <int R>
  [[gnu::noinline]] void multiply(const std::int8_t* x, int stride, const std::int8_t* ahead, int step,
                                  std::int32_t* sums) const {
    for (int first = 0; first < 64; first += 16) {
      __m256i total[R][2] = {};
      for (int k = 0; k < depth; k += 4, ahead += step / 4) {
        __builtin_prefetch(ahead, 0, 2);
        const auto* weights = reinterpret_cast<const __m256i*>(panel + 64 * k + 4 * first);
        const __m256i w0 = _mm256_loadu_si256(weights), w1 = _mm256_loadu_si256(weights + 1);
#pragma GCC unroll 6
        for (int r = 0; r < R; ++r) {
          const __m256i inputs = _mm256_set1_epi32(four_at(x + r * stride + k));
          add_products(total[r][0], inputs, w0);
          add_products(total[r][1], inputs, w1);
        }
      }
#pragma GCC unroll 12
      for (int i = 0; i < R * 2; ++i) {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums + 64 * (i / 2) + first) + i % 2, total[i / 2][i % 2]);
      }
    }
  }
};

#include "mlp/ops/all.h"

}  // namespace

const Kernels kAvxVnni = gather<Plain>("avx-vnni");

}  // namespace newswatch

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
