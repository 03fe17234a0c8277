//! The routines that all compiled methods share. r15 is the thread throughout.

use dynasmrt::DynasmApi;
use lanner_ir::Exit;
use lanner_profile::Reason;
use lanner_profile::counters::CLASS_ROWS;
use lanner_protocol::{Code, DebugInfo, SavedRegister, SiteKind, Slot, Stub};

use super::assembler::{Assembler, FILLER, Relative};
use super::barrier_stubs;
use super::patcher::trap_code;
use crate::Config;
use crate::config::data;

/// At 2 to 4 GHz, the whole JVM may take 30 to 60 tolerated exits a second, and 31 at once.
const CYCLES_PER_TOLERATED_EXIT: i32 = 1 << 26;
const MAX_DEBT_CYCLES: i32 = i32::MAX;

/// rcx, rdx, rbx, rsi, rdi, r8 to r11, and r13: the general registers that a caller may use, less rbp and the result.
const SAVED_BY_REFILL: [u8; 10] = [1, 2, 3, 6, 7, 8, 9, 10, 11, 13];
/// With rbp and the return address.
const REFILL_FRAME: u32 = 8 * (SAVED_BY_REFILL.len() as u32 + 2);

/// In an order in which each names only earlier ones.
pub fn stubs(c: &Config) -> Vec<Stub> {
    let stub = |name: &str, frame_size, body: &dyn Fn(&mut Assembler)| {
        let mut a = Assembler::default();
        body(&mut a);
        Stub { name: format!("lanner::{name}"), code: Code { frame_size, ..a.finish() } }
    };
    let mut stubs = vec![
        stub("trap", 16, &|a| trap(a, c)),
        stub("tolerant_trap", 16, &|a| tolerant_trap(a, c)),
        stub("count_class", 16, &count_class),
        stub("new_instance", REFILL_FRAME, &|a| refill(a, c, "JVMCIRuntime::new_instance_or_null")),
        stub("new_array", REFILL_FRAME, &|a| refill(a, c, "JVMCIRuntime::new_array_or_null")),
        stub("new_multi_array", 16, &|a| {
            asm!(a; lea rcx, [rsp + 8]; push rbp);
            call_vm(a, c, "JVMCIRuntime::new_multi_array_or_null");
            asm!(a; pop rbp);
            return_new_object(a, c);
        }),
        stub("register_finalizer", 16, &|a| {
            asm!(a; push rbp);
            call_vm(a, c, "SharedRuntime::register_finalizer");
            asm!(a; pop rbp);
            return_unless_pending(a, c);
            deoptimize_caller(a, c);
        }),
        stub("lock", 32, &|a| {
            with_monitor(a, c, enter_monitor);
            asm!(a; push rbp; push 0; push 0; mov rdx, rsp);
            call_vm(a, c, "JVMCIRuntime::monitorenter");
            asm!(a; add rsp, 16; pop rbp; ret);
        }),
        stub("unlock", 16, &|a| {
            asm!(a; mov rsi, rdi);
            with_monitor(a, c, exit_monitor);
            asm!(a; push 0; mov rdx, rsp);
            call_leaf(a, "JVMCIRuntime::monitorexit");
            asm!(a; pop rax; ret);
        }),
        stub("find_handler", 16, &|a| find_handler(a, c)),
        stub("unwind", 16, &unwind),
        stub("delayed_overflow", 16, &|a| {
            asm!(a; push rbp);
            call_leaf(a, "SharedRuntime::enable_stack_reserved_zone");
            asm!(a; pop rbp);
            a.foreign(Relative::Jump, data!("SharedRuntime_throw_delayed_StackOverflowError_entry"), None);
        }),
    ];
    for &(name, body) in barrier_stubs::of(c.collector()) {
        stubs.push(stub(name, 16, &|a| body(a, c)));
    }
    stubs
}

/// The function's first argument is the thread, and its others are already in place.
fn call_leaf(a: &mut Assembler, function: &str) {
    call(a, function, None);
}

fn call(a: &mut Assembler, function: &str, debug: Option<DebugInfo>) {
    asm!(a; mov rdi, r15);
    a.note(SiteKind::ForeignCall { target: function.into(), debug });
    asm!(a; mov rax, QWORD 0; call rax);
}

/// As `call_leaf`, for a function that may reach a safepoint and walk the stack.
fn call_vm(a: &mut Assembler, c: &Config, function: &str) {
    call_vm_with_saved_registers(a, c, function, Vec::new());
}

fn call_vm_with_saved_registers(a: &mut Assembler, c: &Config, function: &str, saved_registers: Vec<SavedRegister>) {
    let (last_sp, last_pc) = ((c.anchor + c.anchor_sp) as i32, (c.anchor + c.anchor_pc) as i32);
    asm!(a; mov [r15 + last_sp], rsp);
    call(a, function, Some(DebugInfo { saved_registers, ..DebugInfo::default() }));
    asm!(a; mov QWORD [r15 + last_sp], 0; mov QWORD [r15 + last_pc], 0);
}

/// r14 holds the trap's code. Every other register may hold a value of the state.
fn trap(a: &mut Assembler, c: &Config) {
    let request = c.pending_deoptimization as i32;
    asm!(a; mov DWORD [r15 + request], 0
        ; mov [r15 + request], r14b
        ; not DWORD [r15 + request]
        ; shr r14d, 8
        ; mov [r15 + c.pending_speculation as i32], r14);
    a.foreign(Relative::Jump, data!("SharedRuntime_deopt_blob_uncommon_trap"), None);
}

/// As `trap`, but it keeps the code while such exits are rare. Each adds to a debt, which time pays off. The debt is
/// kept as the moment at which it will be paid, in a word behind the stub's code.
fn tolerant_trap(a: &mut Assembler, c: &Config) {
    asm!(a; push rax; push rdx; push r10; rdtsc; shl rdx, 32; or rax, rdx);
    let names_debt = a.pc;
    a.relative(Relative::AddressToR10, 0);
    asm!(a; mov rdx, [r10]; mov [r10], rax; sub rdx, rax);
    asm!(a; mov eax, 0; cmovs rdx, rax; add rdx, CYCLES_PER_TOLERATED_EXIT; cmp rdx, MAX_DEBT_CYCLES);
    // The exit that discards its code has cleared the debt, so that it does not drag other code along.
    a.skip(Relative::JumpIfAbove, |a| {
        asm!(a; add [r10], rdx; mov r14d, trap_code(c, Exit { reason: Reason::Unobserved, speculative: false }, 0));
    });
    asm!(a; pop r10; pop rdx; pop rax);
    trap(a, c);

    a.align(8, FILLER);
    let debt = a.pc;
    a.push_u64(0);
    a.pc = names_debt;
    a.relative(Relative::AddressToR10, debt.into());
}

/// rdi is a site's rows of a class and a count, and esi is a class. It takes the first free row from the end, and
/// otherwise counts in row 0. Of the general registers it changes only r11.
fn count_class(a: &mut Assembler) {
    asm!(a; lea r11, [rdi + 8 * CLASS_ROWS as i32]);
    let next_row = a.pc;
    asm!(a; sub r11, 8; cmp r11, rdi);
    a.skip(Relative::JumpIfEqual, |a| {
        asm!(a; cmp [r11], esi);
        a.skip(Relative::JumpIfEqual, |a| {
            asm!(a; cmp DWORD [r11], 0);
            a.relative(Relative::JumpIfNotEqual, next_row.into());
            asm!(a; mov [r11], esi);
        });
    });
    asm!(a; inc DWORD [r11 + 4]; ret);
}

fn return_unless_pending(a: &mut Assembler, c: &Config) {
    asm!(a; cmp QWORD [r15 + c.pending_exception as i32], 0);
    a.skip(Relative::JumpIfNotEqual, |a| asm!(a; ret));
}

/// The interpreter then throws what is pending, or runs the bytecode again.
fn deoptimize_caller(a: &mut Assembler, c: &Config) {
    asm!(a; mov r14d, trap_code(c, Exit { reason: Reason::Intrinsic, speculative: false }, 0));
    trap(a, c);
}

/// rdi is the class, and esi an array's length. Of the general registers it changes only rax, and a collection updates
/// the references in the others.
fn refill(a: &mut Assembler, c: &Config, function: &str) {
    asm!(a; push rbp);
    for &register in SAVED_BY_REFILL.iter().rev() {
        asm!(a; push Rq(register));
    }
    asm!(a; mov edx, esi; mov rsi, rdi);
    let saved =
        SAVED_BY_REFILL.into_iter().zip(0..).map(|(register, word)| SavedRegister { register, slot: Slot(8 * word) });
    call_vm_with_saved_registers(a, c, function, saved.collect());
    for register in SAVED_BY_REFILL {
        asm!(a; pop Rq(register));
    }
    asm!(a; pop rbp);
    return_new_object(a, c);
}

fn return_new_object(a: &mut Assembler, c: &Config) {
    asm!(a; mov rax, [r15 + c.vm_result as i32]; mov QWORD [r15 + c.vm_result as i32], 0; test rax, rax);
    a.skip(Relative::JumpIfEqual, |a| return_unless_pending(a, c));
    deoptimize_caller(a, c);
}

/// If the object in rsi has an inflated lock, runs `body` with the monitor in rcx and this thread's id in rdx.
fn with_monitor(a: &mut Assembler, c: &Config, body: fn(&mut Assembler, &Config)) {
    // With a table, the header does not point at the monitor.
    if c.monitor_table == 0 {
        asm!(a; mov rcx, [rsi]; test cl, c.mark_monitor as i8);
        a.skip(Relative::JumpIfEqual, |a| {
            asm!(a; sub rcx, c.mark_monitor as i32; mov rdx, [r15 + c.owner_id as i32]);
            body(a, c);
        });
    }
}

/// Returns unless another thread owns it.
fn enter_monitor(a: &mut Assembler, c: &Config) {
    asm!(a; xor eax, eax; lock cmpxchg [rcx + c.monitor_owner as i32], rdx);
    a.skip(Relative::JumpIfNotEqual, |a| asm!(a; ret));
    asm!(a; cmp rax, rdx);
    a.skip(Relative::JumpIfNotEqual, |a| asm!(a; inc QWORD [rcx + c.monitor_recursions as i32]; ret));
}

/// Returns unless the VM has to take over the lock or wake a thread.
fn exit_monitor(a: &mut Assembler, c: &Config) {
    asm!(a; cmp rdx, [rcx + c.monitor_owner as i32]);
    a.skip(Relative::JumpIfNotEqual, |a| {
        asm!(a; cmp QWORD [rcx + c.monitor_recursions as i32], 0);
        a.skip(Relative::JumpIfEqual, |a| asm!(a; dec QWORD [rcx + c.monitor_recursions as i32]; ret));
        // The exchange is the fence that keeps a thread which queues up just now from being missed.
        asm!(a; xor eax, eax; xchg [rcx + c.monitor_owner as i32], rax; cmp QWORD [rcx + c.monitor_waiters as i32], 0);
        a.skip(Relative::JumpIfNotEqual, |a| asm!(a; ret));
        asm!(a; cmp QWORD [rcx + c.monitor_successor as i32], 0);
        a.skip(Relative::JumpIfEqual, |a| asm!(a; ret));
        asm!(a; mov [r15 + c.released_monitor as i32], rcx);
    });
}

/// rax is the exception and rdx the return address of the call that threw. The exception stays in the thread.
fn find_handler(a: &mut Assembler, c: &Config) {
    asm!(a; push rdx; push rbp; mov [r15 + c.exception as i32], rax; mov [r15 + c.exception_pc as i32], rdx);
    call_vm(a, c, "JVMCIRuntime::exception_handler_for_pc");
    asm!(a; pop rbp; pop rdx; jmp rax);
}

/// rax is the exception. The frame is gone, and its return address is on top.
fn unwind(a: &mut Assembler) {
    asm!(a; mov rsi, [rsp]; push rax);
    call_leaf(a, "SharedRuntime::exception_handler_for_return_address");
    asm!(a; mov rcx, rax; pop rax; pop rdx; jmp rcx);
}
