#pragma once

#include <set>

#include "runner/linux/breakpoints/binary.h"
#include "runner/points/native/names.h"

/// Finds the places in one file that fit a selector.
namespace miscue {

// Functions, from its symbols.

/// The entries of those that fit best.
Locations find_function(const Binary& binary, const FunctionName& wanted);

/// Those whose names are close to it, each with how far off it is.
std::vector<std::pair<size_t, std::string>> functions_like(const Binary& binary, const FunctionName& wanted);

// Lines and inlined functions, from a file's debug information.

/// The value of `line:`. `file` is the last components of a path.
struct SourceLine {
  std::string file;
  int number = 0;
};

/// Where the line begins in each function that has code for it, and in each place where such a function was inlined.
Locations find_line(Binary& binary, const SourceLine& wanted);

/// The same for every line of the source files whose whole paths are wanted.
std::vector<std::pair<SourceLine, Location>> find_all_lines(Binary& binary,
                                                            const std::function<bool(const std::string&)>& is_wanted);

/// The lines of that source file that have code.
std::set<int> lines_with_code(Binary& binary, const std::string& file);

/// The whole paths of its source files that end in `file`.
std::set<std::string> source_paths(Binary& binary, const std::string& file);

/// The names of all its source files, without their folders.
std::set<std::string> source_files(Binary& binary);

/// Each call that the compiler replaced by the function's body, as "CALLER at FILE:LINE".
std::set<std::string> inlined_calls(Binary& binary, const FunctionName& wanted);

}  // namespace miscue
