// Everything but the innermost product is written once, in this folder. Each product_*.cpp includes it inside its own
// namespace and instruction set, after defining kLanes and its Plain product.
#include "mlp/ops/vectors.h"
// The rest build on the vectors.
#include "mlp/ops/cache.h"
#include "mlp/ops/convolution.h"
#include "mlp/ops/quantising.h"
#include "mlp/ops/rows.h"
// The layer builds on quantising.
#include "mlp/ops/linear.h"
// And attention builds on the layer.
#include "mlp/ops/attention.h"

template <class SevenBit>
constexpr Kernels gather(const char* name) {
  return {name, linear<SevenBit>, layer_norm, attend, attend_cached, convolve, halve, lstm, log_softmax};
}
