#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace miscue::cli {

/// The command line as a manual page (`man`), or as completions for `bash`, `zsh` or `fish`.
std::string describe(const CLI::App& app, const std::string& form);

}  // namespace miscue::cli
