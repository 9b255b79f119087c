#include <dwarf.h>
#include <elfutils/libdw.h>

#include <filesystem>
#include <map>

#include "runner/points/code/project.h"
#include "runner/points/native/search.h"

namespace miscue {
namespace {

std::string text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute{};
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text == nullptr ? "" : text;
}

std::optional<Dwarf_Word> number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number) == 0 ? std::optional(number)
                                                                                     : std::nullopt;
}

/// A function's own code, or the code of one place where it was inlined.
struct Body {
  Dwarf_Die die;
  Ranges ranges;
  /// The body that it was inlined into. That comes earlier in the list.
  std::optional<size_t> host;
};

void collect_bodies(Dwarf_Die& parent, std::optional<size_t> host, std::vector<Body>& bodies) {
  Dwarf_Die die{};
  for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    Ranges ranges;
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      Dwarf_Addr base = 0;
      Dwarf_Addr first = 0;
      Dwarf_Addr last = 0;
      for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &first, &last)) > 0;) {
        // The linker leaves address 0 on what it has thrown away.
        if (first != 0) ranges.list.emplace_back(first, last);
      }
    }
    const bool has_code = !ranges.list.empty();
    if (has_code) bodies.push_back({die, std::move(ranges), tag == DW_TAG_subprogram ? std::nullopt : host});
    collect_bodies(die, has_code ? std::optional(bodies.size() - 1) : host, bodies);
  }
}

/// The instructions from `begin` up to `end` are for this line.
struct LineRow {
  uint64_t begin = 0;
  uint64_t end = 0;
  const char* file = nullptr;
  int line = 0;
  bool starts_statement = false;
};

/// What was compiled from one source file.
class CompiledUnit {
 public:
  static void each_in(Binary& binary, const std::function<void(CompiledUnit&)>& visit) {
    Dwarf* dwarf = binary.debug_information();
    Dwarf_Die die{};
    Dwarf_Die split{};
    uint8_t type = 0;
    for (Dwarf_CU* unit = nullptr;
         dwarf != nullptr && dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, &split) == 0;) {
      if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
      CompiledUnit compiled(die, type == DW_UT_skeleton && split.addr != nullptr ? split : die);
      visit(compiled);
    }
  }

  [[nodiscard]] std::vector<const char*> files() const {
    std::vector<const char*> names;
    for (size_t i = 0; i < file_count_; ++i) names.push_back(dwarf_filesrc(files_, i, nullptr, nullptr));
    return names;
  }

  /// The whole path of one of its files, if that ends in `wanted`. Otherwise empty.
  const std::string& path_if(const char* file, const std::string& wanted) {
    static const std::string none;
    return file != nullptr && base_name(file) == base_name(wanted) && path_ends_in(path_of(file), wanted)
               ? path_of(file)
               : none;
  }

  const std::string& path_of(const char* file) {
    const auto [known, is_new] = paths_.try_emplace(file);
    if (is_new && file != nullptr)
      known->second = (std::filesystem::path(text_of(die_, DW_AT_comp_dir)) / file).lexically_normal();
    return known->second;
  }

  bool has_file(const std::string& wanted) {
    return std::ranges::any_of(files(), [&](const char* file) { return !path_if(file, wanted).empty(); });
  }

  /// Those of the files whose paths end in `wanted`, by address.
  std::vector<LineRow> rows_of(const std::string& wanted) {
    std::vector<LineRow> rows;
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    if (!has_file(wanted) || dwarf_getsrclines(&die_, &lines, &count) != 0) return rows;
    for (size_t i = 0; i + 1 < count; ++i) {
      Dwarf_Line* line = dwarf_onesrcline(lines, i);
      LineRow row{.file = dwarf_linesrc(line, nullptr, nullptr)};
      bool is_end = false;
      dwarf_lineendsequence(line, &is_end);
      dwarf_lineaddr(line, &row.begin);
      dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &row.end);
      dwarf_lineno(line, &row.line);
      dwarf_linebeginstatement(line, &row.starts_statement);
      // Line 0 is the compiler's own code, which we count to the line before it.
      if (!is_end && row.line == 0 && !rows.empty() && rows.back().end == row.begin) rows.back().end = row.end;
      if (!is_end && row.line != 0 && !path_if(row.file, wanted).empty()) rows.push_back(row);
    }
    return rows;
  }

  std::vector<Body> bodies() {
    std::vector<Body> bodies;
    collect_bodies(scopes_, std::nullopt, bodies);
    return bodies;
  }

  /// Where the call stood that this inlined body replaces.
  [[nodiscard]] std::pair<const char*, int> call_of(Body& body) const {
    const Dwarf_Word file = number_of(body.die, DW_AT_call_file).value_or(file_count_);
    return {file < file_count_ ? dwarf_filesrc(files_, file, nullptr, nullptr) : "",
            static_cast<int>(number_of(body.die, DW_AT_call_line).value_or(0))};
  }

 private:
  CompiledUnit(Dwarf_Die die, Dwarf_Die scopes) : die_(die), scopes_(scopes) {
    if (dwarf_getsrcfiles(&die_, &files_, &file_count_) != 0) file_count_ = 0;
  }

  Dwarf_Die die_;
  Dwarf_Die scopes_;
  Dwarf_Files* files_ = nullptr;
  size_t file_count_ = 0;
  std::map<const char*, std::string> paths_;
};

/// Finds the locations of one line in one unit.
class LineSearch {
 public:
  LineSearch(CompiledUnit& unit, std::vector<Body>& bodies, const SourceLine& wanted, std::vector<LineRow> rows)
      : unit_(unit), wanted_(wanted), rows_(std::move(rows)), bodies_(bodies) {}

  void add_to(Locations& locations) {
    for (const LineRow& row : rows_) {
      if (row.starts_statement) consider(body_with(row.begin), row);
    }
    // A line that only calls something inline may have no instruction of its own.
    for (Body& callee : bodies_) {
      if (is_called_on_the_line(callee))
        consider(callee.host, {.begin = callee.ranges.list.front().first, .file = unit_.call_of(callee).first});
    }
    // An optimiser may keep a line's instructions and lose the mark of its start.
    for (const LineRow& row : starts_.empty() ? rows_ : std::vector<LineRow>()) consider(body_with(row.begin), row);

    for (const auto& [body, row] : starts_) {
      locations.choices.push_back(cat(unit_.path_if(row.file, wanted_.file), ":", wanted_.number));
      locations.list.push_back({row.begin, cat(base_name(wanted_.file), ":", wanted_.number), instructions_in(body),
                                outermost(body).ranges});
    }
  }

 private:
  /// Keeps the first start in each body. What a function seldom runs is laid out below its entry, and counts last.
  void consider(std::optional<size_t> body, const LineRow& row) {
    if (!body) return;
    LineRow& start = starts_.try_emplace(*body, row).first->second;
    const uint64_t entry = outermost(*body).ranges.list.front().first;
    if (row.begin - entry < start.begin - entry) start = row;
  }

  [[nodiscard]] const Body& outermost(size_t body) const {
    return bodies_[body].host ? outermost(*bodies_[body].host) : bodies_[body];
  }

  bool is_called_on_the_line(Body& body) {
    if (!body.host) return false;
    const auto [file, line] = unit_.call_of(body);
    return line == wanted_.number && !unit_.path_if(file, wanted_.file).empty();
  }

  /// The body of the function that the line was written in. Its first instruction may also be the first of a callee.
  std::optional<size_t> body_with(uint64_t address) {
    std::optional<size_t> found;
    for (size_t i = 0; i < bodies_.size(); ++i) {
      Body& body = bodies_[i];
      if (!body.ranges.has(address)) continue;
      const char* file = dwarf_decl_file(&body.die);
      const bool may_have_it = (file == nullptr || base_name(file) == base_name(wanted_.file)) &&
                               std::cmp_less_equal(number_of(body.die, DW_AT_decl_line).value_or(0), wanted_.number);
      if (is_called_on_the_line(body)) break;
      if (!body.host || may_have_it) found = i;
    }
    return found;
  }

  /// The line's own, and those of what it calls inline.
  Ranges instructions_in(size_t body) {
    Ranges line;
    for (const LineRow& row : rows_) {
      if (bodies_[body].ranges.has(row.begin)) line.list.emplace_back(row.begin, row.end);
    }
    for (Body& callee : bodies_) {
      if (callee.host == body && is_called_on_the_line(callee))
        line.list.insert(line.list.end(), callee.ranges.list.begin(), callee.ranges.list.end());
    }
    return line;
  }

  CompiledUnit& unit_;
  const SourceLine& wanted_;
  std::vector<LineRow> rows_;
  std::vector<Body>& bodies_;
  std::map<size_t, LineRow> starts_;
};

}  // namespace

Locations find_line(Binary& binary, const SourceLine& wanted) {
  Locations locations;
  CompiledUnit::each_in(binary, [&](CompiledUnit& unit) {
    if (!unit.has_file(wanted.file)) return;
    std::vector<LineRow> rows = unit.rows_of(wanted.file);
    std::erase_if(rows, [&wanted](const LineRow& row) { return row.line != wanted.number; });
    std::vector<Body> bodies = unit.bodies();
    LineSearch(unit, bodies, wanted, std::move(rows)).add_to(locations);
  });
  if (!locations.list.empty()) locations.fit = Fit::kWhole;
  return locations;
}

std::vector<std::pair<SourceLine, Location>> find_all_lines(Binary& binary,
                                                            const std::function<bool(const std::string&)>& is_wanted) {
  std::vector<std::pair<SourceLine, Location>> found;
  std::map<std::string, bool> verdicts;
  CompiledUnit::each_in(binary, [&](CompiledUnit& unit) {
    std::set<std::string> paths;
    for (const char* file : unit.files()) {
      const auto [verdict, is_new] = verdicts.try_emplace(unit.path_of(file));
      if (is_new) verdict->second = is_wanted(verdict->first);
      if (verdict->second) paths.insert(verdict->first);
    }
    std::vector<Body> bodies = paths.empty() ? std::vector<Body>() : unit.bodies();
    for (const std::string& path : paths) {
      std::map<int, std::vector<LineRow>> rows;
      for (const LineRow& row : unit.rows_of(path)) rows[row.line].push_back(row);
      for (auto& [number, own] : rows) {
        const SourceLine line{path, number};
        Locations locations;
        LineSearch(unit, bodies, line, std::move(own)).add_to(locations);
        for (Location& location : locations.list) found.emplace_back(line, std::move(location));
      }
    }
  });
  return found;
}

std::set<int> lines_with_code(Binary& binary, const std::string& file) {
  std::set<int> lines;
  CompiledUnit::each_in(binary, [&](CompiledUnit& unit) {
    for (const LineRow& row : unit.rows_of(file)) {
      if (binary.offset_of(row.begin)) lines.insert(row.line);
    }
  });
  return lines;
}

std::set<std::string> source_paths(Binary& binary, const std::string& file) {
  std::set<std::string> paths;
  CompiledUnit::each_in(binary, [&](CompiledUnit& unit) {
    for (const char* name : unit.files()) paths.insert(unit.path_if(name, file));
  });
  paths.erase("");
  return paths;
}

std::set<std::string> source_files(Binary& binary) {
  std::set<std::string> names;
  CompiledUnit::each_in(binary, [&names](CompiledUnit& unit) {
    for (const char* file : unit.files()) names.emplace(base_name(file));
  });
  return names;
}

std::set<std::string> inlined_calls(Binary& binary, const FunctionName& wanted) {
  std::set<std::string> calls;
  CompiledUnit::each_in(binary, [&](CompiledUnit& unit) {
    std::vector<Body> bodies = unit.bodies();
    for (Body& body : bodies) {
      const std::string name = body.host ? text_of(body.die, DW_AT_name) : "";
      if (name.empty() || name.substr(0, name.find('<')) != wanted.word()) continue;
      // A function that is private to its file may have no more of a name than this.
      const std::string symbol = text_of(body.die, DW_AT_linkage_name);
      if (!symbol.empty() && wanted.fit(symbol, SourceName(symbol)) == Fit::kNone) continue;
      const auto [file, line] = unit.call_of(body);
      calls.insert(cat(text_of(bodies[*body.host].die, DW_AT_name), " at ", base_name(file), ":", line));
    }
  });
  return calls;
}

}  // namespace miscue
