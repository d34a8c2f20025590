// NumPy arrays as views, for the bindings. Shapes are checked here, so that the kernels can trust them.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <climits>
#include <optional>

#include "mlp/kernels.h"

namespace newswatch {

namespace py = pybind11;

using Array = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Bytes = py::array_t<std::uint8_t, py::array::c_style>;
using Halves = py::array_t<std::uint16_t, py::array::c_style>;
using Indices = py::array_t<std::int32_t, py::array::c_style | py::array::forcecast>;

template <class T, int kFlags>
Rows<const T> view(const py::array_t<T, kFlags>& array) {
  require(array.ndim() == 2 && array.size() < INT_MAX, "expected a matrix");
  return {array.data(), int(array.shape(0)), int(array.shape(1))};
}

inline Input view(const std::optional<Array>& array) { return array ? view(*array) : Input{}; }
inline Packed view(const Bytes& bytes) { return {bytes.data(), std::size_t(bytes.size())}; }

inline void check(const Lengths& lengths, Input x, int longest = INT_MAX) {
  long total = 0;
  for (int length : lengths) {
    require(length >= 0 && length <= longest, "a sequence is too long");
    total += length;
  }
  require(total == x.rows, "the lengths do not add up to the rows");
}

// A new matrix on a cache line, filled with the GIL released.
template <class Fill>
Array computed(int rows, int columns, Fill fill) {
  Array memory(py::ssize_t(rows) * columns + 16);
  float* data = memory.mutable_data() + -reinterpret_cast<std::uintptr_t>(memory.data()) % 64 / 4;
  {
    py::gil_scoped_release released;
    fill(Output{data, rows, columns});
  }
  return Array({rows, columns}, data, memory);
}

}  // namespace newswatch
