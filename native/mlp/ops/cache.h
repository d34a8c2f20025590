// A decoder's attention: a few queries at a time, over keys and values that were kept from earlier.

constexpr float kNegligible = 1e-4f;  // a weight, as a share of the best, whose value is not worth reading

inline Floats widen(const std::uint16_t* halves) {
  using Halves = std::uint16_t __attribute__((vector_size(2 * kLanes)));
  return Floats(__builtin_convertvector(load<Halves>(halves), Bits) << 16);
}

// Scores to weights, the best being 1. Returns their sum.
inline float soften(float* scores, int length, int width) {
  std::fill(scores + length, scores + width, kNothing);
  const float best = largest(scores, width);
  Total total;
  for (int j = 0; j < width; j += kLanes) {
    const Floats weight = exponential(load(scores + j) - best);
    total.add(j, weight);
    store(scores + j, weight);
  }
  return total.value();
}

// `places` lists the rows of the cache that this query sees. `weights` has a row for each head.
void attend_query(const float* query, Cache cache, const std::int32_t* places, int length, Output weights, float* y) {
  const int columns = cache.columns / 2, size = columns / weights.rows;
  const float scale = 1 / std::sqrt(float(size));
  for (int j = 0; j < length; ++j) {
    const std::uint16_t* key = cache[places[j]];
    for (int head = 0; head < weights.rows; ++head) {
      Total score;
      for (int d = head * size; d < (head + 1) * size; d += 16) {
#pragma GCC unroll 4
        for (int i = 0; i < 16; i += kLanes) score.add(i, load(query + d + i) * widen(key + d + i));
      }
      weights[head][j] = score.value() * scale;
    }
  }
  std::fill_n(y, columns, 0.0f);
  for (int head = 0; head < weights.rows; ++head) {
    const float inverse = 1 / soften(weights[head], length, weights.columns);
    for (int j = 0; j < length; ++j) {
      const bool matters = weights[head][j] >= kNegligible;
      const float weight = weights[head][j] *= inverse;
      const std::uint16_t* value = cache[places[j]] + columns;
      for (int d = head * size; matters && d < (head + 1) * size; d += kLanes) {
        store(y + d, load(y + d) + weight * widen(value + d));
      }
    }
  }
}

void attend_cached(Input queries, Cache cache, Places places, int heads, Output weights, Output y) {
  for (int r = 0; r < queries.rows; ++r) {
    const std::int32_t* seen = places[places.rows == 1 ? 0 : r];
    const int length = std::find(seen, seen + places.columns, -1) - seen;
    attend_query(queries[r], cache, seen, length, {weights[r * heads], heads, weights.columns}, y[r]);
  }
}
