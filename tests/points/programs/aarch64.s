// For places.cpp. It is to arm64 what x86_64.s is to that processor.
  .macro function name
  .globl \name; .type \name, %function; \name:
  .endm

  .data
  .globl instruction_trials
instruction_trials:
  .quad keeps_vectors, begins_with_word_load, begins_with_long_load, begins_with_signed_load, begins_with_float_load
  .quad begins_with_prefetch, begins_with_address, begins_with_page, begins_with_jump
  .quad calls, calls_register, calls_link, jumps_to_register, branches, branches_on_zero, branches_on_bit, 0

  .text
  .balign 8
long_seven: .quad 0x700000000
seven: .long 7
minus_seven: .long -7
float_seven: .double 7
gives_seven: mov w0, 7; ret

function begins_with_word_load;   ldr w0, seven; ret
function begins_with_long_load;   ldr x0, long_seven; lsr x0, x0, 32; ret
function begins_with_signed_load; ldrsw x1, minus_seven; lsr x0, x1, 61; ret
function begins_with_float_load;  ldr d1, float_seven; fcvtzs w0, d1; ret
function begins_with_prefetch;    prfm pldl1keep, seven; b gives_seven
function begins_with_address;     adr x1, seven + 1; ldur w0, [x1, -1]; ret
function begins_with_page;        adrp x1, instruction_trials; ldr x1, [x1, :lo12:instruction_trials]; br x1
function begins_with_jump;        b gives_seven

// A call overwrites the link register, so these trials keep their way back in x9.
function begins_with_call;          bl gives_seven; ret x9
function begins_with_indirect_call; blr x1; ret x9
function begins_with_indirect_jump; br x1
calls: mov x9, x30; b begins_with_call
calls_register: mov x9, x30; adr x1, gives_seven; b begins_with_indirect_call
jumps_to_register: adr x1, gives_seven; b begins_with_indirect_jump
// It calls its own return address, where the trial goes on.
function begins_with_call_of_link; blr x30; brk 1
calls_link: mov x9, x30; bl begins_with_call_of_link; adr x1, begins_with_call_of_link + 4; sub x0, x30, x1
  add w0, w0, 7; ret x9

// Each trial takes the branch once, and passes it once.
  .macro branching trial, name, branch:vararg
function \name; \branch 1f; add w0, w0, 3; ret; 1: add w0, w0, 4; ret
\trial: mov x9, x30; subs w0, w0, w0; bl \name; tst w0, w0; mov x30, x9; b \name
  .endm
branching branches, begins_with_branch, b.eq
branching branches_on_zero, begins_with_zero_branch, cbz w0,
branching branches_on_bit, begins_with_bit_branch, tbz w0, 2,

// Any system call clears the registers of SVE. This trial is first, since the first stop makes the thread call mmap.
  .arch_extension sve
function begins_with_live_vectors; cntp x0, p1, p1.b; lastb w1, p2, z3.b; add w0, w0, w1; ret
keeps_vectors: stp x29, x30, [sp, -16]!; mov x0, 16; bl getauxval; ldp x29, x30, [sp], 16  // AT_HWCAP
  tbz x0, 22, gives_seven  // HWCAP_SVE
  ptrue p1.b, vl3; ptrue p2.b; dup z3.b, 4; b begins_with_live_vectors

function traps_itself; brk 0

  .section .note.GNU-stack, "", %progbits
