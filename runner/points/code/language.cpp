#include "runner/points/code/language.h"

#include "fixture/base/strings.h"

namespace miscue {

Language language_of(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::string_view ending = name.substr(std::min(name.rfind('.'), name.size()));
  if (is_among({".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}, ending)) return Language::kJavaScript;
  if (ending == ".py") return Language::kPython;
  if (ending == ".java") return Language::kJava;
  return ending == ".go" ? Language::kGo : Language::kNative;
}

Language language_run_by(std::string_view program) {
  const std::string_view name = base_name(program);
  if (name == "node" || name == "nodejs") return Language::kJavaScript;
  if (name.starts_with("python") || name == "pytest") return Language::kPython;
  if (name == "java" || name == "javac") return Language::kJava;
  const bool is_go = name == "go" || contains(program, "/pkg/tool/") || contains(program, "/go-build");
  return is_go ? Language::kGo : Language::kNative;
}

const char* runtime_name(Language language) {
  return std::array{"native code", "Node", "Python", "JVM", "Go"}[static_cast<size_t>(language)];
}

}  // namespace miscue
