# For places.cpp. Each function whose name starts with begins_with_ begins with a kind of instruction that cannot simply
# be run at another address. It has a trial, which returns 7.
  .macro function name
  .globl \name; .type \name, @function
  \name:
  .endm

  .data
  .globl instruction_trials
instruction_trials:
  .quad begins_with_load, begins_with_call, begins_with_jump, begins_with_indirect_call, begins_with_indirect_jump
  .quad branches, 0
way_to_seven: .quad gives_seven
seven: .long 7

  .text
gives_seven: mov $7, %eax; ret
function begins_with_load;          mov seven(%rip), %eax; ret
function begins_with_call;          call gives_seven; ret
function begins_with_jump;          jmp gives_seven
function begins_with_indirect_call; call *way_to_seven(%rip); ret
function begins_with_indirect_jump; jmp *way_to_seven(%rip)
function begins_with_branch;        je 1f; add $3, %eax; ret; 1: add $4, %eax; ret
branches: xor %eax, %eax; call begins_with_branch; test %eax, %eax; jmp begins_with_branch

function traps_itself; int3

  .section .note.GNU-stack, "", @progbits
