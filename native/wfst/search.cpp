#include "wfst/search.h"

#include <deque>
#include <map>

namespace newswatch {
namespace {

// A token and those before it. The prediction network runs only for paths that survive pruning.
struct Path {
  Token token;
  Path* before;
  std::unique_ptr<Transducer::Context> context;
};

struct Hypothesis {
  Path* path;
  Graph::Place place;
  float acoustic, promise;
  std::uint64_t recent;  // its last four tokens
  int stalled;

  float settled() const { return acoustic + place.bonus; }
  float hoped() const { return settled() + promise; }
};

class Sequence {
 public:
  Sequence(const Transducer& model, const Graph& graph, Input frames, Beam beam)
      : model_(model), graph_(graph), frames_(frames), beam_(beam) {
    paths_.push_back({{}, nullptr, std::make_unique<Transducer::Context>(model.start())});
    waiting_[0].push_back({&paths_.back(), {}, 0, 0, 0, 0});
  }

  const float* frame() const { return frames_[now_]; }

  // The survivors at the earliest frame that has any. None are left when all have reached the end.
  std::vector<Hypothesis> next() {
    std::vector<Hypothesis> kept;
    while (kept.empty() && waiting_.begin()->first < frames_.rows) {
      // Scores fall with time, so a hypothesis that is further on and better really is better.
      float best = -1e30f;
      for (const auto& [_, rivals] : waiting_) {
        for (const Hypothesis& rival : rivals) best = std::max(best, rival.settled());
      }
      auto bucket = waiting_.extract(waiting_.begin());
      now_ = bucket.key();
      std::vector<Hypothesis>& all = bucket.mapped();
      std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.hoped() > b.hoped(); });
      for (const Hypothesis& h : all) {
        const auto same = [&](const Hypothesis& other) {
          return other.recent == h.recent && other.place.letters == h.place.letters &&
                 other.place.words == h.place.words;
        };
        // Promises may come to nothing, so the best without them always stays.
        const bool room = int(kept.size()) < beam_.size || h.settled() == best;
        const float width = h.promise > 0 ? beam_.width : beam_.width / 2;
        if (room && !(h.hoped() < best - width) && std::none_of(kept.begin(), kept.end(), same)) kept.push_back(h);
      }
      if (kept.empty() && waiting_.empty()) kept.push_back(all.front());  // whatever the graph's weights are
    }
    return kept;
  }

  void extend(const Hypothesis& from, const Transducer::Step& step) {
    const float least = step.best.log_probability - 2 * beam_.width;
    const Graph::Place usual = step.best.id == model_.blank() ? from.place : graph_.read(from.place, step.best.id);
    const float usual_gain = usual.bonus + graph_.promise(usual);
    add(from, step.best, usual);
    for (int id = 0; id <= model_.blank(); ++id) {
      if (!(step.log_probabilities[id] > least) || id == step.best.id) continue;
      const Graph::Place place = id == model_.blank() ? from.place : graph_.read(from.place, id);
      const float gain = place.bonus + graph_.promise(place) - usual_gain;
      const bool favoured = gain > 0 || (id != model_.blank() && graph_.promise(place) > 0);
      if (favoured && step.log_probabilities[id] + gain > step.best.log_probability - beam_.width) {
        add(from, {id, 0, step.best.frames, step.log_probabilities[id], step.best.timing_log_probability}, place);
      }
    }
  }

  std::vector<Token> best() const {
    const auto total = [&](const Hypothesis& h) { return h.acoustic + graph_.end_word(h.place).bonus; };
    const std::vector<Hypothesis>& ended = waiting_.begin()->second;
    const auto winner =
        std::max_element(ended.begin(), ended.end(), [&](auto& a, auto& b) { return total(a) < total(b); });
    std::vector<Token> tokens;
    for (const Path* path = winner->path; path->before; path = path->before) tokens.push_back(path->token);
    return {tokens.rbegin(), tokens.rend()};
  }

 private:
  void add(Hypothesis h, Token token, Graph::Place place) {
    token.frame = now_;
    if (token.id != model_.blank()) {
      h.path = &paths_.emplace_back(Path{token, h.path, nullptr});
      h.recent = h.recent << 16 | (token.id + 1);
    }
    h.place = place;
    h.acoustic += token.log_probability;
    h.promise = graph_.promise(place);
    const int frame = now_ + stride(token.frames, token.id == model_.blank(), h.stalled);
    waiting_[std::min(frame, frames_.rows)].push_back(h);
  }

  const Transducer& model_;
  const Graph& graph_;
  Input frames_;
  Beam beam_;
  int now_ = 0;
  std::deque<Path> paths_;
  std::map<int, std::vector<Hypothesis>> waiting_;  // by frame
};

}  // namespace

std::vector<std::vector<Token>> search(const Transducer& model, const Graph& graph, Input encoded,
                                       const std::vector<int>& lengths, Beam beam) {
  require(graph.tokens() == model.blank(), "the graph does not spell this model's tokens");
  std::deque<Sequence> sequences;
  int first = 0;
  for (int length : lengths) {
    sequences.emplace_back(model, graph, Input{encoded[first], length, encoded.columns}, beam);
    first += length;
  }
  std::vector<float> memory;
  while (true) {
    std::vector<std::pair<Sequence*, Hypothesis>> active;
    std::vector<const float*> frames;
    std::vector<const Transducer::Context*> contexts;
    std::vector<Transducer::Context*> fresh;
    std::vector<int> tokens;
    for (Sequence& sequence : sequences) {
      for (const Hypothesis& h : sequence.next()) {
        if (!h.path->context) {
          h.path->context = std::make_unique<Transducer::Context>(*h.path->before->context);
          fresh.push_back(h.path->context.get());
          tokens.push_back(h.path->token.id);
        }
        active.emplace_back(&sequence, h);
        frames.push_back(sequence.frame());
        contexts.push_back(h.path->context.get());
      }
    }
    if (active.empty()) break;
    model.advance(fresh, tokens);
    const auto steps = model.score(frames, contexts, memory);
    for (std::size_t i = 0; i < steps.size(); ++i) active[i].first->extend(active[i].second, steps[i]);
  }
  std::vector<std::vector<Token>> found;
  for (const Sequence& sequence : sequences) found.push_back(sequence.best());
  return found;
}

}  // namespace newswatch
