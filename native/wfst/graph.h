// The lexicon and the n-gram model, composed on the fly.
//
// The lexicon reads the letters of word pieces and writes a word on the space after it. The n-gram model reads those
// words, and backs off along its epsilon arcs. Costs are negated bonuses on the transducer's own scores. A word outside
// the lexicon is allowed, and earns nothing. In both, a state's final weight looks ahead: it is the share of a coming
// bonus that keeps a half-spoken name in the beam, and it is never paid.
#pragma once

#include <string>

#include "wfst/fst.h"

namespace newswatch {

class Graph {
 public:
  static constexpr int kOutside = -1;  // in a word that the lexicon lacks

  struct Place {
    int letters = 0, words = 0;  // the state of each FST
    float bonus = 0;
  };

  // `spellings` has each token's letters, with a space for whatever separates words.
  Graph(Fst lexicon, Fst ngrams, std::vector<std::u32string> spellings)
      : lexicon_(std::move(lexicon)), ngrams_(std::move(ngrams)), spellings_(std::move(spellings)) {}

  int tokens() const { return spellings_.size(); }

  Place read(Place place, int token) const {
    for (char32_t letter : spellings_[token]) {
      if (letter == U' ') {
        place = end_word(place);
      } else if (place.letters != kOutside) {
        const Fst::Arc* arc = lexicon_.find(place.letters, letter);
        place.letters = arc ? arc->next : kOutside;
      }
    }
    return place;
  }

  Place end_word(Place place) const {
    if (place.letters == 0) return place;
    const Fst::Arc* word = place.letters == kOutside ? nullptr : lexicon_.find(place.letters, U' ');
    place.letters = 0;
    while (true) {
      const Fst::Arc* match = word ? ngrams_.find(place.words, word->output) : nullptr;
      const Fst::Arc* arc = match ? match : ngrams_.find(place.words, 0);
      if (!arc) return place;
      place.words = arc->next;
      place.bonus -= arc->cost;
      if (match) return place;
    }
  }

  float promise(Place place) const {
    return place.letters == kOutside ? 0 : -lexicon_.final(place.letters) - ngrams_.final(place.words);
  }

 private:
  Fst lexicon_, ngrams_;
  std::vector<std::u32string> spellings_;
};

}  // namespace newswatch
