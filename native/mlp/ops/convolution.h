// Convolutions with one filter a channel.

void convolve(Input x, const Lengths& lengths, Filters filters, Output y) {
  const int channels = y.columns, taps = filters.rows - 1, reach = taps / 2, stride = channels + 16;
  thread_local std::vector<float> memory;
  float* recent = room(memory, taps * stride);  // a ring of gated rows
  std::vector<const float*> window(taps);
  int first = 0;
  for (int length : lengths) {
    for (int newest = 0; newest < length + reach; ++newest) {
      for (int c = 0; newest < length && c < channels; c += kLanes) {
        const float* row = x[first + newest];
        store(recent + newest % taps * stride + c, load(row + c) / (1.0f + exponential(-load(row + channels + c))));
      }
      const int t = newest - reach, from = std::max(reach - t, 0), to = std::min(length + reach - t, taps);
      if (t < 0) continue;
      for (int tap = from; tap < to; ++tap) window[tap] = recent + (t + tap - reach) % taps * stride;
      for (int c = 0; c < channels; c += kLanes) {
        Floats total = load(filters[taps] + c);
        for (int tap = from; tap < to; ++tap) total += load(window[tap] + c) * load(filters[tap] + c);
        store(y[first + t] + c, activate(total, Activation::kSilu));
      }
    }
    first += length;
  }
}

// One output row from three input rows of an even number of bands.
template <bool kStem>
void halve_row(const float* const rows[3], int bands, Filters filters, float* out) {
  const int channels = filters.columns;
  for (int c = 0; c < channels; c += kLanes) {
    Floats taps[10], left[3] = {};
    for (int i = 0; i < 10; ++i) taps[i] = load(filters[i] + c);
    for (int band = 0; band < bands; band += 2) {
      Floats total[3];
#pragma GCC unroll 3
      for (int i = 0; i < 3; ++i) {
        const Floats centre = kStem ? splat(rows[i][band]) : load(rows[i] + band * channels + c);
        const Floats right = kStem ? splat(rows[i][band + 1]) : load(rows[i] + (band + 1) * channels + c);
        total[i] = left[i] * taps[3 * i] + centre * taps[3 * i + 1] + right * taps[3 * i + 2];
        left[i] = right;
      }
      const Floats v = (total[0] + total[1]) + (total[2] + taps[9]);
      store(out + band / 2 * channels + c, kStem ? larger(v, Floats{}) : v);
    }
  }
}

void halve(Input x, Filters stem, Filters filters, Output y) {
  const int size = 2 * y.columns, count = stem.data ? (x.rows + 1) / 2 : x.rows;
  thread_local std::vector<float> memory;
  float *zeros = room(memory, 4 * size), *recent = zeros + size;
  std::fill(zeros, zeros + size, 0.0f);
  const float* rows[3] = {zeros, zeros, zeros};
  for (int t = 0; t < 2 * y.rows; ++t) {
    rows[0] = rows[1], rows[1] = rows[2];
    if (t >= count) {
      rows[2] = zeros;
    } else if (stem.data) {
      const float* const around[3] = {t ? x[2 * t - 1] : zeros, x[2 * t], 2 * t + 1 < x.rows ? x[2 * t + 1] : zeros};
      halve_row<true>(around, x.columns, stem, recent + t % 3 * size);
      rows[2] = recent + t % 3 * size;
    } else {
      rows[2] = x[t];
    }
    if (t % 2) halve_row<false>(rows, size / filters.columns, filters, y[t / 2]);
  }
}
