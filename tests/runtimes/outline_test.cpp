// How functions and statements are found in a source text, and how a line is named.
#include "runner/points/code/query.h"
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// Such as "Cache.put 2-4".
std::string functions_in(const std::string& name, const std::string& text) {
  const SourceFile file(name, text);
  Strings found;
  for (const Function& function : file.functions())
    found.push_back(cat(join(function.path, "."), " ", function.first_line, "-", file.lines_of(function).last));
  return join(found, ", ");
}

std::string statement_at(const std::string& name, const std::string& text, int line) {
  const SourceFile file(name, text);
  const LineRange lines = statement_around(file.tokens(), file.code_lines().at(line), file.language());
  return cat(lines.first, "-", lines.last);
}

TEST(Outline, FindsEveryFormOfAJavaScriptFunction) {
  EXPECT_EQ(functions_in("a.js", R"(function plain() {}
const arrow = async (x) => {
  function* inner() {}
};
class Cache extends Base {
  static async put(key = f()) { if (key) { while (key) {} } }
  get size() { return 1; }
  #hidden = () => 2;
}
const tools = { short() {}, long: function () {} };
exports.out = function () {};
)"),
            "plain 1-1, arrow 2-4, arrow.inner 3-3, Cache.put 6-6, Cache.size 7-7, Cache.#hidden 8-8, "
            "tools.short 10-10, tools.long 10-10, exports.out 11-11");
}

TEST(Outline, PassesOverTypesInTypeScript) {
  EXPECT_EQ(functions_in("a.ts", R"(interface Store { put(key: string): void }
export function pick(key: string): string;
export function pick<T extends { id: number }>(key: T): { id: number } {
  return key;
}
export class Box<T> implements Store {
  constructor(private readonly item: T) {}
  async put(key: string): Promise<Map<string, { a: T }>> {
  }
}
export const twice = <T,>(x: T): T[] => [x, x];
)"),
            "pick 3-5, Box.constructor 7-7, Box.put 8-9, twice 11-11");
}

TEST(Outline, IsNotMisledByBracketsInTextsCommentsAndPatterns) {
  EXPECT_EQ(functions_in("a.js", R"(function one() {
  const a = "}" + '{' + `${ { b: `}` }.b } {` + /[}/]\//.source + 4 / 2; // }
  /* function hidden() { */
}
function two() {}
)"),
            "one 1-4, two 5-5");
}

TEST(Outline, FindsPythonFunctionsByTheirIndentation) {
  EXPECT_EQ(functions_in("a.py", R"(class Cache:
    @property
    def size(self):
        """def hidden():
    pass"""
        return (1 +
2)

    async def put(self, key: "dict[str, int]" = {}) -> None:
        def inner(): pass
def last(): return f"{'}'}"
)"),
            "Cache.size 2-7, Cache.put 9-10, Cache.put.inner 10-10, last 11-11");
}

TEST(Outline, FindsJavaMethodsInInnerClasses) {
  EXPECT_EQ(functions_in("A.java", R"(class A<T> {
  A() {}
  @Override public <U> List<U> map(int[] all) throws E, F {
    synchronized (this) { for (;;) {} }
  }
  static class Inner { void run() { char c = '}'; String s = """
    }"""; } }
  interface Face { void none(); }
}
)"),
            "A.A 2-2, A.map 3-5, A.Inner.run 6-7");
}

TEST(Outline, NamesAGoMethodByItsReceiver) {
  EXPECT_EQ(functions_in("a.go", R"(package a
func (c *Cache[K]) Put(key K) (struct{ n int }, error) {
	go func() { _ = `}` }()
}
func Plain() interface{} { return nil }
)"),
            "Cache.Put 2-4, Plain 5-5");
}

TEST(Outline, AStatementSpansItsLines) {
  EXPECT_EQ(statement_at("a.py", "x = 1\ny = f(\n  2,\n)\nz = 3\n", 3), "2-4");
  EXPECT_EQ(statement_at("a.py", "if (a and\n    b):\n  c()\n", 1), "1-2");
  EXPECT_EQ(statement_at("a.js", "let x = 1\nconst y = await f(\n  2\n)\nz()\n", 2), "2-4");
  EXPECT_EQ(statement_at("A.java", "class A { void f() {\nlist\n  .add(1);\nreturn;\n}}\n", 2), "2-3");
}

TEST(Outline, AnyTextWillDo) {
  const std::string text = "class A { def f(x): func (a *B) g() { select { case `${ '''/[ \"\\\n /* => } ) ] @";
  for (const char* name : {"a.ts", "a.py", "A.java", "a.go", "a.rs"}) {
    for (size_t start = 0; start < text.size(); ++start) {
      for (size_t size = 0; start + size <= text.size(); size += 3) {
        const SourceFile file(name, text.substr(start, size));
        for (const Function& function : file.functions()) ASSERT_LE(function.first_line, 2) << file.text();
        for (const auto& [line, token] : file.code_lines())
          ASSERT_LE(statement_around(file.tokens(), token, file.language()).first, line) << file.text();
      }
    }
  }
}

TEST(Outline, AMarkAndCarriageReturnsChangeNothing) {
  const std::string text =
      "\xEF\xBB\xBF"
      "def f():\r\n    x = 1 + \\\r\n        2\r\n\r\ndef g():\r\n\tpass\r\n";
  EXPECT_EQ(functions_in("a.py", text), "f 1-3, g 5-6");
  EXPECT_EQ(SourceFile("a.py", text).line(6), "pass");
}

}  // namespace
}  // namespace miscue::test
