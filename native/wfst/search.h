// A beam search over the transducer, steered by a graph. The sequences of a pass are searched in step.
#pragma once

#include "mlp/transducer.h"
#include "wfst/graph.h"

namespace newswatch {

struct Beam {
  int size;     // hypotheses kept at a frame
  float width;  // how far one may fall behind the best, in natural log units
};

// A hypothesis leaves the model's own best token only for one that the graph favours, and always takes the likeliest
// duration. So with an empty graph this is the greedy search.
std::vector<std::vector<Token>> search(const Transducer& model, const Graph& graph, Input encoded,
                                       const std::vector<int>& lengths, Beam beam);

}  // namespace newswatch
