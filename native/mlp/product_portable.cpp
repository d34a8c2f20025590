// The innermost product in plain C++, for processors that have none of the other instruction sets.
#include "mlp/product.h"

namespace newswatch {
namespace {

constexpr int kLanes = 4;

struct Plain : Product {
  using Product::Product;
  static constexpr int kRows = 4;

  template <int R>
  void multiply(const std::int8_t* x, int stride, const std::int8_t*, int, std::int32_t* sums) const {
    std::int32_t total[R][Packed::kPanel] = {};
    for (int k = 0; k < depth; k += 4) {
      std::int16_t weights[4][Packed::kPanel];  // one input a row, so that compilers vectorise along the outputs
      for (int c = 0; c < Packed::kPanel; ++c) {
        for (int i = 0; i < 4; ++i) weights[i][c] = panel[k * Packed::kPanel + 4 * c + i];
      }
      for (int r = 0; r < R; ++r) {
        const std::int8_t* in = x + r * stride + k;
        for (int c = 0; c < Packed::kPanel; ++c) {  // a pair is at most 2 * 128 * 127, which 16 bits hold
          total[r][c] += std::int16_t(in[0] * weights[0][c] + in[1] * weights[1][c]) +
                         std::int16_t(in[2] * weights[2][c] + in[3] * weights[3][c]);
        }
      }
    }
    std::memcpy(sums, total, sizeof total);
  }
};

#include "mlp/ops/all.h"

}  // namespace

const Kernels kPortable = gather<Plain>("portable");

}  // namespace newswatch
