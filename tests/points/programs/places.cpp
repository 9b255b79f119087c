// What the tests of function and line points stop in. The first argument picks the part to play. The tests find lines
// by the comments that end them.
#include <dlfcn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#if defined(__clang__)
#define OPAQUE [[gnu::noinline, gnu::used]]
#else
#define OPAQUE [[gnu::noipa]]
#endif

std::atomic<long> total;

OPAQUE void say(const char* word) { dprintf(STDOUT_FILENO, "%s ", word); }
OPAQUE void tick() { ++total; }
OPAQUE long answer(long value) { return total += value; }
OPAQUE double ratio() { return static_cast<double>(total); }
OPAQUE void first() { say("first"); }
OPAQUE void second() { say("second"); }
OPAQUE void overloaded(int /*unused*/) { say("int"); }
OPAQUE void overloaded(double /*unused*/) { say("double"); }
[[gnu::always_inline]] static inline void folded() { say("folded"); }

namespace shop {
template <typename T>
struct Box {
  OPAQUE void put(T /*unused*/) { ++total; }
};
}  // namespace shop

OPAQUE void descend(int depth) {
  if (depth > 0) descend(depth - 1);
  say(std::to_string(depth).c_str());
}

OPAQUE void fails() {
  say("throws");
  throw std::runtime_error("caught");
}

OPAQUE void ends_in_a_call() {
  say("tail");  // TAIL
}

// Its frame is so large that no later call need overwrite any part of it.
OPAQUE void fails_from_afar() {
  std::array<volatile char, 50'000> room;
  room[0] = 1;
  fails();
  room[1] = 1;
}

std::jmp_buf way_back;
OPAQUE void jumps_out() {
  say("jumps");
  std::longjmp(way_back, 1);
}

OPAQUE void fills_its_frame() {
  std::array<volatile char, 256> room;
  for (volatile char& one : room) one = 1;
  say("tail");
  room[0] = 0;
}

// With optimisation, the second call takes over this function's place on the stack.
OPAQUE void hands_over() {
  say("head");
  fills_its_frame();
}

// From the file for this processor. The list ends with a null.
extern "C" int (*const instruction_trials[])();
extern "C" void traps_itself();

namespace {

template <typename... Work>
void side_by_side(Work... work) {
  const std::vector<std::jthread> threads = [&] {
    std::vector<std::jthread> started;
    (started.emplace_back(work), ...);
    return started;
  }();
}

void hammer() {
  const auto work = [] {
    for (int i = 0; i < 10'000; ++i) tick();
  };
  side_by_side(work, work, work, work, work, work, work, work);
  printf("%ld\n", total.load());
}

void lines() {
  side_by_side(
      [] {
        say("one");    // ONE
        say("three");  // THREE
      },
      [] {
        say("two");  // TWO
        // NO CODE
        ends_in_a_call();
      });
}

void update() {
  static volatile int shared = 0;
  const auto add_one = [] {
    int seen = shared;  // READ
    // Clang would make one instruction of the two lines.
    asm volatile("" : "+r"(seen));
    shared = seen + 1;  // WRITE
  };
  side_by_side(add_one, add_one);
  printf("shared %d\n", shared);
}

void slow_line_among_signals() {
  std::signal(SIGALRM, [](int /*signal*/) { ++total; });
  const itimerval often{{0, 2000}, {0, 2000}};
  setitimer(ITIMER_REAL, &often, nullptr);
  sigset_t alarm{};
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
  const std::jthread other(second);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  // clang-format off
  const long goal = total + 20; while (total < goal) {} say("signalled");  // SPIN
  // clang-format on
}

void catches() {
  const std::jthread other(second);
  try {
    fails();
  } catch (const std::exception& error) {
    total += *error.what();
  }
}

void catches_from_afar() {
  const std::jthread other(second);
  try {
    fails_from_afar();
  } catch (const std::exception& error) {
    say(error.what());
  }
}

void lands() {
  const std::jthread other(second);
  if (setjmp(way_back) == 0) jumps_out();
  say("landed");
}

void swaps() {
  const std::jthread other(second);
  long wrong = -1;
  // clang-format off
  total.compare_exchange_strong(wrong, 0); total.compare_exchange_strong(wrong, 1); ++total; say("swapped");  // SWAP
  // clang-format on
}

void forks() {
  tick();
  if (fork() == 0) {
    tick();
    first();
    _exit(0);
  }
  second();
  int status = 0;
  wait(&status);
  printf("status %d\n", status);
}

void loads() {
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(getenv("PLUGIN"), RTLD_NOW);
    printf("plugin %d\n", reinterpret_cast<int (*)()>(dlsym(library, "plugin_answer"))());
    dlclose(library);
  }
}

void contends() {
  static std::mutex mutex;
  mutex.lock();
  const std::jthread other([] {
    pthread_setname_np(pthread_self(), "waiter");
    const std::lock_guard lock(mutex);
  });
  first();
  mutex.unlock();
}

void traps() {
  std::signal(SIGTRAP, [](int /*signal*/) {
    say("own trap");
    _exit(0);
  });
  tick();
  traps_itself();
}

void names() {
  shop::Box<int>().put(1);
  shop::Box<char>().put('1');
  overloaded(1);
  overloaded(1.0);
  folded();  // FOLDED
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> parts = {
      {"hammer", hammer},
      {"pair", [] { side_by_side(first, second); }},
      {"descend", [] { side_by_side([] { descend(3); }, second); }},
      {"lines", lines},
      {"update", update},
      {"signals", slow_line_among_signals},
      {"catches", catches},
      {"catches_from_afar", catches_from_afar},
      {"lands", lands},
      {"hands_over", [] { side_by_side(hands_over, second); }},
      {"swaps", swaps},
      {"forks", forks},
      {"loads", loads},
      {"contends", contends},
      {"traps", traps},
      {"names", names},
      {"values", [] { printf("%ld %.1f\n", answer(1), ratio()), printf("total %ld\n", total.load()); }},
      {"instructions",
       [] {
         for (const auto* trial = instruction_trials; *trial != nullptr; ++trial) printf("%d", (*trial)());
       }},
  };
  parts.at(argv[1])();
}
