// The transducer's greedy search, over all the sequences of a pass in step.
#pragma once

#include "mlp/transducer.h"

namespace newswatch {

std::vector<std::vector<Token>> greedy(const Transducer& model, Input encoded, const std::vector<int>& lengths);

}  // namespace newswatch
