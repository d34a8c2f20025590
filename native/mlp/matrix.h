// Views of memory that Python owns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace newswatch {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

constexpr int round_up(int n, int step) { return (n + step - 1) / step * step; }

template <class T>
struct Rows {
  T* data = nullptr;
  int rows = 0, columns = 0;

  T* operator[](std::ptrdiff_t row) const { return data + row * columns; }
};
using Input = Rows<const float>;
using Output = Rows<float>;

// A layer in int8 with one scale an output, laid out by `pack` in appliance/native/mlp.py.
// Weights lie in panels of 64 outputs. In a panel, each output's next four inputs are side by side.
// A seven-bit layer keeps its weights and inputs within 63 of zero, which allows faster products. To make up for the
// lost bit, it rotates each block of inputs first.
struct Packed {
  static constexpr int kPanel = 64;
  static constexpr int kHeader = 64;
  static constexpr int kBlock = 64;

  Packed() = default;
  Packed(const std::uint8_t* bytes, std::size_t size) {
    require(size >= kHeader && reinterpret_cast<std::uintptr_t>(bytes) % 4 == 0, "not a packed layer");
    const auto* header = reinterpret_cast<const std::int32_t*>(bytes);
    inputs = header[0], outputs = header[1], seven_bit = header[2] == 7;
    // Past 32,768 inputs, a sum of products could overflow.
    require(inputs > 0 && inputs <= 1 << 15 && outputs > 0 && outputs <= 1 << 24, "not a packed layer");
    require(!seven_bit || inputs % kBlock == 0, "not a packed layer");
    depth = round_up(inputs, 4);
    const std::size_t width = round_up(outputs, kPanel);
    require(size == kHeader + width * (12 + depth), "a packed layer has the wrong size");
    scale = reinterpret_cast<const float*>(bytes + kHeader);
    bias = scale + width;
    sum = reinterpret_cast<const std::int32_t*>(bias + width);
    panels = reinterpret_cast<const std::int8_t*>(sum + width);
  }

  // The whole panels that hold some of the outputs. `first` becomes the first output that they hold.
  Packed slice(int& first, int last) const {
    Packed part = *this;
    first -= first % kPanel;
    part.outputs = last - first;
    part.scale += first, part.bias += first, part.sum += first, part.panels += std::size_t(first) * depth;
    return part;
  }

  int inputs, outputs, depth;
  bool seven_bit = false;
  const float *scale, *bias;
  const std::int32_t* sum;
  const std::int8_t* panels;
};

}  // namespace newswatch
