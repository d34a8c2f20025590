// Rows of floats to rows of bytes.

// A row is scale * (byte - zero). Its own range is used in full, which doubles the precision after a ReLU or SiLU.
struct Scaling {
  float scale;
  std::int32_t zero;
};

// The bytes lie within `reach` of `offset`.
Scaling quantise(const float* row, int size, int reach, int offset, std::int8_t* bytes) {
  Floats low{}, high{};
  for (int i = 0; i < size; i += kLanes) {
    const Floats v = load_some(row + i, size - i, 0);
    low = smaller(v, low), high = larger(v, high);
  }
  const float below = std::min(largest(-low), 1e30f), above = std::min(largest(high), 1e30f);
  const float scale = std::max((above + below) / (2 * reach), 1e-30f), inverse = 1 / scale;
  const int zero = int(below * inverse + 0.5f) - reach + offset;
  for (int i = 0; i < size; ++i) {
    const float rounded = row[i] * inverse + (kRounder + zero);
    std::int32_t bits;
    std::memcpy(&bits, &rounded, 4);
    bytes[i] = std::int8_t(bits);
  }
  return {scale, zero};
}

// Sums and differences of the lanes that are `kApart`, then of those twice as far apart, and so on.
template <int kApart = 1, int... kLane>
inline Floats butterflies(Floats v, std::integer_sequence<int, kLane...> lanes) {
  if constexpr (kApart == kLanes) {
    return v;
  } else {
    const Bits signs{(kLane & kApart ? 1u << 31 : 0)...};
    return butterflies<2 * kApart>(Floats{v[kLane ^ kApart]...} + Floats(Bits(v) ^ signs), lanes);
  }
}

// The Walsh-Hadamard transform of each block. It spreads a few large inputs over all, so that none sets the scale.
const float* rotate(const float* row, int size) {
  constexpr int kVectors = Packed::kBlock / kLanes;
  thread_local std::vector<float> memory;
  float* rotated = room(memory, size);
  for (int first = 0; first < size; first += Packed::kBlock) {
    Floats v[kVectors];
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i)
      v[i] = butterflies(load(row + first + i * kLanes), std::make_integer_sequence<int, kLanes>());
#pragma GCC unroll 4
    for (int apart = 1; apart < kVectors; apart *= 2) {
#pragma GCC unroll 16
      for (int i = 0; i < kVectors; ++i) {
        if (i & apart) continue;
        const Floats a = v[i], b = v[i + apart];
        v[i] = a + b, v[i + apart] = a - b;
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) store(rotated + first + i * kLanes, v[i]);
  }
  return rotated;
}
