// What the tests of function and line points stop in. The first argument picks the part to play. The tests find lines
// by the comments that end them.
#include <dlfcn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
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

// Each begins with a kind of instruction that cannot simply be run at another address, and returns 7.
extern "C" int begins_with_load(), begins_with_call(), begins_with_jump(), begins_with_indirect_call(),
    begins_with_indirect_jump(), branches();
asm(R"(
  .macro function name
  .globl \name; .type \name, @function
  \name:
  .endm
  .pushsection .data
  seven: .long 7
  way_to_seven: .quad gives_seven
  .popsection
  .pushsection .text
  gives_seven: mov $7, %eax; ret
  function begins_with_load;          mov seven(%rip), %eax; ret
  function begins_with_call;          call gives_seven; ret
  function begins_with_jump;          jmp gives_seven
  function begins_with_indirect_call; call *way_to_seven(%rip); ret
  function begins_with_indirect_jump; jmp *way_to_seven(%rip)
  function begins_with_branch;        je 1f; add $3, %eax; ret; 1: add $4, %eax; ret
  function branches;                  xor %eax, %eax; call begins_with_branch; test %eax, %eax; jmp begins_with_branch
  .popsection
)");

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
  std::signal(SIGTRAP, [](int /*signal*/) { say("own trap"); });
  tick();
  asm volatile("int3");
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
      {"forks", forks},
      {"loads", loads},
      {"contends", contends},
      {"traps", traps},
      {"names", names},
      {"values", [] { printf("%ld %.1f\n", answer(1), ratio()), printf("total %ld\n", total.load()); }},
      {"instructions",
       [] {
         printf("%d%d%d%d%d%d\n", begins_with_load(), begins_with_call(), begins_with_jump(),
                begins_with_indirect_call(), begins_with_indirect_jump(), branches());
       }},
  };
  parts.at(argv[1])();
}
