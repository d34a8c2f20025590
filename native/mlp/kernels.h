// The operations that networks are written over, compiled once for each instruction set.
//
// Every set gives the same bits: integer products are exact, and floats are added in one order with no fused
// multiply-add. A row's result never depends on other sequences in the pass.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "mlp/matrix.h"

namespace newswatch {

enum class Activation { kNone, kRelu, kSilu, kGelu };

// Several sequences lie one after another in the rows of a pass, with no padding.
using Lengths = std::vector<int>;

// Transformer-XL relative positions, already projected. Each head's layer scores a query against every distance from
// it to a key, from `1 - longest` to `longest - 1`.
struct Positions {
  std::vector<Packed> heads;
  Input query_bias;  // a row for content and a row for position

  int longest() const { return (heads[0].outputs + 1) / 2; }
};

// One filter a channel: a row for each tap, and the bias as the last row.
using Filters = Input;

// A row is a key and then its value, in bfloat16: the upper halves of floats.
using Cache = Rows<const std::uint16_t>;
// For each query, or once for all, the rows of a cache that it sees. -1 ends a list early.
using Places = Rows<const std::int32_t>;

struct Kernels {
  const char* name;
  // y = activation(x W + b), plus `residual` if it has data.
  void (*linear)(const Packed&, Input x, Activation, Input residual, Output y);
  // `affine` has a row of gains and a row of biases.
  void (*layer_norm)(Input x, Input affine, float epsilon, Output y);
  // Self-attention within each sequence. A row of `qkv` is its query, key and value.
  void (*attend)(Input qkv, const Lengths&, int heads, const Positions*, Output y);
  // Attention over a cache. `weights` gets a row for each query and head, of at least the places rounded up to 16.
  void (*attend_cached)(Input queries, Cache, Places, int heads, Output weights, Output y);
  // A Conformer's convolution: gated linear unit, filter along time, SiLU.
  void (*convolve)(Input x, const Lengths&, Filters, Output y);
  // 3x3 filters at stride 2 over rows of [band, channel]. With `stem`, x has one channel, and first goes through
  // those filters and a ReLU, three rows at a time: that stage is far too large to keep whole.
  void (*halve)(Input x, Filters stem, Filters, Output y);
  // One step of LSTM cells from their input, forget, candidate and output gates.
  void (*lstm)(const float* gates, int size, float* cell, float* hidden);
  // Scores to log-probabilities in place. Returns the index of the best.
  int (*log_softmax)(float* scores, int size);
};

extern const Kernels kPortable, kAvx2, kAvxVnni, kVnni, kPaired, kDotProd;

// The sets that this processor can run, fastest first.
std::vector<const Kernels*> supported();
const Kernels& kernels();
void use_kernels(const std::string& name);

}  // namespace newswatch
