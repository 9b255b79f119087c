#pragma once

#include <string_view>

namespace miscue {

constexpr std::string_view kPageStyle = R"css(
:root { color-scheme: light dark; --ink: #1c2430; --dim: #566170; --line: #d3d9e0; --page: #f5f6f8; --card: #fff;
  --good: #14713a; --bad: #b8232c; --warn: #855b00; --hold: #e3a008; --step: #e9effa; }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ee; --dim: #9aa6b4; --line: #39424e; --page: #12161c;
  --card: #1b212a; --good: #5fd08a; --bad: #ff8a8f; --warn: #e8b84a; --step: #253246; } }
* { box-sizing: border-box; }
body { margin: 0; padding: 1.2rem 1.5rem; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 14px/1.45 system-ui, sans-serif; }
h1 { margin: 0 0 .2rem; font-size: 1.25rem; }
h3 { margin: 0; font-size: 1rem; }
p { margin: .3rem 0; }
summary { cursor: pointer; }
pre, code { font: 12px/1.45 ui-monospace, monospace; }
pre { margin: .3rem 0; white-space: pre-wrap; }
.pass { color: var(--good); } .fail, .error { color: var(--bad); } .missed { color: var(--warn); }
.dim, .scenario > summary code { color: var(--dim); }
.scenario { margin-top: .8rem; }
.scenario > summary { font-size: 1.05rem; }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(30rem, 100%), 1fr)); gap: 1rem;
  margin-top: .5rem; align-items: start; }
.side { min-width: 0; padding: .8rem 1rem; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.side details { margin-top: .3rem; }
.scroll { overflow-x: auto; margin: .7rem 0; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th { padding: .3rem .4rem; border-bottom: 2px solid var(--line); font: 600 12px ui-monospace, monospace;
  text-align: left; vertical-align: bottom; }
.time { width: 4.2rem; padding-right: .5rem; color: var(--dim); font-size: 12px; text-align: right; }
td { padding: .2rem .3rem; }
td.lane { background: linear-gradient(var(--line), var(--line)) .85rem 0 / 2px 100% no-repeat; }
td.held { padding-left: 1.7rem; color: var(--warn); font-size: 12px;
  background: linear-gradient(var(--hold), var(--hold)) .6rem 0 / 10px 100% no-repeat; }
.step { padding: .25rem .5rem; background: var(--step); border-radius: 5px; }
.step code { display: block; }
.stall, .astray, .fault { background: var(--card); border: 1px dashed var(--warn); }
.fault { border: 2px solid var(--bad); }
ul { margin: .3rem 0; padding-left: 1.2rem; }
)css";

}  // namespace miscue
