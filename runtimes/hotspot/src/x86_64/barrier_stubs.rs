//! The slow paths of the collectors' barriers, which `ll/barriers/` calls. None reaches a safepoint.

use dynasmrt::DynasmApi;
use lanner_protocol::SiteKind;

use super::Cpu;
use super::assembler::{Assembler, Relative};
use crate::{Collector, Config};

type Body = fn(&mut Assembler, &Config);

/// rax, rcx, rdx, rsi, rdi and r8 to r11: what a C function may change. An odd number aligns the stack for its call.
const CALLER_SAVED: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
const MASK_REGISTERS: u8 = 8;
const WIDEST_VECTOR_BYTES: i32 = 64;

pub fn of(collector: Collector) -> &'static [(&'static str, Body)] {
    match collector {
        Collector::Serial | Collector::Parallel => &[],
        Collector::G1 => &[("log_reference", g1_log_reference), ("log_card", g1_log_card)],
        Collector::Z => &[("heal_and_load", z_heal_and_load), ("log_store", z_log_store)],
        Collector::Shenandoah => &[
            ("log_reference", shenandoah_log_reference),
            ("newest_copy", |a, c| newest_copy(a, c, "ShenandoahRuntime::load_reference_barrier_strong")),
            ("newest_copy_narrow", |a, c| newest_copy(a, c, "ShenandoahRuntime::load_reference_barrier_strong_narrow")),
        ],
    }
}

/// rdi is a reference, or null, that marking must not miss.
fn g1_log_reference(a: &mut Assembler, c: &Config) {
    return_if_null(a);
    enqueue(a, c.marking_index, c.marking_buffer, |a| call_with_thread(a, "JVMCIRuntime::write_barrier_pre"));
}

/// rdi is a card that is not young. The store must be visible before the card is read.
fn g1_log_card(a: &mut Assembler, c: &Config) {
    asm!(a; lock add DWORD [rsp - 64], 0; cmp BYTE [rdi], c.dirty_card as i8);
    a.skip(Relative::JumpIfNotEqual, |a| asm!(a; ret));
    asm!(a; mov BYTE [rdi], c.dirty_card as i8);
    enqueue(a, c.card_index, c.card_buffer, |a| call_with_thread(a, "JVMCIRuntime::write_barrier_post"));
}

/// As G1's.
fn shenandoah_log_reference(a: &mut Assembler, c: &Config) {
    return_if_null(a);
    let when_full = |a: &mut Assembler| call(a, "ShenandoahRuntime::write_barrier_pre");
    enqueue(a, c.shenandoah_marking_index, c.shenandoah_marking_buffer, when_full);
}

/// The word above the return address is an object in a region that is being emptied, and becomes its new copy. r14 is
/// where it was read.
fn newest_copy(a: &mut Assembler, c: &Config, function: &str) {
    keeping_all_registers(a, c, |a| {
        asm!(a; mov rdi, [rbp + 16]; mov rsi, r14);
        call(a, function);
        asm!(a; mov [rbp + 16], rax);
    });
}

/// r14 is a field with an old colour, and becomes the reference in it.
fn z_heal_and_load(a: &mut Assembler, c: &Config) {
    keeping_all_registers(a, c, |a| {
        asm!(a; mov rdi, [r14]; mov rsi, r14);
        call(a, "ZBarrierSetRuntime::load_barrier_on_oop_field_preloaded");
        asm!(a; mov r14, rax);
    });
}

/// r14 is a field with an old colour, which is about to be written. The thread's buffer takes it and its old value.
fn z_log_store(a: &mut Assembler, c: &Config) {
    let index = c.z_buffer_index as i32;
    asm!(a; push rax; push rcx; mov rax, [r15 + c.z_store_buffer as i32]; mov rcx, [rax + index]; test rcx, rcx);
    a.skip(Relative::JumpIfEqual, |a| {
        asm!(a; sub rcx, c.z_entry_size as i32
            ; mov [rax + index], rcx
            ; lea rax, [rax + rcx + c.z_buffer_entries as i32]
            ; mov rcx, [r14]
            ; mov [rax + c.z_entry_field as i32], r14
            ; mov [rax + c.z_entry_old_value as i32], rcx
            ; pop rcx; pop rax; ret);
    });
    asm!(a; pop rcx; pop rax);
    keeping_all_registers(a, c, |a| {
        asm!(a; mov rdi, r14);
        call(a, "ZBarrierSetRuntime::store_barrier_on_oop_field_without_healing");
    });
}

fn return_if_null(a: &mut Assembler) {
    asm!(a; test rdi, rdi);
    a.skip(Relative::JumpIfNotEqual, |a| asm!(a; ret));
}

fn call(a: &mut Assembler, function: &str) {
    a.note(SiteKind::ForeignCall { target: function.into(), debug: None });
    asm!(a; mov rax, QWORD 0; call rax);
}

/// The function takes the thread, and then what is in rdi.
fn call_with_thread(a: &mut Assembler, function: &str) {
    asm!(a; mov rsi, rdi; mov rdi, r15);
    call(a, function);
}

/// Pushes rdi on one of the thread's queues, and returns. Of the general registers it changes only r11.
fn enqueue(a: &mut Assembler, index: i64, buffer: i64, when_full: impl FnOnce(&mut Assembler)) {
    asm!(a; mov r11, [r15 + index as i32]; test r11, r11);
    a.skip(Relative::JumpIfEqual, |a| {
        asm!(a; sub r11, 8; mov [r15 + index as i32], r11; add r11, [r15 + buffer as i32]; mov [r11], rdi; ret);
    });
    keeping_general_registers(a, when_full);
    asm!(a; ret);
}

fn keeping_general_registers(a: &mut Assembler, body: impl FnOnce(&mut Assembler)) {
    for register in CALLER_SAVED {
        asm!(a; push Rq(register));
    }
    body(a);
    for register in CALLER_SAVED.into_iter().rev() {
        asm!(a; pop Rq(register));
    }
}

/// For a caller that LLVM does not know to make a call. It runs `body` with rbp as the frame pointer, and returns.
fn keeping_all_registers(a: &mut Assembler, c: &Config, body: impl FnOnce(&mut Assembler)) {
    let vectors = if c.avx >= 3 { 32 } else { 16 };
    // The last slot is for the masks.
    let saved_bytes = (vectors + 1) * WIDEST_VECTOR_BYTES;
    asm!(a; push rbp; mov rbp, rsp; sub rsp, saved_bytes; and rsp, -WIDEST_VECTOR_BYTES);
    move_vector_registers(a, c, Direction::Save);
    if c.avx > 0 {
        // The VM's own code is not encoded with VEX, and is slow while the upper halves are in use.
        asm!(a; vzeroupper);
    }
    asm!(a; sub rsp, 8);
    keeping_general_registers(a, body);
    asm!(a; add rsp, 8);
    move_vector_registers(a, c, Direction::Restore);
    asm!(a; mov rsp, rbp; pop rbp; ret);
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Save,
    Restore,
}

fn move_vector_registers(a: &mut Assembler, c: &Config, direction: Direction) {
    if c.avx >= 3 {
        return move_avx512_registers(a, direction);
    }
    for register in 0..16 {
        let slot = i32::from(register) * 32;
        match (c.avx, direction) {
            (0, Direction::Save) => asm!(a; movups [rsp + slot], Rx(register)),
            (0, Direction::Restore) => asm!(a; movups Rx(register), [rsp + slot]),
            (_, Direction::Save) => asm!(a; vmovups [rsp + slot], Ry(register)),
            (_, Direction::Restore) => asm!(a; vmovups Ry(register), [rsp + slot]),
        }
    }
}

/// The assembler lacks these instructions, so they are spelled out.
fn move_avx512_registers(a: &mut Assembler, direction: Direction) {
    const ABOVE_RSP: u8 = 0x24;
    let is_save = u8::from(direction == Direction::Save);
    for register in 0..32_u8 {
        // `vmovups`. The register's two high bits are inverted, and a displacement of one byte counts whole vectors.
        let high_bits = (!register & 8) << 4 | (!register & 16);
        a.extend([0x62, 0x61 | high_bits, 0x7c, 0x48, 0x10 + is_save, 0x44 | (register & 7) << 3, ABOVE_RSP, register]);
    }
    // `kmovq`, or `kmovw` where masks have only 16 bits.
    let prefix = if Cpu::V4.runs_here() { 0xf8 } else { 0x78 };
    for register in 0..MASK_REGISTERS {
        a.extend([0xc4, 0xe1, prefix, 0x90 + is_save, 0x84 | register << 3, ABOVE_RSP]);
        a.push_i32(32 * WIDEST_VECTOR_BYTES + 8 * i32::from(register));
    }
}
