// The innermost product with AVX2. VPMADDUBSW adds pairs of products in 16 bits, and saturates.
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

inline __m256i repeated(const std::int8_t* four) { return _mm256_set1_epi32(four_at(four)); }
inline __m256i loaded(const std::int8_t* bytes) { return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes)); }
inline void save(std::int32_t* to, __m256i sums) { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), sums); }

// With the intrinsic, GCC copies every total to another register and back.
inline void add_pairs(__m256i& total, __m256i pairs) {
  asm("vpaddd %1, %0, %0" : "+x"(total) : "x"(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))));
}

// Moving the input's sign onto the weight bounds a pair by 2 * 128 * 127, so the sums are exact.
struct Plain : Product {
  using Product::Product;
  static constexpr int kRows = 2;

  template <int R>
  void multiply(const std::int8_t* x, int stride, const std::int8_t* ahead, int step, std::int32_t* sums) const {
    for (int first = 0; first < 64; first += 32) {  // there are only 16 registers
      __m256i total[R][4] = {};
      for (int k = 0; k < depth; k += 4, ahead += step / 2) {
        __builtin_prefetch(ahead, 0, 2);
#pragma GCC unroll 2
        for (int r = 0; r < R; ++r) {
          const __m256i inputs = repeated(x + r * stride + k), sizes = _mm256_abs_epi8(inputs);
#pragma GCC unroll 4
          for (int c = 0; c < 4; ++c) {
            const __m256i weights = loaded(panel + 64 * k + 4 * first + 32 * c);
            add_pairs(total[r][c], _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(weights, inputs)));
          }
        }
      }
#pragma GCC unroll 8
      for (int i = 0; i < R * 4; ++i) save(sums + 64 * (i / 4) + first + 8 * (i % 4), total[i / 4][i % 4]);
    }
  }
};

// With seven bits, even two pairs fit: 4 * 127 * 63.
struct Doubled : Product {
  using Product::Product;
  static constexpr int kRows = 5, kOffset = 64;

  template <int R>
  [[gnu::noinline]] void multiply(const std::int8_t* x, int stride, const std::int8_t* ahead, int step,
                                  std::int32_t* sums) const {
    for (int first = 0; first < 64; first += 16) {
      __m256i total[R][2] = {};
      for (int k = 0; k < depth; k += 8, ahead += step / 2) {
        __builtin_prefetch(ahead, 0, 2);
        const std::int8_t* w = panel + 64 * k + 4 * first;
#pragma GCC unroll 10
        for (int r = 0; r < R; ++r) {
          const __m256i x0 = repeated(x + r * stride + k), x1 = repeated(x + r * stride + k + 4);
#pragma GCC unroll 2
          for (int c = 0; c < 2; ++c) {
            add_pairs(total[r][c], _mm256_add_epi16(_mm256_maddubs_epi16(x0, loaded(w + 32 * c)),
                                                    _mm256_maddubs_epi16(x1, loaded(w + 256 + 32 * c))));
          }
        }
      }
#pragma GCC unroll 10
      for (int i = 0; i < R * 2; ++i) save(sums + 64 * (i / 2) + first + 8 * (i % 2), total[i / 2][i % 2]);
    }
  }
};

#include "mlp/ops/all.h"

}  // namespace

const Kernels kAvx2 = gather<Doubled>("avx2");

}  // namespace newswatch

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
