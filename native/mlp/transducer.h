// The prediction and joint networks of a token-and-duration transducer, for any search to drive.
#pragma once

#include <vector>

#include "mlp/kernels.h"

namespace newswatch {

class Transducer {
 public:
  // What the prediction network remembers of the tokens so far.
  struct Context {
    std::vector<float> hidden, cell, prediction;
  };

  // Each of `layers` takes an LSTM's input and hidden state side by side. The last embedding is the blank's.
  // `head` scores the tokens, and then the durations 0, 1, 2...
  Transducer(Input embeddings, std::vector<Packed> layers, Packed projection, Packed head);

  int size() const { return embeddings_.columns; }
  int blank() const { return embeddings_.rows - 1; }
  int tokens() const { return embeddings_.rows; }
  int durations() const { return head_.outputs - tokens(); }
  const Context& start() const { return start_; }

  // Both take a batch: the weights are read once, and reading them is most of the cost.
  void advance(const std::vector<Context*>& contexts, const std::vector<int>& tokens) const;
  Output score(const std::vector<const float*>& frames, const std::vector<const Context*>& contexts,
               std::vector<float>& memory) const;

 private:
  Input embeddings_;
  std::vector<Packed> layers_;
  Packed projection_, head_;
  Context start_;
};

}  // namespace newswatch
