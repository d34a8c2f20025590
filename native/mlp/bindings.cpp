// appliance.native._mlp
#include "mlp/arrays.h"
#include "mlp/greedy.h"
#include "mlp/recurrence.h"

using namespace newswatch;
using namespace pybind11::literals;

namespace {

Array linear(const Bytes& packed, const Array& array, Activation activation, const std::optional<Array>& added) {
  const Packed layer = view(packed);
  const Input x = view(array), residual = view(added);
  require(x.columns == layer.inputs, "the input does not fit the layer");
  require(!added || (residual.rows == x.rows && residual.columns == layer.outputs), "the residual does not fit");
  return computed(x.rows, layer.outputs, [&](Output y) { kernels().linear(layer, x, activation, residual, y); });
}

Array layer_norm(const Array& array, const Array& gains_and_biases, float epsilon) {
  const Input x = view(array), affine = view(gains_and_biases);
  require(x.columns % 16 == 0 && affine.rows == 2 && affine.columns == x.columns, "the norm does not fit");
  return computed(x.rows, x.columns, [&](Output y) { kernels().layer_norm(x, affine, epsilon, y); });
}

std::vector<Packed> views(const Bytes& layers) {
  require(layers.ndim() == 2 && layers.size() > 0, "expected one packed layer a row");
  std::vector<Packed> all;
  for (py::ssize_t i = 0; i < layers.shape(0); ++i) all.emplace_back(layers.data(i), layers.shape(1));
  return all;
}

Array attend(const Array& array, const Lengths& lengths, int heads, const std::optional<Bytes>& keys,
             const std::optional<Array>& query_bias) {
  const Input qkv = view(array);
  const Positions positions{keys ? views(*keys) : std::vector<Packed>{}, view(query_bias)};
  const int size = qkv.columns / 3;
  require(heads > 0 && heads <= size && qkv.columns % (3 * 16 * heads) == 0, "a head's size must be a multiple of 16");
  for (const Packed& head : positions.heads) {
    require(int(positions.heads.size()) == heads && head.inputs == size / heads &&
                head.outputs == positions.heads[0].outputs && positions.query_bias.rows == 2 &&
                positions.query_bias.columns == size,
            "the positions do not fit");
  }
  check(lengths, qkv, keys ? positions.longest() : 1 << 12);
  return computed(qkv.rows, size,
                  [&](Output y) { kernels().attend(qkv, lengths, heads, keys ? &positions : nullptr, y); });
}

std::pair<Array, Array> attend_cached(const Array& array, const Halves& kept, const Indices& seen, int heads) {
  const Input queries = view(array);
  const Cache cache = view(kept);
  const Places places = view(seen);
  require(heads > 0 && heads <= queries.columns && queries.columns % (16 * heads) == 0,
          "a head's size must be a multiple of 16");
  require(cache.columns == 2 * queries.columns, "the cache does not fit the queries");
  require((places.rows == 1 || places.rows == queries.rows) && places.columns > 0, "the places do not fit");
  require(std::all_of(seen.data(), seen.data() + seen.size(), [&](int row) { return row >= -1 && row < cache.rows; }),
          "a place is outside the cache");
  const int rows = queries.rows * heads, width = round_up(places.columns, 16);
  Array weights({rows, width});
  const Output filled{weights.mutable_data(), rows, width};
  return {computed(queries.rows, queries.columns,
                   [&](Output y) { kernels().attend_cached(queries, cache, places, heads, filled, y); }),
          weights};
}

Array convolve(const Array& array, const Lengths& lengths, const Array& taps) {
  const Input x = view(array), filters = view(taps);
  require(filters.columns % 16 == 0 && x.columns == 2 * filters.columns && filters.rows > 0 && filters.rows % 2 == 0,
          "the filters do not fit");
  check(lengths, x);
  return computed(x.rows, filters.columns, [&](Output y) { kernels().convolve(x, lengths, filters, y); });
}

Array halve(const Array& array, const Array& taps, const std::optional<Array>& stem_taps) {
  const Input x = view(array), filters = view(taps), stem = view(stem_taps);
  const int channels = filters.columns, stride = stem_taps ? 4 : 2;
  require(filters.rows == 10 && channels > 0 && channels % 16 == 0, "the filters do not fit");
  require(
      stem_taps ? stem.rows == 10 && stem.columns == channels && x.columns % 4 == 0 : x.columns % (2 * channels) == 0,
      "the input does not fit the filters");
  return computed((x.rows + stride - 1) / stride, stem_taps ? x.columns / 4 * channels : x.columns / 2,
                  [&](Output y) { kernels().halve(x, stem, filters, y); });
}

Array lstm(const Bytes& packed, const Array& array, int sequences) {
  const Packed recurrent = view(packed);
  const Input given = view(array);
  require(recurrent.inputs % 16 == 0 && recurrent.outputs == 4 * recurrent.inputs && given.columns == recurrent.outputs,
          "the gates do not fit the layer");
  require(sequences > 0 && sequences <= given.rows && given.rows % sequences == 0, "the sequences do not fit the rows");
  return computed(given.rows, recurrent.inputs, [&](Output y) { recur(recurrent, given, sequences, y); });
}

}  // namespace

PYBIND11_MODULE(_mlp, m) {
  py::enum_<Activation>(m, "Activation")
      .value("none", Activation::kNone)
      .value("relu", Activation::kRelu)
      .value("silu", Activation::kSilu)
      .value("gelu", Activation::kGelu);
  m.def("supported_kernels", [] {
    std::vector<std::string> names;
    for (const Kernels* set : supported()) names.push_back(set->name);
    return names;
  });
  m.def("current_kernels", [] { return kernels().name; });
  m.def("use_kernels", use_kernels, "name"_a);
  m.def("linear", linear, "packed"_a, "x"_a, "activation"_a, "residual"_a);
  m.def("layer_norm", layer_norm, "x"_a, "affine"_a, "epsilon"_a = 1e-5f);
  m.def("attend", attend, "qkv"_a, "lengths"_a, "heads"_a, "positions"_a = py::none(), "query_bias"_a = py::none());
  m.def("attend_cached", attend_cached, "queries"_a, "cache"_a.noconvert(), "places"_a, "heads"_a);
  m.def("convolve", convolve, "x"_a, "lengths"_a, "filters"_a);
  m.def("halve", halve, "x"_a, "filters"_a, "stem"_a = py::none());
  m.def("lstm", lstm, "recurrent"_a, "given"_a, "sequences"_a);

  py::class_<Token>(m, "Token")
      .def_readonly("id", &Token::id)
      .def_readonly("frame", &Token::frame)
      .def_readonly("frames", &Token::frames)
      .def_readonly("log_probability", &Token::log_probability)
      .def_readonly("timing_log_probability", &Token::timing_log_probability);

  // The model keeps views of its arguments, so none may be a converted copy.
  py::class_<Transducer>(m, "Transducer")
      .def(py::init([](const Array& embeddings, const Bytes& layers, const Bytes& projection, const Bytes& head) {
             return lstm_transducer(view(embeddings), views(layers), view(projection), view(head));
           }),
           "embeddings"_a.noconvert(), "layers"_a.noconvert(), "projection"_a.noconvert(), "head"_a.noconvert(),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>(), py::keep_alive<1, 5>())
      .def(
          "greedy",
          [](const Transducer& model, const Array& array, const Lengths& lengths) {
            const Input encoded = view(array);
            require(encoded.columns == model.size(), "the frames do not fit the transducer");
            check(lengths, encoded);
            py::gil_scoped_release released;
            return greedy(model, encoded, lengths);
          },
          "encoded"_a, "lengths"_a);
}
