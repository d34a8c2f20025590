#include "mlp/transducer.h"

#include "mlp/kernels.h"

namespace newswatch {
namespace {

class LstmTransducer final : public Transducer {
 public:
  LstmTransducer(Input embeddings, std::vector<Packed> layers, Packed projection, Packed head)
      : embeddings_(embeddings), layers_(std::move(layers)), projection_(projection), head_(head) {
    bool fits = size() % 16 == 0 && embeddings.rows > 0 && !layers_.empty() && head.outputs > embeddings.rows &&
                head.inputs == size() && projection.inputs == size() && projection.outputs == size();
    for (const Packed& layer : layers_) fits = fits && layer.inputs == 2 * size() && layer.outputs == 4 * size();
    require(fits, "the transducer's layers do not fit together");
    start_.hidden.resize(layers_.size() * size());
    start_.cell.resize(layers_.size() * size());
    advance({&start_}, {blank()});
  }

  int size() const override { return embeddings_.columns; }
  int blank() const override { return embeddings_.rows - 1; }
  const Context& start() const override { return start_; }

  void advance(const std::vector<Context*>& contexts, const std::vector<int>& tokens) const override {
    const int count = contexts.size(), n = size();
    if (!count) return;
    std::vector<float> memory(std::size_t(count) * 7 * n);
    const Output both{memory.data(), count, 2 * n}, gates{both[count], count, 4 * n}, below{gates[count], count, n};
    for (int i = 0; i < count; ++i) std::copy_n(embeddings_[tokens[i]], n, below[i]);
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
      for (int i = 0; i < count; ++i) {
        std::copy_n(below[i], n, both[i]);
        std::copy_n(&contexts[i]->hidden[layer * n], n, both[i] + n);
      }
      kernels().linear(layers_[layer], {both.data, count, 2 * n}, Activation::kNone, {}, gates);
      for (int i = 0; i < count; ++i) {
        kernels().lstm(gates[i], n, &contexts[i]->cell[layer * n], below[i]);
        std::copy_n(below[i], n, &contexts[i]->hidden[layer * n]);
      }
    }
    const Output predictions{memory.data(), count, n};
    kernels().linear(projection_, {below.data, count, n}, Activation::kNone, {}, predictions);
    for (int i = 0; i < count; ++i) contexts[i]->prediction.assign(predictions[i], predictions[i + 1]);
  }

  std::vector<Step> score(const std::vector<const float*>& frames, const std::vector<const Context*>& contexts,
                          std::vector<float>& memory) const override {
    const int count = contexts.size(), n = size();
    memory.resize(std::size_t(count) * (n + head_.outputs));
    const Output joined{memory.data(), count, n}, scores{joined[count], count, head_.outputs};
    for (int i = 0; i < count; ++i) {
      for (int d = 0; d < n; ++d) joined[i][d] = std::max(frames[i][d] + contexts[i]->prediction[d], 0.0f);
    }
    kernels().linear(head_, {joined.data, count, n}, Activation::kNone, {}, scores);

    std::vector<Step> steps;
    for (int i = 0; i < count; ++i) {
      float* timings = scores[i] + embeddings_.rows;
      const int token = kernels().log_softmax(scores[i], embeddings_.rows);
      const int duration = kernels().log_softmax(timings, head_.outputs - embeddings_.rows);
      steps.push_back({scores[i], {token, 0, duration, scores[i][token], timings[duration]}});
    }
    return steps;
  }

 private:
  Input embeddings_;
  std::vector<Packed> layers_;
  Packed projection_, head_;
  Context start_;
};

}  // namespace

std::unique_ptr<Transducer> lstm_transducer(Input embeddings, std::vector<Packed> layers, Packed projection,
                                            Packed head) {
  return std::make_unique<LstmTransducer>(embeddings, std::move(layers), projection, head);
}

}  // namespace newswatch
