// One thread publishes a session in three steps, and another attaches to it as soon as it can find it.
#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

class Registry {
 public:
  void publish() {
    change([this] { alias_ = "main"; });
    change([this] { identity_ = "0193"; });
    take_ownership();
  }

  /// Returns whether the session has an owner.
  [[gnu::noinline]] bool attach(bool waits_for_owner) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !alias_.empty() && !identity_.empty() && (has_owner_ || !waits_for_owner); });
    return has_owner_;
  }

 private:
  [[gnu::noinline]] void take_ownership() {
    change([this] { has_owner_ = true; });
  }

  template <typename Step>
  void change(Step step) {
    const std::lock_guard lock(mutex_);
    step();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string alias_;
  std::string identity_;
  bool has_owner_ = false;
};

int main() {
  const char* variant = std::getenv("VARIANT");
  const bool fixed = variant != nullptr && std::string_view(variant) == "fixed";
  Registry registry;
  const std::jthread daemon(&Registry::publish, &registry);
  const bool has_owner = registry.attach(fixed);
  std::cout << (has_owner ? "attached\n" : "the session has no owner, so it is stale\n");
  return has_owner ? 0 : 1;
}
