// appliance.native._wfst
#include "mlp/arrays.h"
#include "wfst/search.h"

using namespace newswatch;
using namespace pybind11::literals;

namespace {

template <class T>
std::vector<T> records(std::string_view bytes) {
  require(bytes.size() % sizeof(T) == 0, "a graph is cut short");
  std::vector<T> all(bytes.size() / sizeof(T));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(all.data()));
  return all;
}

}  // namespace

PYBIND11_MODULE(_wfst, m) {
  py::module_::import("appliance.native._mlp");  // for Transducer and Token

  py::class_<Fst>(m, "Fst").def(py::init([](const py::bytes& states, const py::bytes& arcs) {
                                  return Fst(records<Fst::State>(states), records<Fst::Arc>(arcs));
                                }),
                                "states"_a, "arcs"_a);

  py::class_<Graph>(m, "Graph")
      .def(py::init<Fst, Fst, std::vector<std::u32string>>(), "lexicon"_a, "ngrams"_a, "spellings"_a)
      .def(
          "search",
          [](const Graph& graph, const Transducer& model, const Array& array, const Lengths& lengths, int size,
             float width) {
            const Input encoded = view(array);
            require(encoded.columns == model.size(), "the frames do not fit the transducer");
            require(size > 0 && width > 0, "the beam is empty");
            check(lengths, encoded);
            py::gil_scoped_release released;
            return search(model, graph, encoded, lengths, {size, width});
          },
          "model"_a, "encoded"_a, "lengths"_a, "size"_a, "width"_a);
}
