// Preloaded into a process, adds to its wall clock the seconds in the file that STEPPED_CLOCK names.
// The monotonic clock is left alone, as in a real step. (libfaketime breaks Python's time.sleep.)
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t* step;

__attribute__((constructor)) static void map_step(void) {
  int file = open(getenv("STEPPED_CLOCK"), O_RDONLY);
  step = mmap(NULL, sizeof *step, PROT_READ, MAP_SHARED, file, 0);
  close(file);
}

int clock_gettime(clockid_t clock, struct timespec* now) {
  int result = syscall(SYS_clock_gettime, clock, now);
  if (result == 0 && clock == CLOCK_REALTIME && step) now->tv_sec += *step;
  return result;
}
