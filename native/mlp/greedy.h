// The transducer's greedy search, over all the sequences of a pass in step.
#pragma once

#include "mlp/transducer.h"

namespace newswatch {

struct Token {
  int id, frame, frames;
  float log_probability;
};

std::vector<std::vector<Token>> greedy(const Transducer& model, Input encoded, const Lengths& lengths);

}  // namespace newswatch
