#pragma once

#include "fixture/base/encodings.h"
#include "fixture/base/strings.h"

/// How a value looks once a program has encoded it.
namespace miscue {

/// A regex, for Latin-1, that matches the value with any of its characters escaped as in JSON, in JSON within JSON, in
/// a URL, in XML, or by a backslash.
std::string escaped_pattern(std::string_view value);

/// What stands for the value inside a longer text in base64, also within a URL, or in base64url, at each of the three
/// offsets that it can have.
Strings base64_forms(std::string_view value);

bool is_base64_letter(char letter);

}  // namespace miscue
