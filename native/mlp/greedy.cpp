#include "mlp/greedy.h"

namespace newswatch {

std::vector<std::vector<Token>> greedy(const Transducer& model, Input encoded, const std::vector<int>& lengths) {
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

    const auto steps = model.score(frames, contexts, memory);
    std::vector<Transducer::Context*> moved;
    for (std::size_t row = 0; row < steps.size(); ++row) {
      Walk& walk = walks[active[row]];
      Token token = steps[row].best;
      token.frame = walk.frame;
      if (token.id != model.blank()) {
        found[active[row]].push_back(token);
        moved.push_back(&walk.context);
        emitted.push_back(token.id);
      }
      walk.frame += stride(token.frames, token.id == model.blank(), walk.stalled);
    }
    model.advance(moved, emitted);
  }
}

}  // namespace newswatch
