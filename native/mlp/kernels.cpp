#include "mlp/kernels.h"

#include <atomic>

namespace newswatch {

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> sets;
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) {
    sets = {&kVnni, &kPaired};
    if (__builtin_cpu_is("amd")) std::swap(sets[0], sets[1]);  // Intel's cores add and multiply on the same two pipes
  }
  if (__builtin_cpu_supports("avx2")) sets.push_back(&kAvx2);
#endif
  sets.push_back(&kPortable);
  return sets;
}

static std::atomic<const Kernels*> chosen{supported().front()};

const Kernels& kernels() { return *chosen; }

void use_kernels(const std::string& name) {
  for (const Kernels* set : supported()) {
    if (name == set->name) {
      chosen = set;
      return;
    }
  }
  throw std::invalid_argument("this processor cannot run the kernels called " + name);
}

}  // namespace newswatch
