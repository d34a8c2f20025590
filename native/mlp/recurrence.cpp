#include "mlp/recurrence.h"

#include "mlp/kernels.h"

namespace newswatch {

void recur(const Packed& recurrent, Input given, int sequences, Output y) {
  const int size = y.columns;
  std::vector<float> memory(std::size_t(sequences) * 6 * size);
  const Output gates{memory.data(), sequences, 4 * size}, cells{gates[sequences], sequences, size};
  Input hidden{cells[sequences], sequences, size};
  for (int first = 0; first < given.rows; first += sequences) {
    kernels().linear(recurrent, hidden, Activation::kNone, {given[first], sequences, 4 * size}, gates);
    for (int i = 0; i < sequences; ++i) kernels().lstm(gates[i], size, cells[i], y[first + i]);
    hidden.data = y[first];
  }
}

}  // namespace newswatch
