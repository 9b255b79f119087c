#include <algorithm>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "runner/report/formats.h"
#include "runner/report/terminal.h"
#include "runner/report/wording.h"

namespace miscue {
namespace {

using boost::property_tree::ptree;

void set_attribute(ptree& element, const std::string& name, const std::string& value) {
  element.put_child("<xmlattr>." + name, ptree(legible(printable(value))));
}

std::string in_seconds(int64_t microseconds) { return std::to_string(static_cast<double>(microseconds) / 1e6); }

ptree test_case(const Summary& summary) {
  ptree test;
  set_attribute(test, "name", title(summary));
  set_attribute(test, "classname", summary.scenario.file);
  set_attribute(test, "file", summary.scenario.file);
  set_attribute(test, "line", cat(line_to_blame(summary)));
  set_attribute(test, "time", in_seconds(summary.duration_us));
  const Result standing = summary.standing();
  ptree body(legible(terminal_report(summary)));
  if (standing != Result::kPass) {
    set_attribute(body, "message", gist(summary));
    set_attribute(body, "type", summary.objection.empty() ? result_name(standing) : "refused");
  }
  test.add_child(std::array{"system-out", "failure", "failure", "error"}[static_cast<size_t>(standing)], body);
  return test;
}

}  // namespace

std::string junit_report(const std::vector<Summary>& summaries, const Strings& gaps) {
  const auto of = [&summaries](Result result) { return std::ranges::count(summaries, result, &Summary::standing); };
  int64_t duration_us = 0;
  for (const Summary& summary : summaries) duration_us += summary.duration_us;
  ptree suites;
  set_attribute(suites, "name", "miscue");
  set_attribute(suites, "tests", cat(summaries.size() + gaps.size()));
  set_attribute(suites, "failures", cat(of(Result::kFail) + of(Result::kMissed)));
  set_attribute(suites, "errors", cat(of(Result::kError) + gaps.size()));
  set_attribute(suites, "time", in_seconds(duration_us));
  ptree suite = suites;
  for (const Summary& summary : summaries) suite.add_child("testcase", test_case(summary));
  for (const std::string& gap : gaps) {
    ptree& test = suite.add_child("testcase", {});
    set_attribute(test, "name", gap);
    set_attribute(test, "classname", "evidence");
    set_attribute(test.add_child("error", {}), "message", gap);
  }
  suites.add_child("testsuite", suite);
  ptree document;
  document.add_child("testsuites", suites);
  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

}  // namespace miscue
