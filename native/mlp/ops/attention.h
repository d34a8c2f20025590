// Self-attention in floats, a few queries at a time, so that their scores never leave the cache.

constexpr int kQueries = 6;

template <int V>
inline void multiply_tile(const float* a, int a_stride, const float* b, int b_stride, int depth, float* c,
                          int c_stride) {
  Floats total[kQueries][V] = {};
  for (int k = 0; k < depth; ++k, b += b_stride) {
#pragma GCC unroll 6
    for (int r = 0; r < kQueries; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < V; ++v) total[r][v] += a[r * a_stride + k] * load(b + v * kLanes);
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < kQueries * V; ++i) store(c + i / V * c_stride + i % V * kLanes, total[i / V][i % V]);
}

// c[kQueries, width] = a[kQueries, depth] b[depth, width]. The width is a multiple of 16.
void multiply(const float* a, int a_stride, const float* b, int b_stride, int depth, int width, float* c,
              int c_stride) {
  int i = 0;
  for (; i + 2 * kLanes <= width; i += 2 * kLanes)
    multiply_tile<2>(a, a_stride, b + i, b_stride, depth, c + i, c_stride);
  if (i < width) multiply_tile<1>(a, a_stride, b + i, b_stride, depth, c + i, c_stride);
}

// Leaves the weights unnormalised, and returns their sum.
inline float weigh(float* scores, int length, int width) {
  std::fill(scores + length, scores + width, kNothing);
  const float best = largest(scores, width);
  Total total;
  for (int j = 0; j < width; j += kLanes) {
    const Floats weights = exponential(load(scores + j) - best);
    total.add(j, weights);
    store(scores + j, weights);
  }
  return total.value();
}

// `qkv` and `y` hold one sequence.
void attend_head(Input qkv, int head, int size, const Positions* positions, Output y) {
  const int length = qkv.rows, width = round_up(length, 16), wide = width + 16, column = head * size;
  thread_local std::vector<float> memory;
  float* keys = room(memory, (2 * size + kQueries) * width + kQueries * (wide + 3 * size));
  float *values = keys + size * width, *scores = values + size * width, *shifted = scores + kQueries * width;
  float *queries = shifted + kQueries * wide, *mixed = queries + 2 * kQueries * size;
  for (int j = 0; j < length; ++j) {
    const float* key = qkv[j] + y.columns + column;
    for (int d = 0; d < size; ++d) keys[d * width + j] = key[d];
    std::memcpy(values + j * size, key + y.columns, 4 * size);
  }
  for (int d = 0; d < size; ++d) std::fill(keys + d * width + length, keys + (d + 1) * width, 0.0f);

  const float scale = 1 / std::sqrt(float(size));
  for (int top = 0; top < length; top += kQueries) {
    const int rows = std::min(length - top, int{kQueries});
    for (int kind = 0; kind < (positions ? 2 : 1); ++kind) {
      for (int r = 0; r < kQueries; ++r) {
        const float* query = qkv[top + std::min(r, rows - 1)] + column;
        for (int d = 0; d < size; d += kLanes) {
          const Floats bias = positions ? load(positions->query_bias[kind] + column + d) : Floats{};
          store(queries + (kind * kQueries + r) * size + d, (load(query + d) + bias) * scale);
        }
      }
    }
    multiply(queries, size, keys, width, size, width, scores, width);
    if (positions) {  // the last query is the farthest past key 0: each earlier one starts a column later
      const float* nearby = positions->keys[column] + positions->longest() - (top + rows);
      multiply(queries + kQueries * size, size, nearby, positions->keys.columns, size, round_up(length + rows - 1, 16),
               shifted, wide);
      for (int r = 0; r < rows; ++r) {
        for (int j = 0; j < length; ++j) scores[r * width + j] += shifted[r * wide + rows - 1 - r + j];
      }
    }
    float sums[kQueries];
    for (int r = 0; r < rows; ++r) sums[r] = weigh(scores + r * width, length, width);
    multiply(scores, width, values, size, length, size, mixed, size);
    for (int r = 0; r < rows; ++r) {
      for (int d = 0; d < size; d += kLanes) store(y[top + r] + column + d, load(mixed + r * size + d) * (1 / sums[r]));
    }
  }
}

void attend(Input qkv, const Lengths& lengths, int heads, const Positions* positions, Output y) {
  for (int head = 0; head < heads; ++head) {
    int first = 0;
    for (int length : lengths) {
      attend_head({qkv[first], length, qkv.columns}, head, y.columns / heads, positions, {y[first], length, y.columns});
      first += length;
    }
  }
}
