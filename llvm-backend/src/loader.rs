//! Loads LLVM at the first call into it. That takes 50 ms and 50 MB, which a compile server's client never pays.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use crate::LIBRARY;

// Each entry jumps through its slot, which first leads to `bind`. That keeps every register that can hold an argument.
std::arch::global_asm!(
    r#"
    .macro lazy_entry name
    .pushsection .text.\name, "ax"
    .globl \name
    .hidden \name
\name:
    jmp qword ptr [rip + .Lslot\name]
.Lfirst\name:
    lea r11, [rip + .Lslot\name]
    jmp .Lbind
    .popsection
    .pushsection .data.\name, "aw"
    .balign 8
.Lslot\name:
    .quad .Lfirst\name
    .asciz "\name"
    .popsection
    .endm

    .pushsection .text.lanner_bind, "ax"
.Lbind:
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11
    push \register
    .endr
    sub rsp, 72
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movsd [rsp + 8 * \n], xmm\n
    .endr
    lea rdi, [r11 + 8]
    call {find}
    mov r10, rax
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movsd xmm\n, [rsp + 8 * \n]
    .endr
    add rsp, 72
    .irp register, r11, rax, r9, r8, rcx, rdx, rsi, rdi
    pop \register
    .endr
    mov [r11], r10
    jmp r10
    .popsection
    "#,
    include_str!(concat!(env!("OUT_DIR"), "/entries.s")),
    find = sym find,
);

fn give_up() -> ! {
    // SAFETY: `dlerror` gives null or a C string, which lasts until this thread's next call of the loader.
    let why = unsafe { libc::dlerror().as_ref().map(|it| CStr::from_ptr(it).to_string_lossy()) };
    eprintln!("lanner: cannot load LLVM 22: {}", why.unwrap_or_default());
    std::process::exit(70)
}

/// By its name first, so that a release finds its own copy.
fn open() -> usize {
    let built_with = Path::new(LIBRARY);
    let places = built_with.file_name().into_iter().chain([built_with.as_os_str()]);
    let mut handles = places.filter_map(|it| CString::new(it.as_bytes()).ok()).map(|path| {
        // SAFETY: `path` is a C string, and LLVM's initializers need nothing of this program.
        unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) as usize }
    });
    handles.find(|&it| it != 0).unwrap_or_else(|| give_up())
}

/// # Safety
/// `name` is a C string.
unsafe extern "C" fn find(name: *const c_char) -> *mut c_void {
    static HANDLE: LazyLock<usize> = LazyLock::new(open);
    // SAFETY: the handle is never closed.
    let address = unsafe { libc::dlsym(*HANDLE as *mut c_void, name) };
    if address.is_null() { give_up() } else { address }
}
