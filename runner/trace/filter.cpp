#include "runner/trace/filter.h"

#include <seccomp.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "runner/trace/shapes.h"

namespace miscue {
namespace {

void check(int result) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), "cannot build the seccomp filter");
}

bool io_uring_could_hide(Family family) { return family < Family::kSpawn; }

}  // namespace

Filter::Filter(const Interest& interest) : context_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
  if (!context_) check(-ENOMEM);
  void* filter = context_.get();
  // By default libseccomp kills a 32-bit program, and the kernel slows a filtered one with a speculation mitigation.
  check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW));
  check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1));
  check(seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1));

  std::set<int> numbers = interest.numbers;
  // A process with an alarm set is never provably blocked, and /proc does not show alarms.
  numbers.insert({SCMP_SYS(alarm), SCMP_SYS(setitimer)});
  for (const int number : numbers) check(seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), number, 0, nullptr));

  if (interest.new_code && !numbers.contains(SCMP_SYS(mmap))) {
    const std::array<scmp_arg_cmp, 2> of_a_file{
        {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, PROT_EXEC}, {3, SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, 0}}};
    check(seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), SCMP_SYS(mmap), of_a_file.size(), of_a_file.data()));
  }

  bool sees_files = false;
  for (const Shape& shape : all_shapes()) {
    const bool named = numbers.contains(shape.number);
    if (!named && !interest.families.contains(shape.family)) continue;
    sees_files = sees_files || io_uring_could_hide(shape.family);
    if (named) continue;
    const scmp_arg_cmp test{static_cast<uint8_t>(shape.only.index), SCMP_CMP_MASKED_EQ, shape.only.mask,
                            shape.only.value};
    check(seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), shape.number, shape.only.index == Shape::kNone ? 0 : 1,
                                 &test));
  }
  // Work sent through a ring makes no system call. Runtimes fall back to plain calls on a kernel without rings.
  if (sees_files && !numbers.contains(SCMP_SYS(io_uring_setup))) {
    check(seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0, nullptr));
  }
}

int Filter::install() const { return -seccomp_load(context_.get()); }

}  // namespace miscue
