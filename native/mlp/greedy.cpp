#include "mlp/greedy.h"

namespace newswatch {

constexpr int kMostTokensAFrame = 10;

std::vector<std::vector<Token>> greedy(const Transducer& model, Input encoded, const Lengths& lengths) {
  struct Walk {
    int first, frame, stalled;
    Transducer::Context context;
  };
  std::vector<Walk> walks;
  int first = 0;
  for (int length : lengths) {
    walks.push_back({first, 0, 0, model.start()});
    first += length;
  }
  std::vector<std::vector<Token>> found(lengths.size());
  std::vector<float> memory;
  while (true) {
    std::vector<int> active, emitted;
    std::vector<const float*> frames;
    std::vector<const Transducer::Context*> contexts;
    for (std::size_t i = 0; i < walks.size(); ++i) {
      if (walks[i].frame >= lengths[i]) continue;
      active.push_back(i);
      frames.push_back(encoded[walks[i].first + walks[i].frame]);
      contexts.push_back(&walks[i].context);
    }
    if (active.empty()) return found;

    const Output scores = model.score(frames, contexts, memory);
    std::vector<Transducer::Context*> moved;
    for (int row = 0; row < scores.rows; ++row) {
      Walk& walk = walks[active[row]];
      const int token = kernels().log_softmax(scores[row], model.tokens());
      int duration = kernels().log_softmax(scores[row] + model.tokens(), model.durations());
      if (token != model.blank()) {
        found[active[row]].push_back({token, walk.frame, duration, scores[row][token]});
        moved.push_back(&walk.context);
        emitted.push_back(token);
      }
      if (duration == 0 && (token == model.blank() || ++walk.stalled == kMostTokensAFrame)) duration = 1;
      if (duration) walk.stalled = 0;
      walk.frame += duration;
    }
    model.advance(moved, emitted);
  }
}

}  // namespace newswatch
