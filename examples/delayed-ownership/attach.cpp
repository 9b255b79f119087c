// Starts a session daemon and attaches to it. The daemon publishes an alias, an identity, and then its ownership.
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string_view>
#include <thread>

namespace {

using namespace std::chrono_literals;

bool appears(const std::filesystem::path& file) {
  for (const auto deadline = std::chrono::steady_clock::now() + 30s; !exists(file); std::this_thread::sleep_for(10ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

int main() {
  const char* variant = std::getenv("VARIANT");
  const bool fixed = variant != nullptr && std::string_view(variant) == "fixed";
  const std::filesystem::path session = std::filesystem::temp_directory_path() / "session";
  if (fork() == 0) _exit(execlp("sessiond", "sessiond", "--folder", session.c_str(), nullptr));
  if (!appears(session / "alias") || !appears(session / "identity")) return 2;

  const bool has_owner = fixed ? appears(session / "owner") : exists(session / "owner");
  std::cout << (has_owner ? "attached\n" : "the session has no owner, so it is stale\n");
  return has_owner ? 0 : 1;
}
