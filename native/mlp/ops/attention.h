// Self-attention in int8: a sequence's keys, and then its values, are packed as the weights of a layer.

constexpr int kQueries = 24;  // at a time, so that their scores never leave the cache

// A layer made while the network runs, with no bias.
struct Made {
  std::vector<float> floats;
  std::vector<std::int32_t> ints;
  float* scale;
  std::int32_t *sum, *fours;

  Packed reset(int inputs, int outputs) {
    const int width = round_up(outputs, Packed::kPanel);
    Packed layer;
    layer.inputs = layer.depth = inputs, layer.outputs = width;
    layer.scale = scale = room(floats, 2 * width), layer.bias = scale + width;
    layer.sum = sum = room(ints, width + width * inputs / 4), fours = sum + width;
    layer.panels = reinterpret_cast<const std::int8_t*>(fours);
    std::fill_n(scale, 2 * width, 0.0f);
    std::fill_n(sum, width + width * inputs / 4, 0);
    return layer;
  }

  // Where an output keeps its first four inputs. The next four are a panel's width further on.
  std::int32_t* column(int output, int inputs) const {
    return fours + output / Packed::kPanel * (inputs / 4 * Packed::kPanel) + output % Packed::kPanel;
  }
};

inline Ints whole(Floats x) { return Ints(x + kRounder) - Ints(splat(kRounder)); }
inline Floats magnitude(Floats x) { return larger(x, -x); }

// One output a key. What all keys share changes no weight, so it is taken out to spare the precision.
Packed pack_keys(Input qkv, int column, int size, Made& made, float* mean) {
  const Packed layer = made.reset(size, qkv.rows);
  std::fill_n(mean, size, 0.0f);
  for (int j = 0; j < qkv.rows; ++j) {
    for (int d = 0; d < size; d += kLanes) store(mean + d, load(mean + d) + load(qkv[j] + column + d));
  }
  for (int d = 0; d < size; ++d) mean[d] /= qkv.rows;
  for (int j = 0; j < qkv.rows; ++j) {
    const float* key = qkv[j] + column;
    Floats most = splat(1e-20f);
    for (int d = 0; d < size; d += kLanes) most = larger(magnitude(load(key + d) - load(mean + d)), most);
    const float inverse = 1 / (made.scale[j] = largest(most) / 127);
    std::int32_t* fours = made.column(j, size);
    Total sum;
    for (int d = 0; d < size; d += kLanes) {
      using Bytes = std::int8_t __attribute__((vector_size(kLanes)));
      const Bytes bytes = __builtin_convertvector(whole((load(key + d) - load(mean + d)) * inverse), Bytes);
      sum.add(d, __builtin_convertvector(__builtin_convertvector(bytes, Ints), Floats));
      for (int i = 0; i < kLanes; i += 4) {
        std::memcpy(fours + (d + i) / 4 * Packed::kPanel, reinterpret_cast<const char*>(&bytes) + i, 4);
      }
    }
    made.sum[j] = sum.value();
  }
  return layer;
}

// One output a channel of the values, and one input a position.
Packed pack_values(Input qkv, int column, int size, int inputs, Made& made) {
  const Packed layer = made.reset(inputs, size);
  for (int d = 0; d < size; d += kLanes) {
    Floats most = splat(1e-20f);
    for (int j = 0; j < qkv.rows; ++j) most = larger(magnitude(load(qkv[j] + column + d)), most);
    store(made.scale + d, most / 127.0f);
    const Floats inverse = 127.0f / most;
    Ints sum{};
    for (int first = 0; first < qkv.rows; first += 4) {
      Bits fours{};
      for (int j = first; j < std::min(first + 4, qkv.rows); ++j) {
        const Ints value = whole(load(qkv[j] + column + d) * inverse);
        sum += value;
        fours |= (Bits(value) & 255) << 8 * (j - first);
      }
      std::memcpy(made.column(d, inputs) + first / 4 * Packed::kPanel, &fours, sizeof fours);
    }
    std::memcpy(made.sum + d, &sum, sizeof sum);
  }
  return layer;
}

// Scores to whole-number weights, the best being 254, which the product then takes with no further rounding.
inline float weigh(float* scores, int length, int width, float* weights) {
  std::fill(scores + length, scores + width, kNothing);
  const float best = largest(scores, width);
  Total total;
  for (int j = 0; j < width; j += kLanes) {
    const Floats weight = (exponential(load(scores + j) - best) * 254.0f + kRounder) - kRounder;
    total.add(j, weight);
    store(weights + j, weight);
  }
  return total.value();
}

// `qkv` and `y` hold one sequence.
void attend_head(Input qkv, int head, int size, const Positions* positions, Output y) {
  const int length = qkv.rows, width = round_up(length, 16), column = head * size;
  const int wide = round_up(length + kQueries, Packed::kPanel) + Packed::kPanel;
  thread_local Made made_keys, made_values;
  thread_local std::vector<float> memory;
  float* queries = room(memory, kQueries * (2 * size + Packed::kPanel + 2 * wide));
  float *scores = queries + kQueries * size, *spare = scores + kQueries * wide, *mixed = spare + kQueries * wide;
  const Packed keys = pack_keys(qkv, y.columns + column, size, made_keys, queries);
  const Packed values = pack_values(qkv, 2 * y.columns + column, size, width, made_values);

  for (int top = 0; top < length; top += kQueries) {
    const int rows = std::min(length - top, int{kQueries});
    const auto score = [&](const Packed& layer, int kind, float* into) {
      const float scale = 1 / std::sqrt(float(size));
      for (int r = 0; r < rows; ++r) {
        for (int d = 0; d < size; d += kLanes) {
          const Floats bias = positions ? load(positions->query_bias[kind] + column + d) : Floats{};
          store(queries + r * size + d, (load(qkv[top + r] + column + d) + bias) * scale);
        }
      }
      linear(layer, {queries, rows, size}, Activation::kNone, {}, {into, rows, layer.outputs});
    };
    score(keys, 0, scores);
    if (positions) {  // the last query is the farthest past key 0: each earlier one starts a distance later
      const int nearest = positions->longest() - (top + rows);
      int first = nearest;
      const Packed nearby = positions->heads[head].slice(first, round_up(nearest + rows - 1 + length, Packed::kPanel));
      score(nearby, 1, spare);
      for (int r = 0; r < rows; ++r) {
        const float* shifted = spare + r * nearby.outputs + nearest - first + rows - 1 - r;
        float* row = scores + r * keys.outputs;
        for (int j = 0; j < length; j += kLanes) store(row + j, load(row + j) + load(shifted + j));
      }
    }
    float sums[kQueries];
    for (int r = 0; r < rows; ++r) sums[r] = weigh(scores + r * keys.outputs, length, width, spare + r * width);
    linear(values, {spare, rows, width}, Activation::kNone, {}, {mixed, rows, values.outputs});
    for (int r = 0; r < rows; ++r) {
      for (int d = 0; d < size; d += kLanes) {
        store(y[top + r] + column + d, load(mixed + r * values.outputs + d) * (1 / sums[r]));
      }
    }
  }
}

void attend(Input qkv, const Lengths& lengths, int heads, const Positions* positions, Output y) {
  int first = 0;
  for (int length : lengths) {
    for (int head = 0; length && head < heads; ++head) {
      attend_head({qkv[first], length, qkv.columns}, head, y.columns / heads, positions, {y[first], length, y.columns});
    }
    first += length;
  }
}
