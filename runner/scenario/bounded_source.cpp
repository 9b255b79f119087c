#include "runner/scenario/bounded_source.h"

#include <malloc.h>

#include "fixture/base/units.h"

namespace miscue {

std::streamsize BoundedSource::xsgetn(char* into, std::streamsize most) {
  // Most files end before this, and are spared the looks at the heap.
  constexpr ptrdiff_t kSurelySmall = 16 * kKiB;
  // `kMostValues` tokens, at some hundred bytes each, take less.
  constexpr size_t kMostHeap = 64 * kMiB;
  if (gptr() - eback() > kSurelySmall && in_avail() > 0 && !was_cut_) {
    const size_t heap = mallinfo2().uordblks;
    if (!heap_at_first_) heap_at_first_ = heap;
    was_cut_ = heap > *heap_at_first_ + kMostHeap;
  }
  return was_cut_ ? 0 : std::stringbuf::xsgetn(into, most);
}

}  // namespace miscue
