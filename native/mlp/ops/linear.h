// A layer: quantise each row, multiply in int8, and finish each tile while it is still in the cache.

template <int R, class P, class... Arguments>
void multiply(const P& product, int rows, Arguments... arguments) {
  if constexpr (R > 1) {
    if (rows < R) return multiply<R - 1>(product, rows, arguments...);
  }
  product.template multiply<R>(arguments...);
}

// What turns a panel's sums back into floats.
struct Columns {
  static constexpr int kVectors = Packed::kPanel / kLanes;
  Ints sum[kVectors];
  Floats scale[kVectors], bias[kVectors];
};

template <Activation activation>
inline void finish(const std::int32_t* sums, Scaling row, const Columns& columns, const float* residual, float* y,
                   int width) {
  Floats v[Columns::kVectors];
#pragma GCC unroll 16
  for (int i = 0; i < Columns::kVectors; ++i) {
    const Floats exact = __builtin_convertvector(load<Ints>(sums + i * kLanes) - row.zero * columns.sum[i], Floats);
    v[i] = activate(exact * (columns.scale[i] * row.scale) + columns.bias[i], activation);
  }
  if (__builtin_expect(width >= Packed::kPanel, 1)) {
#pragma GCC unroll 16
    for (int i = 0; i < Columns::kVectors; ++i)
      store(y + i * kLanes, residual ? v[i] + load(residual + i * kLanes) : v[i]);
  } else {
    float all[Packed::kPanel];
    std::memcpy(all, v, sizeof all);
    for (int c = 0; c < width; ++c) y[c] = residual ? all[c] + residual[c] : all[c];
  }
}

template <class P, Activation activation>
void linear_with(const Packed& layer, Input x, Input residual, Output y) {
  constexpr int kPanel = Packed::kPanel, kTileRows = P::kRows;
  const int stride = round_up(layer.depth + 4, 64) | 64;  // an odd number of lines, or rows would share cache sets
  thread_local std::vector<std::int8_t> memory;
  std::int8_t* bytes = room(memory, std::size_t(x.rows) * stride);
  thread_local std::vector<Scaling> kept;
  Scaling* scalings = room(kept, x.rows);
  for (int r = 0; r < x.rows; ++r) {
    const float* row = layer.seven_bit ? rotate(x[r], x.columns) : x[r];
    scalings[r] = quantise(row, x.columns, layer.seven_bit ? 63 : 127, P::kOffset, bytes + std::size_t(r) * stride);
    P::prepare(bytes + std::size_t(r) * stride, layer.depth);
  }

  // The tiles of one panel share out the fetching of the next, so that memory is read while the core multiplies.
  const int tiles = std::max((x.rows + kTileRows - 1) / kTileRows, 1);
  const int step = std::min(round_up((4 * kPanel + tiles - 1) / tiles, 2), 64);
  const std::size_t panel_size = std::size_t(layer.depth) * kPanel, share = std::size_t(step) * layer.depth / 4;
  alignas(64) std::int32_t sums[kTileRows * kPanel];
  for (int first = 0; first < layer.outputs; first += kPanel) {
    const std::int8_t* panel = layer.panels + first / kPanel * panel_size;
    const std::int8_t* next = first + kPanel < layer.outputs ? panel + panel_size : panel;
    const int width = layer.outputs - first;
    const P product(panel, layer.depth);
    Columns columns;
    std::memcpy(columns.sum, layer.sum + first, sizeof columns.sum);
    std::memcpy(columns.scale, layer.scale + first, sizeof columns.scale);
    std::memcpy(columns.bias, layer.bias + first, sizeof columns.bias);
    for (int top = 0; top < x.rows; top += kTileRows) {
      const int rows = std::min(x.rows - top, int{kTileRows});
      for (int r = 0; r < rows; ++r) {
        for (int c = 0; c < std::min(width, int{kPanel}); c += 16) {
          __builtin_prefetch(y[top + r] + first + c, 1);
          if (residual.data) __builtin_prefetch(residual[top + r] + first + c);
        }
      }
      const std::int8_t* ahead = next + std::min(top / kTileRows * share, panel_size - share);
      multiply<kTileRows>(product, rows, bytes + std::size_t(top) * stride, stride, ahead, step, sums);
      for (int r = 0; r < rows; ++r) {
        const float* added = residual.data ? residual[top + r] + first : nullptr;
        finish<activation>(sums + r * kPanel, scalings[top + r], columns, added, y[top + r] + first, width);
      }
    }
  }
}

template <class P>
void linear_by(const Packed& layer, Input x, Activation activation, Input residual, Output y) {
  switch (activation) {
    case Activation::kNone:
      return linear_with<P, Activation::kNone>(layer, x, residual, y);
    case Activation::kRelu:
      return linear_with<P, Activation::kRelu>(layer, x, residual, y);
    case Activation::kSilu:
      return linear_with<P, Activation::kSilu>(layer, x, residual, y);
    case Activation::kGelu:
      return linear_with<P, Activation::kGelu>(layer, x, residual, y);
  }
}

template <class SevenBit = Plain>
void linear(const Packed& layer, Input x, Activation activation, Input residual, Output y) {
  (layer.seven_bit ? linear_by<SevenBit> : linear_by<Plain>)(layer, x, activation, residual, y);
}
