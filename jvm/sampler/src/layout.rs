//! Where this JVM keeps what the sampler reads. A field is an offset, unless its comment says otherwise.

use lanner_vm_structs::VmStructs;
use lanner_vm_structs::code_cache::CodeCache;

use crate::Result;
use crate::walk::Interpreter;
use lanner_vm_structs::memory::{self, Bytes};

pub struct Layout {
    pub thread: ThreadLayout,
    pub frame: FrameLayout,
    pub nmethod: NmethodLayout,
    pub method: MethodLayout,
    pub code_cache: CodeCache,
    pub interpreter: Interpreter,
    /// The address of the heap's flag for a collector's pause.
    pub is_collecting: usize,
    /// The address of the heap's count of collections.
    pub collections: usize,
}

pub struct ThreadLayout {
    /// The key under which each of the VM's threads finds its `Thread`.
    pub key: libc::pthread_key_t,
    /// The C++ vtables of `JavaThread` and its subclasses. No other `Thread` has the fields below.
    pub java_vtables: Vec<usize>,
    pub state: usize,
    pub stack_base: usize,
    pub stack_size: usize,
    pub anchor: usize,
    pub continuation_entry: usize,
    /// The values of two of the states.
    pub in_java: i32,
    pub in_native: i32,
}

pub struct FrameLayout {
    pub anchor_sp: usize,
    pub anchor_pc: usize,
    pub anchor_fp: usize,
    /// The slot of an entry frame, in words from its fp, that points at its `JavaCallWrapper`.
    pub call_wrapper_slot: isize,
    pub call_wrapper_anchor: usize,
    pub upcall_data: usize,
    pub upcall_anchor: usize,
    /// The pc of every entry frame.
    pub call_stub_return: usize,
    /// The address of a variable that holds a pc in `Continuation.enterSpecial`, once that has code.
    pub continuation_return: usize,
}

pub struct NmethodLayout {
    pub size: usize,
    pub method: usize,
    pub compile_id: usize,
    pub level: usize,
    pub compiler: usize,
    pub entry_bci: usize,
    pub stubs: usize,
    pub deopt_handler: usize,
    pub method_handle_deopt_handler: usize,
    pub original_pc: usize,
    pub immutable_data: usize,
    pub immutable_size: usize,
    pub pc_descs: usize,
    pub scopes: usize,
    pub mutable_data: usize,
    pub mutable_size: usize,
    pub relocation_size: usize,
    pub pc_desc_size: usize,
    pub pc_desc_pc: usize,
    pub pc_desc_scope: usize,
}

pub struct MethodLayout {
    pub const_method: usize,
    pub const_method_size: usize,
    pub pool: usize,
    pub name_index: usize,
    pub descriptor_index: usize,
    pub pool_size: usize,
    pub pool_length: usize,
    pub pool_cache: usize,
    pub pool_holder: usize,
    pub class_name: usize,
    pub symbol_hash_and_count: usize,
    pub symbol_length: usize,
    pub symbol_body: usize,
}

impl Layout {
    pub fn new(vm: VmStructs, java_thread: usize) -> Result<Layout> {
        let heap = vm.static_pointer("Universe::_collectedHeap")?;
        Ok(Layout {
            thread: ThreadLayout::new(vm, java_thread)?,
            frame: FrameLayout::new(vm)?,
            nmethod: NmethodLayout::new(vm)?,
            method: MethodLayout::new(vm)?,
            code_cache: CodeCache::new(vm)?,
            interpreter: Interpreter::new(vm)?,
            is_collecting: heap + vm.offset("CollectedHeap::_is_stw_gc_active")?,
            collections: heap + vm.offset("CollectedHeap::_total_collections")?,
        })
    }
}

impl ThreadLayout {
    fn new(vm: VmStructs, java_thread: usize) -> Result<ThreadLayout> {
        Ok(ThreadLayout {
            key: thread_key(java_thread)?,
            java_vtables: java_vtables(vm, java_thread)?,
            state: vm.offset("JavaThread::_thread_state")?,
            stack_base: vm.offset("JavaThread::_stack_base")?,
            stack_size: vm.offset("JavaThread::_stack_size")?,
            anchor: vm.offset("JavaThread::_anchor")?,
            continuation_entry: vm.offset("JavaThread::_cont_entry")?,
            in_java: vm.int_constant("_thread_in_Java")?,
            in_native: vm.int_constant("_thread_in_native")?,
        })
    }
}

impl FrameLayout {
    fn new(vm: VmStructs) -> Result<FrameLayout> {
        Ok(FrameLayout {
            anchor_sp: vm.offset("JavaFrameAnchor::_last_Java_sp")?,
            anchor_pc: vm.offset("JavaFrameAnchor::_last_Java_pc")?,
            anchor_fp: vm.offset("JavaFrameAnchor::_last_Java_fp")?,
            call_wrapper_slot: vm.int_constant("frame::entry_frame_call_wrapper_offset")? as isize,
            call_wrapper_anchor: vm.offset("JavaCallWrapper::_anchor")?,
            upcall_data: vm.offset("UpcallStub::_frame_data_offset")?,
            upcall_anchor: vm.offset("UpcallStub::FrameData::jfa")?,
            call_stub_return: vm.static_pointer("StubRoutines::_call_stub_return_address")?,
            continuation_return: vm.address("ContinuationEntry::_return_pc")?,
        })
    }
}

impl NmethodLayout {
    fn new(vm: VmStructs) -> Result<NmethodLayout> {
        Ok(NmethodLayout {
            size: vm.size_of("nmethod")?,
            method: vm.offset("nmethod::_method")?,
            compile_id: vm.offset("nmethod::_compile_id")?,
            level: vm.offset("nmethod::_comp_level")?,
            // The VM does not publish `_compiler_type`, which is the next byte.
            compiler: vm.offset("nmethod::_comp_level")? + 1,
            entry_bci: vm.offset("nmethod::_entry_bci")?,
            stubs: vm.offset("nmethod::_stub_offset")?,
            deopt_handler: vm.offset("nmethod::_deopt_handler_offset")?,
            method_handle_deopt_handler: vm.offset("nmethod::_deopt_mh_handler_offset")?,
            original_pc: vm.offset("nmethod::_orig_pc_offset")?,
            immutable_data: vm.offset("nmethod::_immutable_data")?,
            immutable_size: vm.offset("nmethod::_immutable_data_size")?,
            pc_descs: vm.offset("nmethod::_scopes_pcs_offset")?,
            scopes: vm.offset("nmethod::_scopes_data_offset")?,
            mutable_data: vm.offset("CodeBlob::_mutable_data")?,
            mutable_size: vm.offset("CodeBlob::_mutable_data_size")?,
            relocation_size: vm.offset("CodeBlob::_relocation_size")?,
            pc_desc_size: vm.size_of("PcDesc")?,
            pc_desc_pc: vm.offset("PcDesc::_pc_offset")?,
            pc_desc_scope: vm.offset("PcDesc::_scope_decode_offset")?,
        })
    }
}

impl MethodLayout {
    fn new(vm: VmStructs) -> Result<MethodLayout> {
        Ok(MethodLayout {
            const_method: vm.offset("Method::_constMethod")?,
            const_method_size: vm.size_of("ConstMethod")?,
            pool: vm.offset("ConstMethod::_constants")?,
            name_index: vm.offset("ConstMethod::_name_index")?,
            descriptor_index: vm.offset("ConstMethod::_signature_index")?,
            pool_size: vm.size_of("ConstantPool")?,
            pool_length: vm.offset("ConstantPool::_length")?,
            pool_cache: vm.offset("ConstantPool::_cache")?,
            pool_holder: vm.offset("ConstantPool::_pool_holder")?,
            class_name: vm.offset("Klass::_name")?,
            symbol_hash_and_count: vm.offset("Symbol::_hash_and_refcount")?,
            symbol_length: vm.offset("Symbol::_length")?,
            symbol_body: vm.offset("Symbol::_body")?,
        })
    }
}

/// The VM does not publish its key, but the key's value on this thread is known.
fn thread_key(java_thread: usize) -> Result<libc::pthread_key_t> {
    // SAFETY: this only asks for a limit.
    let keys = unsafe { libc::sysconf(libc::_SC_THREAD_KEYS_MAX) }.clamp(128, 1024);
    for key in 0..keys as libc::pthread_key_t {
        // SAFETY: the C library gives null for a key that is below its limit and not in use.
        if java_thread != 0 && unsafe { libc::pthread_getspecific(key) } as usize == java_thread {
            return Ok(key);
        }
    }
    Err("the address that the sampler was given is not this thread's JavaThread".into())
}

/// The VM's own Java threads are the oldest, so the start of its list has one of each class.
fn java_vtables(vm: VmStructs, java_thread: usize) -> Result<Vec<usize>> {
    const OLDEST_THREADS: usize = 32;
    const ATTEMPTS: usize = 100;
    let current_list = vm.address("ThreadsSMRSupport::_java_thread_list")?;
    let (length, threads) = (vm.offset("ThreadsList::_length")?, vm.offset("ThreadsList::_threads")?);
    let read_list = || {
        let list = memory::word(current_list)?;
        let count = Bytes::read(list + length, 4)?.size(0)?.min(OLDEST_THREADS);
        let array = memory::word_at(list, threads)?;
        let mut vtables = vec![memory::word(java_thread)?];
        for index in 0..count {
            vtables.push(memory::word(memory::word_at(array, index * 8)?)?);
        }
        // The VM replaces the list whenever a thread starts or ends, and may then free both.
        if memory::word(current_list)? == list { Some(vtables) } else { None }
    };
    for _ in 0..ATTEMPTS {
        if let Some(mut vtables) = read_list() {
            vtables.sort_unstable();
            vtables.dedup();
            return Ok(vtables);
        }
    }
    Err("the JVM's list of threads cannot be read".into())
}
