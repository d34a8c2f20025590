#include "mlp/kernels.h"

#include <atomic>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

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
  if (__builtin_cpu_supports("avx2")) {
    unsigned features, unused;  // not every compiler has a name for this one
    if (__get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features >> 4 & 1) sets.push_back(&kAvxVnni);
    sets.push_back(&kAvx2);
  }
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) sets.push_back(&kDotProd);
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
