// Everything but the innermost product is written once, in this folder. Each product_*.cpp includes it inside its own
// namespace and instruction set, after defining kLanes, kTileRows, kOffset and product<R>.
#include "mlp/ops/vectors.h"
// The rest build on the vectors.
#include "mlp/ops/convolution.h"
#include "mlp/ops/linear.h"
#include "mlp/ops/rows.h"
// And attention builds on the layer.
#include "mlp/ops/attention.h"

constexpr Kernels gather(const char* name) {
  return {name, linear, layer_norm, attend, convolve, halve, lstm, log_softmax};
}
