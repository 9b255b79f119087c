#pragma once

#include "runner/evidence/summary.h"

/// The sentences that all the reports share. None has a control character in it.
namespace miscue {

/// `PASS`, `FAIL`, `MISSED` or `ERROR`. Under a gate, `REPRODUCED` is the failure that it wants.
std::string verdict_word(const Summary& summary);

/// The scenario's name, after its phase if it has one.
std::string title(const Summary& summary);

/// `20 of 20 failed; 20 forced`. May be empty.
std::string facts(const Summary& summary);

/// The failure rate, with its interval. Empty for a single run that was forced.
std::string rate_sentence(const Summary& summary);

/// What is wrong, in one line.
std::string gist(const Summary& summary);

/// The line of the scenario's file to point at.
uint32_t line_to_blame(const Summary& summary);

/// `3 scenarios: 2 passed, 1 failed, 0 missed`, or a gate's answer.
std::string conclusion(const std::vector<Summary>& summaries);

/// Whether these are a gate's.
bool is_gate(const std::vector<Summary>& summaries);

/// Fit for XML or HTML once its marks are escaped: UTF-8, with control characters but newlines spelt out.
std::string legible(std::string_view text);

}  // namespace miscue
