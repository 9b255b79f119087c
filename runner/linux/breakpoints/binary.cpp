#include "runner/linux/breakpoints/binary.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>

#include <filesystem>

#include "fixture/base/strings.h"
#include "runner/linux/proc.h"
#include "runner/linux/processor.h"

namespace miscue {
namespace {

Elf_Scn* section_of_type(Elf* elf, uint32_t type) {
  GElf_Shdr header{};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == type) return section;
  }
  return nullptr;
}

std::string build_id_of(Elf* elf) {
  const void* bytes = nullptr;
  const ssize_t size = elf == nullptr ? 0 : dwelf_elf_gnu_build_id(elf, &bytes);
  std::string digits;
  for (ssize_t i = 0; i < size; ++i) digits += hex(static_cast<const unsigned char*>(bytes)[i], 2);
  return digits;
}

}  // namespace

Binary::File::File(const std::string& path) : fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!fd) proc::throw_if_exhausted("cannot read " + path);
  elf_version(EV_CURRENT);
  elf = {elf_begin(fd.get(), ELF_C_READ_MMAP, nullptr), elf_end};
  GElf_Ehdr header{};
  if (gelf_getehdr(elf.get(), &header) == nullptr || !processor::is_native(header.e_machine)) elf.reset();
}

Binary::Binary(const std::string& path, bool looks_further) : file_(path) {
  if (file_.elf && looks_further) debug_file_ = find_debug_file(path);
}

// libdwfl would do this, but it also asks debuginfod servers, through a library that a static program cannot load.
Binary::File Binary::find_debug_file(const std::string& path) const {
  Strings places;
  const std::string id = build_id_of(file_.elf.get());
  if (id.size() > 2) places.push_back(cat("/usr/lib/debug/.build-id/", id.substr(0, 2), "/", id.substr(2), ".debug"));
  GElf_Word checksum = 0;
  if (const char* name = dwelf_elf_gnu_debuglink(file_.elf.get(), &checksum)) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    places.insert(places.end(), {folder / name, folder / ".debug" / name});
  }
  for (const std::string& place : places) {
    if (File file(place); file.elf && build_id_of(file.elf.get()) == id) return file;
  }
  return {};
}

void Binary::each_function(const std::function<void(const Symbol&)>& visit) const {
  for (const auto& [elf, type] : {std::pair(file_.elf.get(), SHT_SYMTAB), std::pair(debug_file_.elf.get(), SHT_SYMTAB),
                                  std::pair(file_.elf.get(), SHT_DYNSYM)}) {
    Elf_Scn* section = section_of_type(elf, type);
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    std::string_view file;
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
      const int kind = GELF_ST_TYPE(symbol.st_info);
      if (kind != STT_FILE && kind != STT_FUNC && kind != STT_GNU_IFUNC) continue;
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
      // The symbols that are private to a source file follow its name.
      if (kind == STT_FILE) {
        file = base_name(name);
        continue;
      }
      const bool is_private = GELF_ST_BIND(symbol.st_info) == STB_LOCAL && symbol.st_other == STV_DEFAULT;
      visit({name, symbol.st_value, is_private ? file : "", kind == STT_GNU_IFUNC});
    }
    return;
  }
}

std::optional<std::pair<uint64_t, uint64_t>> Binary::exported_variable(std::string_view name) const {
  Elf* elf = file_.elf.get();
  GElf_Phdr first{};
  for (int i = 0; first.p_type != PT_LOAD; ++i) {
    if (gelf_getphdr(elf, i, &first) == nullptr) return std::nullopt;
  }
  Elf_Scn* section = section_of_type(elf, SHT_DYNSYM);
  GElf_Shdr header{};
  if (gelf_getshdr(section, &header) == nullptr) return std::nullopt;
  Elf_Data* table = elf_getdata(section, nullptr);
  GElf_Sym symbol{};
  for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
    const char* own_name = elf_strptr(elf, header.sh_link, symbol.st_name);
    if (own_name == nullptr || own_name != name || symbol.st_shndx == SHN_UNDEF) continue;
    const uint64_t begin = symbol.st_value - (first.p_vaddr - first.p_offset);
    return std::pair(begin, begin + symbol.st_size);
  }
  return std::nullopt;
}

bool Binary::has_section(std::string_view name) const {
  Elf* elf = file_.elf.get();
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return false;
  GElf_Shdr header{};
  for (Elf_Scn* section = nullptr; gelf_getshdr(section = elf_nextscn(elf, section), &header) != nullptr;) {
    const char* own_name = elf_strptr(elf, names, header.sh_name);
    if (own_name != nullptr && own_name == name) return true;
  }
  return false;
}

bool Binary::is_stripped() const { return section_of_type(file_.elf.get(), SHT_SYMTAB) == nullptr && !debug_file_.elf; }

Dwarf* Binary::debug_information() {
  if (!dwarf_) {
    Elf* elf = (debug_file_.elf ? debug_file_ : file_).elf.get();
    dwarf_.emplace(elf == nullptr ? nullptr : dwarf_begin_elf(elf, DWARF_C_READ, nullptr), dwarf_end);
  }
  return dwarf_->get();
}

std::optional<uint64_t> Binary::offset_of(uint64_t address) const {
  GElf_Phdr segment{};
  for (int i = 0; gelf_getphdr(file_.elf.get(), i, &segment) != nullptr; ++i) {
    // The linker leaves address 0 on what it has thrown away.
    const bool is_code = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && address != 0;
    if (is_code && address - segment.p_vaddr < segment.p_filesz) return address - segment.p_vaddr + segment.p_offset;
  }
  return std::nullopt;
}

std::string Binary::bytes_at(uint64_t offset, size_t size) const {
  size_t whole = 0;
  const char* bytes = elf_rawfile(file_.elf.get(), &whole);
  return offset < whole ? std::string(std::string_view(bytes, whole).substr(offset, size)) : "";
}

}  // namespace miscue
