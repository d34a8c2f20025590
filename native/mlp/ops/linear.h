// A layer: quantise each row, multiply in int8, and finish each tile while it is still in the cache.

// A row is scale * (byte - zero). Its own range is used in full, which doubles the precision after a ReLU or SiLU.
struct Scaling {
  float scale;
  std::int32_t zero;
};

Scaling quantise(const float* row, int size, std::int8_t* bytes) {
  Floats low{}, high{};
  for (int i = 0; i < size; i += kLanes) {
    const Floats v = load_some(row + i, size - i, 0);
    low = smaller(v, low), high = larger(v, high);
  }
  const float below = std::min(largest(-low), 1e30f), above = std::min(largest(high), 1e30f);
  const float scale = std::max((above + below) / 254, 1e-30f), inverse = 1 / scale;
  const int zero = int(below * inverse + 0.5f) - 127 + kOffset;
  for (int i = 0; i < size; ++i) {
    const float rounded = row[i] * inverse + (kRounder + zero);
    std::int32_t bits;
    std::memcpy(&bits, &rounded, 4);
    bytes[i] = std::int8_t(bits);
  }
  return {scale, zero};
}

template <int R = kTileRows, class... Arguments>
void product_of(int rows, Arguments... arguments) {
  if constexpr (R > 1) {
    if (rows < R) return product_of<R - 1>(rows, arguments...);
  }
  product<R>(arguments...);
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

template <Activation activation>
void linear_with(const Packed& layer, Input x, Input residual, Output y) {
  constexpr int kPanel = Packed::kPanel;
  const int stride = round_up(layer.depth, 64) | 64;  // an odd number of lines, or rows would share cache sets
  thread_local std::vector<std::int8_t> memory;
  std::int8_t* bytes = room(memory, std::size_t(x.rows) * stride);
  thread_local std::vector<Scaling> kept;
  Scaling* scalings = room(kept, x.rows);
  for (int r = 0; r < x.rows; ++r) scalings[r] = quantise(x[r], x.columns, bytes + std::size_t(r) * stride);

  // The tiles of one panel share out the fetching of the next, so that memory is read while the core multiplies.
  const int tiles = std::max((x.rows + kTileRows - 1) / kTileRows, 1);
  const int step = std::min(round_up((4 * kPanel + tiles - 1) / tiles, 2), 64);
  const std::size_t panel_size = std::size_t(layer.depth) * kPanel, share = std::size_t(step) * layer.depth / 4;
  alignas(64) std::int32_t sums[kTileRows * kPanel];
  for (int first = 0; first < layer.outputs; first += kPanel) {
    const std::int8_t* panel = layer.panels + first / kPanel * panel_size;
    const std::int8_t* next = first + kPanel < layer.outputs ? panel + panel_size : panel;
    const int width = layer.outputs - first;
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
      product_of(rows, bytes + std::size_t(top) * stride, stride, panel, layer.depth, ahead, step, sums);
      for (int r = 0; r < rows; ++r) {
        const float* added = residual.data ? residual[top + r] + first : nullptr;
        finish<activation>(sums + r * kPanel, scalings[top + r], columns, added, y[top + r] + first, width);
      }
    }
  }
}

void linear(const Packed& layer, Input x, Activation activation, Input residual, Output y) {
  switch (activation) {
    case Activation::kNone:
      return linear_with<Activation::kNone>(layer, x, residual, y);
    case Activation::kRelu:
      return linear_with<Activation::kRelu>(layer, x, residual, y);
    case Activation::kSilu:
      return linear_with<Activation::kSilu>(layer, x, residual, y);
    case Activation::kGelu:
      return linear_with<Activation::kGelu>(layer, x, residual, y);
  }
}
