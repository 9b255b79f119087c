// The only file that includes spdlog. Debian has no static build of it, so it is compiled from its headers, once.
#include "runner/log/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "fixture/base/strings.h"

namespace miscue::log {
namespace {

std::function<std::string(std::string_view)> debug_mask;

/// Made at its first use, which a run that passes never comes to.
spdlog::logger& logger() {
  static const std::shared_ptr<spdlog::logger> made = [] {
    spdlog::set_pattern("miscue: %v");
    spdlog::set_level(spdlog::level::debug);
    return spdlog::stderr_logger_st("miscue");
  }();
  return *made;
}

}  // namespace

void start_debugging(std::function<std::string(std::string_view)> mask) { debug_mask = std::move(mask); }

bool is_debugging() { return debug_mask != nullptr; }

void debug(std::string_view message) {
  if (is_debugging()) logger().debug("debug: " + printable(debug_mask(message)));
}

void warn(std::string_view message) { logger().warn(message); }

}  // namespace miscue::log
