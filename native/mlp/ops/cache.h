// A decoder's attention: a few queries at a time, over keys and values that were kept from earlier.

constexpr int kAhead = 3;  // rows of a cache

inline Floats widen(const std::uint16_t* halves) {
  using Halves = std::uint16_t __attribute__((vector_size(2 * kLanes)));
  return Floats(__builtin_convertvector(load<Halves>(halves), Bits) << 16);
}

// Scores to weights that add up to 1.
inline void soften(float* scores, int length, int width) {
  std::fill(scores + length, scores + width, kNothing);
  const float best = largest(scores, width);
  Total total;
  for (int j = 0; j < width; j += kLanes) {
    const Floats weight = exponential(load(scores + j) - best);
    total.add(j, weight);
    store(scores + j, weight);
  }
  const float inverse = 1 / total.value();
  for (int j = 0; j < width; j += kLanes) store(scores + j, load(scores + j) * inverse);
}

// `places` lists the rows of the cache that this query sees. `weights` has a row for each head.
// Reading the cache is the cost, so each of its rows is read whole, and fetched ahead.
void attend_query(const float* query, Cache cache, const std::int32_t* places, int length, Output weights, float* y) {
  const int columns = cache.columns / 2, size = columns / weights.rows;
  const float scale = 1 / std::sqrt(float(size));
  const auto row = [&](int j) { return cache[places[std::min(j, length - 1)]]; };
  for (int j = 0; j < length; ++j) {
    const std::uint16_t *key = row(j), *ahead = row(j + kAhead);
    for (int head = 0; head < weights.rows; ++head) {
      Total score;
      for (int d = head * size; d < (head + 1) * size; d += 16) {
        __builtin_prefetch(ahead + d);
#pragma GCC unroll 4
        for (int i = 0; i < 16; i += kLanes) score.add(i, load(query + d + i) * widen(key + d + i));
      }
      weights[head][j] = score.value() * scale;
    }
  }
  for (int head = 0; head < weights.rows; ++head) soften(weights[head], length, weights.columns);
  std::fill_n(y, columns, 0.0f);
  for (int j = 0; j < length; ++j) {
    const std::uint16_t *value = row(j) + columns, *ahead = row(j + kAhead) + columns;
    for (int head = 0; head < weights.rows; ++head) {
      const float weight = weights[head][j];
      for (int d = head * size; d < (head + 1) * size; d += kLanes) {
        __builtin_prefetch(ahead + d);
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
