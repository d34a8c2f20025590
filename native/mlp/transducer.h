// The prediction and joint networks of a token-and-duration transducer, as a search sees them.
#pragma once

#include <memory>
#include <vector>

#include "mlp/matrix.h"

namespace newswatch {

constexpr int kMostTokensAFrame = 10;

struct Token {
  int id, frame, frames;
  float log_probability, timing_log_probability;
};

// Abstract, so that a search in another extension can drive it without linking to the kernels.
class Transducer {
 public:
  // What the prediction network remembers of the tokens so far.
  struct Context {
    std::vector<float> hidden, cell, prediction;
  };

  struct Step {
    const float* log_probabilities;  // of every token, the blank last
    Token best;                      // with the likeliest duration, and no frame yet
  };

  virtual ~Transducer() = default;
  virtual int size() const = 0;
  virtual int blank() const = 0;
  virtual const Context& start() const = 0;

  // Both take a batch: the weights are read once, and reading them is most of the cost.
  virtual void advance(const std::vector<Context*>& contexts, const std::vector<int>& tokens) const = 0;
  virtual std::vector<Step> score(const std::vector<const float*>& frames, const std::vector<const Context*>& contexts,
                                  std::vector<float>& memory) const = 0;
};

// How far to move after a step. `stalled` counts the tokens of one frame, so that every search ends.
inline int stride(int duration, bool blank, int& stalled) {
  if (duration == 0 && (blank || ++stalled == kMostTokensAFrame)) duration = 1;
  if (duration) stalled = 0;
  return duration;
}

// Each of `layers` takes an LSTM's input and hidden state side by side. The last embedding is the blank's.
// `head` scores the tokens, and then the durations 0, 1, 2...
std::unique_ptr<Transducer> lstm_transducer(Input embeddings, std::vector<Packed> layers, Packed projection,
                                            Packed head);

}  // namespace newswatch
