#include "runner/linux/tracer/filter.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <system_error>
#include <vector>

#include "runner/linux/processor.h"
#include "runner/linux/tracer/go_self_tests.h"
#include "runner/linux/tracer/syscall_table.h"

namespace miscue {
namespace {

void check(int result) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), "cannot build the seccomp filter");
}

bool io_uring_could_hide(Family family) { return family < Family::kSpawn; }

/// A call of this row is of interest if any of these holds. A test with no index always does.
std::vector<SyscallSpec::ArgTest> tests_for(const SyscallSpec& spec, const Interest& interest) {
  if (interest.families.contains(spec.family)) return {{}};
  std::vector<SyscallSpec::ArgTest> tests;
  if (spec.family == Family::kOpen && interest.changing_opens) {
    // creat has no flags, and those of openat2 lie in memory.
    if (spec.flags == SyscallSpec::kNone || spec.number == SCMP_SYS(openat2)) return {{}};
    for (const uint32_t flag : {O_WRONLY, O_RDWR, O_CREAT}) tests.push_back({spec.flags, flag, flag});
  }
  for (const auto& [family, fd] : interest.descriptors) {
    if (family == spec.family && spec.fd != SyscallSpec::kNone)
      tests.push_back({spec.fd, UINT32_MAX, static_cast<uint32_t>(fd)});
  }
  return tests;
}

void trace_if(void* filter, int number, std::initializer_list<SyscallSpec::ArgTest> tests) {
  std::vector<scmp_arg_cmp> all;
  for (const SyscallSpec::ArgTest& test : tests) {
    if (test.index != SyscallSpec::kNone)
      all.push_back({static_cast<uint8_t>(test.index), SCMP_CMP_MASKED_EQ, test.mask, test.value});
  }
  check(seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), number, all.size(), all.data()));
}

/// The calls that the tracer needs for itself, unless they are among those that always stop.
void trace_for_tracer(void* filter, const std::set<int>& always) {
  // See GoSelfTests.
  if (!always.contains(SCMP_SYS(waitid))) trace_if(filter, SCMP_SYS(waitid), {{0, UINT32_MAX, P_PIDFD}});
  if (!always.contains(SCMP_SYS(clone)))
    trace_if(filter, SCMP_SYS(clone), {{0, ~uint32_t{CSIGNAL}, GoSelfTests::kCloneFlags}});
  // See WaitRestarter. A look that does not wait, which a busy event loop takes all the time, does not stop.
  const scmp_arg_cmp waits{3, SCMP_CMP_NE, 0};
  for (const int number : {SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait)}) {
    if (!always.contains(number)) check(seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), number, 1, &waits));
  }
}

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
  // See WaitRestarter.
  if (processor::kEndsCallsBeforeSignals) numbers.insert(SCMP_SYS(rt_sigreturn));
  for (const int number : numbers) trace_if(filter, number, {});

  if (interest.new_code && !numbers.contains(SCMP_SYS(mmap)))
    trace_if(filter, SCMP_SYS(mmap), {{2, PROT_EXEC, PROT_EXEC}, {3, MAP_ANONYMOUS, 0}});

  trace_for_tracer(filter, numbers);

  bool sees_files = false;
  for (const SyscallSpec& spec : syscall_table()) {
    const bool named = numbers.contains(spec.number);
    const std::vector<SyscallSpec::ArgTest> tests =
        named ? std::vector<SyscallSpec::ArgTest>() : tests_for(spec, interest);
    sees_files = sees_files || ((named || !tests.empty()) && io_uring_could_hide(spec.family));
    for (const SyscallSpec::ArgTest& test : tests) trace_if(filter, spec.number, {spec.only, test});
  }
  // Work sent through a ring makes no system call. Runtimes fall back to plain calls on a kernel without rings.
  if (sees_files && !numbers.contains(SCMP_SYS(io_uring_setup))) {
    check(seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0, nullptr));
  }
}

int Filter::install() const { return -seccomp_load(context_.get()); }

}  // namespace miscue
