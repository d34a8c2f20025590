// A deterministic transducer in the memory layout of OpenFst's ConstFst, with arcs sorted by input.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "mlp/matrix.h"

namespace newswatch {

class Fst {
 public:
  struct State {
    float final;
    std::uint32_t first, count, input_epsilons, output_epsilons;
  };
  struct Arc {
    std::int32_t input, output;
    float cost;
    std::int32_t next;
  };

  // Graphs arrive from other boxes, so nothing in them is trusted. State 0 is the start.
  Fst(std::vector<State> states, std::vector<Arc> arcs) : states_(std::move(states)), arcs_(std::move(arcs)) {
    require(!states_.empty(), "a graph needs a start state");
    for (std::size_t id = 0; id < states_.size(); ++id) {
      const State& state = states_[id];
      require(std::uint64_t(state.first) + state.count <= arcs_.size(), "a state's arcs lie outside the graph");
      for (const Arc* arc = arcs_.data() + state.first; arc != arcs_.data() + state.first + state.count; ++arc) {
        require(arc->next >= 0 && std::size_t(arc->next) < states_.size(), "an arc leads out of the graph");
        require(arc->input != 0 || std::size_t(arc->next) < id, "a back-off arc must lead to an earlier state");
      }
    }
  }

  const Arc* find(int state, int input) const {
    const Arc *first = arcs_.data() + states_[state].first, *last = first + states_[state].count;
    const Arc* arc = std::lower_bound(first, last, input, [](const Arc& a, int label) { return a.input < label; });
    return arc != last && arc->input == input ? arc : nullptr;
  }

  float final(int state) const { return states_[state].final; }

 private:
  std::vector<State> states_;
  std::vector<Arc> arcs_;
};

}  // namespace newswatch
