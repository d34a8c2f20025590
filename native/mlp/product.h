// What the innermost products have in common. Each instruction set derives one for any layer, and one for seven bits.
//
// A product is made for each panel. `multiply<R>(x, stride, ahead, step, sums)` gives the exact sums of R rows of
// bytes, for R up to its `kRows`. For every four inputs it also fetches `step` bytes of the next panel, from `ahead`
// on.
#pragma once

#include "mlp/kernels.h"

namespace newswatch {

struct Product {
  static constexpr int kOffset = 0;  // added to each input

  // May recode a row of bytes, and use the four bytes after it.
  static void prepare(std::int8_t*, int) {}

  Product(const std::int8_t* panel, int depth) : panel(panel), depth(depth) {}

  const std::int8_t* panel;
  int depth;
};

inline std::int32_t four_at(const std::int8_t* bytes) {
  std::int32_t four;
  std::memcpy(&four, bytes, 4);
  return four;
}

}  // namespace newswatch
