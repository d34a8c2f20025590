// Runs each operation on the files of a folder with every kernel set, and writes the results beside them.
#include <fstream>
#include <iterator>

#include "mlp/kernels.h"

using namespace newswatch;

int main(int, char** arguments) {
  const std::string folder = arguments[1];
  const auto read = [&](const char* name) {
    std::ifstream file(folder + "/" + name, std::ios::binary);
    return std::vector<std::uint8_t>(std::istreambuf_iterator<char>(file), {});
  };
  const auto floats = read("x"), eight = read("eight"), seven = read("seven"), halves = read("cache");
  const int rows = 23, size = 192;
  const Input x{reinterpret_cast<const float*>(floats.data()), rows, size};
  const Cache cache{reinterpret_cast<const std::uint16_t*>(halves.data()), 3, 2 * size};
  const std::int32_t places[] = {2, 0, 1};
  for (const Kernels* set : supported()) {
    std::ofstream file(folder + "/" + set->name, std::ios::binary);
    const auto write = [&](int columns, auto operation) {
      std::vector<float> y(rows * columns);
      operation(Output{y.data(), rows, columns});
      file.write(reinterpret_cast<const char*>(y.data()), 4 * y.size());
    };
    std::vector<float> weights(rows * 3 * 16);
    write(size, [&](Output y) { set->linear({eight.data(), eight.size()}, x, Activation::kGelu, x, y); });
    write(size, [&](Output y) { set->linear({seven.data(), seven.size()}, x, Activation::kSilu, {}, y); });
    write(size, [&](Output y) { set->layer_norm(x, {x.data, 2, size}, 1e-5f, y); });
    write(size / 3, [&](Output y) { set->attend(x, {9, 14}, 2, nullptr, y); });
    write(size, [&](Output y) { set->attend_cached(x, cache, {places, 1, 3}, 3, {weights.data(), rows * 3, 16}, y); });
    write(size / 2, [&](Output y) { set->convolve(x, {9, 14}, {x.data, 10, size / 2}, y); });
  }
}
