#include <map>
#include <set>

#include "runner/points/native/search.h"

namespace miscue {
namespace {

struct FittingSymbol {
  uint64_t address;
  SourceName name;
  std::string file;

  /// A clone is local even if its function is not, and Rust's "files" are the compiler's own units.
  [[nodiscard]] bool is_private() const { return !file.empty() && !name.is_clone && !name.is_rust; }
};

Strings choices_among(const std::vector<FittingSymbol>& symbols) {
  // For each function, the source files that have a private one of that name.
  std::map<std::string, std::set<std::string>> files;
  std::map<std::string, std::string> shown;
  for (const FittingSymbol& symbol : symbols) {
    std::set<std::string>& of_name = files[symbol.name.identity];
    if (symbol.is_private()) of_name.insert(symbol.file);
    shown.emplace(symbol.name.identity,
                  symbol.name.identity == symbol.name.plain ? symbol.name.plain : symbol.name.full);
  }
  Strings choices;
  for (const auto& [identity, of_name] : files) {
    const std::string& name = shown.at(identity);
    if (of_name.size() < 2) {
      choices.push_back(name);
    } else {
      for (const std::string& file : of_name) choices.push_back(cat(file, ":", name));
    }
  }
  return choices;
}

}  // namespace

Locations find_function(const Binary& binary, const FunctionName& wanted) {
  Locations locations;
  std::vector<FittingSymbol> symbols;
  binary.each_function([&](const Binary::Symbol& symbol) {
    if (symbol.is_indirect || !wanted.may_be(symbol.name)) return;
    if (!wanted.file().empty() && wanted.file() != symbol.file) return;
    SourceName name(symbol.name);
    const Fit fit = name.is_fragment ? Fit::kNone : wanted.fit(symbol.name, name);
    if (fit == Fit::kNone || fit < locations.fit) return;
    if (std::exchange(locations.fit, fit) < fit) symbols.clear();
    symbols.push_back({symbol.address, std::move(name), std::string(symbol.file)});
  });
  // A public function hides private ones of its name, which their files can still pick.
  std::set<std::string> public_ones;
  for (const FittingSymbol& symbol : symbols) {
    if (symbol.file.empty() && !symbol.name.is_clone) public_ones.insert(symbol.name.full);
  }
  std::erase_if(symbols, [&](const FittingSymbol& symbol) {
    return symbol.is_private() && public_ones.contains(symbol.name.full);
  });
  locations.choices = choices_among(symbols);
  std::set<uint64_t> addresses;
  for (const FittingSymbol& symbol : symbols) {
    if (addresses.insert(symbol.address).second) locations.list.push_back({symbol.address, symbol.name.full});
  }
  return locations;
}

std::vector<std::pair<size_t, std::string>> functions_like(const Binary& binary, const FunctionName& wanted) {
  const std::string& word = wanted.word();
  const size_t most = std::max<size_t>(word.size() / 3, 1);
  std::vector<std::pair<size_t, std::string>> like;
  binary.each_function([&](const Binary::Symbol& symbol) {
    const SourceName name(symbol.name);
    const std::string_view last = last_name(name.plain);
    if (name.is_fragment || word.empty() || last.size() + most < word.size()) return;
    const size_t distance = last.size() > word.size() + most ? most + 1 : edit_distance(word, last);
    // A shorter word is a part of too many names.
    constexpr size_t kTellingLength = 4;
    if (distance > most && (word.size() < kTellingLength || !contains(last, word))) return;
    like.emplace_back(distance,
                      symbol.is_indirect
                          ? name.full + " (only picks, at load time, other code to do its work; name a caller)"
                          : name.full);
  });
  return like;
}

}  // namespace miscue
