#pragma once

#include <jvmti.h>

#include <map>
#include <memory>

#include "runner/points/runtime/jvm/keeper.h"

namespace miscue::jvm {

/// Owns what a JVMTI function has allocated.
template <typename Element>
class Allocated {
 public:
  explicit Allocated(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  Allocated(const Allocated&) = delete;
  Allocated& operator=(const Allocated&) = delete;
  ~Allocated() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(data)); }

  [[nodiscard]] Element* begin() const { return data; }
  [[nodiscard]] Element* end() const { return data + size; }

  Element* data = nullptr;
  jint size = 0;

 private:
  jvmtiEnv* jvmti_;
};

/// Where the places lie in one method's bytecode.
struct Method {
  /// The source line that begins at each location.
  std::map<jlocation, int> lines;
  std::multimap<jlocation, Place> entries;
  /// Whether every line has a breakpoint, to show when a thread leaves a statement.
  bool is_followed = false;
};

/// `package/File.java`. Empty if the class does not name its source.
std::string source_of(jvmtiEnv* jvmti, jclass type);

Method find_entries(jvmtiEnv* jvmti, jmethodID method, const std::vector<Place>& places);

}  // namespace miscue::jvm
