// The only file that includes spdlog. Debian has no static build of it, so it is compiled from its headers, once.
#include "runner/log/log.h"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "fixture/base/surroundings.h"

namespace miscue::log {
namespace {

spdlog::logger& logger() {
  static const std::shared_ptr<spdlog::logger> made = [] {
    spdlog::cfg::load_env_levels();
    spdlog::set_pattern("miscue: %v");
    return spdlog::stderr_logger_st("miscue");
  }();
  return *made;
}

}  // namespace

void debug(std::string_view message) {
  // Making the logger would be a part of every short run.
  if (find_variable("SPDLOG_LEVEL")) logger().debug(message);
}

void warn(std::string_view message) { logger().warn(message); }

}  // namespace miscue::log
