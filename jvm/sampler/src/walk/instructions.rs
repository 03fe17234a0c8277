//! Recognizes the few x86-64 instructions that tell how much of a compiled frame exists, and those that call.

use lanner_vm_structs::code_cache::Blob;

/// A prologue's stack adjustment is followed by no more than the entry barrier and a few moves.
const MAX_BYTES_AFTER_ADJUSTMENT: usize = 48;

pub enum Call {
    Direct { target: usize },
    Indirect,
}

/// Returns the call whose return address is `pc`.
pub fn call_before(blob: &Blob, pc: usize) -> Option<Call> {
    match blob.bytes_before(pc)? {
        // call rel32
        [0xe8, a, b, c, d] => {
            Some(Call::Direct { target: pc.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]) as isize) })
        }
        // call register, or call [register + disp8]
        [.., 0xff, 0xd0..=0xd7] | [.., 0xff, 0x50..=0x57, _] => Some(Call::Indirect),
        _ => None,
    }
}

/// Lanner's code calls C through a `jmp [rip + offset]` at the end of its own nmethod.
pub fn is_trampoline(blob: &Blob, pc: usize) -> bool {
    blob.bytes(pc) == Some([0xff, 0x25])
}

/// Returns whether a prologue that has reached `pc` has lowered rsp by the whole frame.
pub fn has_allocated_frame(blob: &Blob, pc: usize) -> bool {
    let frame_bytes = blob.frame_words.wrapping_mul(8);
    for address in pc.saturating_sub(MAX_BYTES_AFTER_ADJUSTMENT).max(blob.code)..pc {
        let amount = match blob.bytes::<7>(address) {
            // sub rsp, imm8
            Some([0x48, 0x83, 0xec, amount, ..]) => isize::from(amount),
            // sub rsp, imm32
            Some([0x48, 0x81, 0xec, a, b, c, d]) => i32::from_le_bytes([a, b, c, d]) as isize,
            _ => continue,
        };
        // The return address is there already, and rbp may have been pushed.
        if matches!(frame_bytes.wrapping_sub(amount), 8 | 16) {
            return true;
        }
    }
    false
}

/// Returns whether `pc` is in an epilogue that has released all of the frame but perhaps the caller's rbp.
pub fn has_released_frame(blob: &Blob, pc: usize) -> bool {
    let (Some(next), Some(before)) = (blob.bytes::<3>(pc), blob.bytes_before::<7>(pc)) else { return false };
    match next {
        // pop rbp, or ret
        [0x5d | 0xc3, ..] => true,
        // cmp rsp, [r15 + offset], which is the return's poll or the check for the reserved stack
        [0x49, 0x3b, 0x67 | 0xa7] => true,
        // The jump that follows such a comparison.
        [0x0f, 0x80..=0x8f, _] | [0x70..=0x7f, ..] => {
            matches!(before, [.., 0x49, 0x3b, 0x67, _] | [0x49, 0x3b, 0xa7, ..])
        }
        _ => false,
    }
}
