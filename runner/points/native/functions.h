#pragma once

#include "runner/linux/breakpoints/binary.h"
#include "runner/points/native/names.h"

/// Functions, from a file's symbols.
namespace miscue {

/// The entries of those that fit best.
Locations find_function(const Binary& binary, const FunctionName& wanted);

/// Those whose names are close to it, each with how far off it is.
std::vector<std::pair<size_t, std::string>> functions_like(const Binary& binary, const FunctionName& wanted);

}  // namespace miscue
