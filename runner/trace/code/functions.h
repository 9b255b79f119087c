#pragma once

#include "runner/trace/code/binary.h"
#include "runner/trace/code/spot.h"

/// Functions, from a file's symbols.
namespace miscue {

/// The entries of those that fit best.
Spots find_function(const Binary& binary, const FunctionName& wanted);

/// Those whose names are close to it, each with how far off it is.
std::vector<std::pair<size_t, std::string>> functions_like(const Binary& binary, const FunctionName& wanted);

}  // namespace miscue
