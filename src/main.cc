#include <malloc.h>

#include "cli/program.h"

int main(int argc, char** argv) {
  // The most that the C library would raise these to by itself. Until then it gives back each large buffer,
  // and pays for fresh pages in the next.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, 64 << 20);  // NOLINT(concurrency-mt-unsafe)
  return lochan::cli::Main(argc, argv);
}
