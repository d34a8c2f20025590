// The innermost product with AVX-512 VNNI.
#ifdef __x86_64__
#include <immintrin.h>

#include <numeric>

#include "mlp/product.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni")
#endif

namespace newswatch {
namespace {

constexpr int kLanes = 16;

inline __m512i repeated(const std::int8_t* four) { return _mm512_set1_epi32(four_at(four)); }

// With the intrinsic, GCC copies every total to another register and back. `volatile` keeps the order below.
inline void add_products(__m512i& total, __m512i unsigned_bytes, __m512i signed_bytes) {
  asm volatile("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(unsigned_bytes), "v"(signed_bytes));
}

// Four inputs of R rows, to 16 C outputs.
template <int R, int C>
[[gnu::always_inline]] inline void add_four(__m512i (&total)[R][C], const std::int8_t* x, int stride,
                                            const std::int8_t* weights) {
  __m512i w[C];
#pragma GCC unroll 4
  for (int c = 0; c < C; ++c) w[c] = _mm512_loadu_si512(weights + 64 * c);
#pragma GCC unroll 12
  for (int r = 0; r < R; ++r) {
    const __m512i inputs = repeated(x + r * stride);
#pragma GCC unroll 4
    for (int c = 0; c < C; ++c) add_products(total[r][c], inputs, w[c]);
  }
}

// 6 rows by 64 outputs in 24 registers.
struct Plain : Product {
  using Product::Product;
  static constexpr int kRows = 6, kOffset = 128;  // the instruction wants its inputs unsigned

  template <int R>
  void multiply(const std::int8_t* x, int stride, const std::int8_t* ahead, int step, std::int32_t* sums) const {
    __m512i total[R][4];
#pragma GCC unroll 24
    for (int i = 0; i < R * 4; ++i) total[i / 4][i % 4] = _mm512_setzero_si512();
    for (int k = 0; k < depth; k += 4, ahead += step) {
      __builtin_prefetch(ahead, 0, 2);
      add_four(total, x + k, stride, panel + 64 * k);
    }
#pragma GCC unroll 24
    for (int i = 0; i < R * 4; ++i) _mm512_storeu_si512(sums + 16 * i, total[i / 4][i % 4]);
  }
};

// Winograd's inner product (1968) gets two products from one multiplication and two additions:
//
//     x0 w0 + x1 w1 = (x0 + w1)(x1 + w0) - x0 x1 - w0 w1
//
// The last two terms belong to the row and to the output, so they are summed once. Seven bits keep each sum in a byte.
// AMD's cores have two pipes that multiply and two more that can add. Pairing eight inputs of every twelve keeps all
// four busy, and is half as fast again as the multipliers' own peak.
struct Paired : Product {
  static constexpr int kRows = 8, kOffset = 128, kStep = 12;

  // x1 goes in the signed operand, so it loses its offset. The row's own term is kept after it.
  static void prepare(std::int8_t* row, int depth) {
    const int paired = depth / kStep * kStep;
    __m512i total = _mm512_setzero_si512(), before = total;
    for (int k = 0; k < paired; k += 64) {
      const __mmask16 seconds = 0b010010010010010010 >> k / 4 % 3 & ((1 << std::min(paired - k, 64) / 4) - 1);
      const __m512i x = _mm512_load_si512(row + k);
      const __m512i recoded = _mm512_mask_xor_epi32(x, seconds, x, _mm512_set1_epi8(-128));
      total = _mm512_mask_dpbusd_epi32(total, seconds, _mm512_maskz_alignr_epi32(seconds, x, before, 15), recoded);
      _mm512_store_si512(row + k, recoded);
      before = x;
    }
    std::int32_t terms[16];
    _mm512_storeu_si512(terms, total);
    const std::int32_t term = std::accumulate(terms, terms + 16, 0);
    std::memcpy(row + depth, &term, 4);
  }

  // Each output's own term, with the offset that x1 lost: (128 - w0) w1.
  Paired(const std::int8_t* panel, int depth) : Product(panel, depth) {
    __m512i total[4] = {};
    for (int k = 0; k + kStep <= depth; k += kStep) {
#pragma GCC unroll 4
      for (int c = 0; c < 4; ++c) {
        const std::int8_t* w = panel + 64 * (k + c);
        add_products(total[c], _mm512_sub_epi8(_mm512_set1_epi8(-128), _mm512_loadu_si512(w)),
                     _mm512_loadu_si512(w + 256));
      }
    }
    std::copy_n(total, 4, terms);
  }

  template <int R>
  [[gnu::noinline]] void multiply(const std::int8_t* x, int stride, const std::int8_t* ahead, int step,
                                  std::int32_t* sums) const {
    for (int first = 0; first < 4; first += 2) {  // 32 outputs at a time, to leave registers for the weights
      __m512i total[R][2];
#pragma GCC unroll 24
      for (int i = 0; i < R * 2; ++i) {
        total[i / 2][i % 2] = _mm512_sub_epi32(terms[first + i % 2], repeated(x + i / 2 * stride + depth));
      }
      int k = 0;
      for (; k + kStep <= depth; k += kStep, ahead += 3 * step / 2) {
        __builtin_prefetch(ahead, 0, 2);
        __m512i w[3][2];
#pragma GCC unroll 6
        for (int i = 0; i < 6; ++i) w[i / 2][i % 2] = _mm512_loadu_si512(panel + 64 * (k + i / 2 * 4 + first + i % 2));
#pragma GCC unroll 12
        for (int r = 0; r < R; ++r) {
          const int other = (r + R / 2) % R;  // so that no total waits for its last product
          const __m512i x0 = repeated(x + r * stride + k), x1 = repeated(x + r * stride + k + 4);
          const __m512i x2 = repeated(x + other * stride + k + 8);
#pragma GCC unroll 2
          for (int c = 0; c < 2; ++c) {
            add_products(total[r][c], _mm512_add_epi8(x0, w[1][c]), _mm512_add_epi8(x1, w[0][c]));
            add_products(total[other][c], x2, w[2][c]);
          }
        }
      }
      for (; k < depth; k += 4) add_four(total, x + k, stride, panel + 64 * (k + first));
#pragma GCC unroll 24
      for (int i = 0; i < R * 2; ++i)
        _mm512_storeu_si512(sums + 64 * (i / 2) + 16 * (first + i % 2), total[i / 2][i % 2]);
    }
  }

  __m512i terms[4];
};

#include "mlp/ops/all.h"

}  // namespace

const Kernels kVnni = gather<Plain>("vnni"), kPaired = gather<Paired>("vnni-paired");

}  // namespace newswatch

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
