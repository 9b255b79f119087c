#pragma once

#include <algorithm>

#include "runner/secrets/secrets.h"

namespace miscue {

template <typename AnyJson>
void gather_texts(AnyJson& value, std::vector<std::string*>& texts) {
  // These hold only words of our own, or the scenario's path, on which a reader depends. A password may be any word.
  constexpr std::array kOwnWords = {"result", "order", "ground", "kind", "mark", "verdict", "file"};
  if (value.is_string()) texts.push_back(value.template get_ptr<std::string*>());
  if (!value.is_structured()) return;
  for (auto part = value.begin(); part != value.end(); ++part) {
    if (value.is_array() || !part->is_string() || std::ranges::count(kOwnWords, part.key()) == 0)
      gather_texts(*part, texts);
  }
}

/// Masks the texts of a document before it is encoded.
template <typename AnyJson>
AnyJson masked(AnyJson document, const Secrets& secrets) {
  std::vector<std::string*> texts;
  gather_texts(document, texts);
  secrets.mask_all(texts);
  return document;
}

}  // namespace miscue
