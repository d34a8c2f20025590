// Operations on one row at a time.

void layer_norm(Input x, Input affine, float epsilon, Output y) {
  const int size = x.columns;
  for (int r = 0; r < x.rows; ++r) {
    Total sum, squares;
    for (int i = 0; i < size; i += kLanes) sum.add(i, load(x[r] + i));
    const float mean = sum.value() / size;
    for (int i = 0; i < size; i += kLanes) {
      const Floats centred = load(x[r] + i) - mean;
      squares.add(i, centred * centred);
    }
    const float inverse = 1 / std::sqrt(squares.value() / size + epsilon);
    for (int i = 0; i < size; i += kLanes) {
      store(y[r] + i, (load(x[r] + i) - mean) * inverse * load(affine[0] + i) + load(affine[1] + i));
    }
  }
}

void lstm(const float* gates, int size, float* cell, float* hidden) {
  for (int i = 0; i < size; i += kLanes) {
    const Floats kept = sigmoid(load(gates + size + i)) * load(cell + i);
    const Floats now = kept + sigmoid(load(gates + i)) * tangent(load(gates + 2 * size + i));
    store(cell + i, now);
    store(hidden + i, sigmoid(load(gates + 3 * size + i)) * tangent(now));
  }
}

int log_softmax(float* scores, int size) {
  const float best = largest(scores, size);
  const int index = std::find(scores, scores + size - 1, best) - scores;
  Total total;
  for (int i = 0; i < round_up(size, 16); i += kLanes) {
    total.add(i, exponential(load_some(scores + std::min(i, size), size - i, kNothing) - best));
  }
  const float shift = best + std::log(std::max(total.value(), 1.0f));
  for (int i = 0; i < size; ++i) scores[i] -= shift;
  return index;
}
