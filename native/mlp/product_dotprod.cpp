// The innermost product with Arm's dot-product instructions, which cores have had since Armv8.2.
#ifdef __aarch64__
#include <arm_neon.h>

#include "mlp/product.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("dotprod"))), apply_to = function)
#else
#pragma GCC target("arch=armv8.2-a+dotprod")
#endif

namespace newswatch {
namespace {

constexpr int kLanes = 4;

inline void add_products(int32x4_t& total, int8x16_t inputs, int8x16_t weights) {
  asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(total) : "w"(inputs), "w"(weights));
}

// 6 rows by 16 outputs, in 24 of the 32 registers.
struct Plain : Product {
  using Product::Product;
  static constexpr int kRows = 6;

  template <int R>
  [[gnu::noinline]] void multiply(const std::int8_t* x, int stride, const std::int8_t* ahead, int step,
                                  std::int32_t* sums) const {
    for (int first = 0; first < 64; first += 16) {
      int32x4_t total[R][4] = {};
      for (int k = 0; k < depth; k += 4, ahead += step / 4) {
        __builtin_prefetch(ahead, 0, 2);
        int8x16_t w[4];
#pragma GCC unroll 4
        for (int c = 0; c < 4; ++c) w[c] = vld1q_s8(panel + 64 * k + 4 * first + 16 * c);
#pragma GCC unroll 6
        for (int r = 0; r < R; ++r) {
          const int8x16_t inputs = vreinterpretq_s8_s32(vdupq_n_s32(four_at(x + r * stride + k)));
#pragma GCC unroll 4
          for (int c = 0; c < 4; ++c) add_products(total[r][c], inputs, w[c]);
        }
      }
#pragma GCC unroll 24
      for (int i = 0; i < R * 4; ++i) vst1q_s32(sums + 64 * (i / 4) + first + 4 * (i % 4), total[i / 4][i % 4]);
    }
  }
};

#include "mlp/ops/all.h"

}  // namespace

const Kernels kDotProd = gather<Plain>("dotprod");

}  // namespace newswatch

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
