// Arithmetic on one register of floats.

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * kLanes)));
using Bits = std::uint32_t __attribute__((vector_size(4 * kLanes)));

template <class V = Floats>
inline V load(const void* from) {
  V v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

inline void store(float* to, Floats v) { std::memcpy(to, &v, sizeof v); }
inline Floats splat(float x) { return x - Floats{}; }
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats smaller(Floats a, Floats b) { return a < b ? a : b; }

// The end of a row may not fill a register.
inline Floats load_some(const float* from, int count, float filler) {
  if (__builtin_expect(count >= kLanes, 1)) return load(from);
  Floats v = splat(filler);
  if (count > 0) std::memcpy(&v, from, 4 * count);
  return v;
}

// Adding this leaves the nearest whole number in the low bits of a float.
constexpr float kRounder = 12582912.0f;
constexpr float kNothing = -1e30f;  // a score with no probability

// e to the x, with a relative error under 1e-5.
inline Floats exponential(Floats x) {
  const Floats power = smaller(larger(x, splat(-60.0f)), splat(60.0f)) * 1.44269504f;
  const Floats whole = power + kRounder, f = power - (whole - kRounder);
  const Floats fraction = 0.99999926f + f * (0.69312181f + f * (0.24024745f + f * (0.05591786f + f * 0.00957010f)));
  return Floats(Bits(fraction) + (Bits(whole) << 23));
}

inline Floats sigmoid(Floats x) { return 1.0f / (1.0f + exponential(-x)); }
inline Floats tangent(Floats x) { return 2.0f * sigmoid(2.0f * x) - 1.0f; }

inline Floats activate(Floats x, Activation activation) {
  switch (activation) {
    case Activation::kRelu:
      return larger(x, Floats{});
    case Activation::kSilu:
      return x / (1.0f + exponential(-x));
    case Activation::kGelu:  // the tanh form, within 5e-4 of the exact one
      return x / (1.0f + exponential(x * (-1.59576912f - 0.07135482f * x * x)));
    default:
      return x;
  }
}

// Sums in 16 lanes whatever the register holds, so that every instruction set rounds alike.
struct Total {
  Floats parts[16 / kLanes] = {};

  void add(int index, Floats v) { parts[index % 16 / kLanes] += v; }
  float value() const {
    float __attribute__((vector_size(16))) fours[4];
    std::memcpy(fours, parts, sizeof fours);
    const auto four = (fours[0] + fours[2]) + (fours[1] + fours[3]);
    return (four[0] + four[2]) + (four[1] + four[3]);
  }
};

template <int N>
struct Narrow {
  typedef float Vector __attribute__((vector_size(4 * N)));
};

template <int N = kLanes>
inline float largest(typename Narrow<N>::Vector v) {
  if constexpr (N == 4) {
    return std::max(std::max(v[0], v[1]), std::max(v[2], v[3]));
  } else {
    typename Narrow<N / 2>::Vector halves[2];
    std::memcpy(halves, &v, sizeof v);
    return largest<N / 2>(halves[0] > halves[1] ? halves[0] : halves[1]);
  }
}

inline float largest(const float* row, int size) {
  Floats best = splat(kNothing);
  for (int i = 0; i < size; i += kLanes) best = larger(best, load_some(row + i, size - i, kNothing));
  return largest(best);
}

// Working memory that a thread keeps between calls, aligned to cache lines.
template <class T>
T* room(std::vector<T>& memory, std::size_t count) {
  if (memory.size() < count + 64) memory.resize(count + 64);
  return memory.data() + -reinterpret_cast<std::uintptr_t>(memory.data()) % 64 / sizeof(T);
}
