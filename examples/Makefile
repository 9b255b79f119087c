# The examples that need a compiler. Each scenario's `setup` asks for its own.
VPATH = $(wildcard */)

build/%: %.cpp | build
	$(CXX) -std=c++20 -O2 -pthread $< -o $@

build/%: %.rs | build
	rustc --edition 2021 -O $< -o $@

build:
	mkdir $@
