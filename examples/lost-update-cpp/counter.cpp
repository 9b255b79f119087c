// Two threads each add one to a counter, by reading it and writing it back.
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <string_view>
#include <thread>

class Counter {
 public:
  // As they would be if they were in a source file of their own.
  [[gnu::noinline]] int get() const { return value_; }
  [[gnu::noinline]] void set(int value) { value_ = value; }

  void add_one(bool locks) {
    const auto lock = locks ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
    set(get() + 1);
  }

 private:
  std::atomic<int> value_ = 0;
  std::mutex mutex_;
};

int main() {
  const char* variant = std::getenv("VARIANT");
  const bool fixed = variant != nullptr && std::string_view(variant) == "fixed";
  Counter counter;
  {
    const std::jthread one(&Counter::add_one, &counter, fixed);
    const std::jthread other(&Counter::add_one, &counter, fixed);
  }
  const int total = counter.get();
  std::cout << "total: " << total << "\n";
  return total == 2 ? 0 : 1;
}
