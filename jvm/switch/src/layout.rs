//! Where this JVM keeps what a switch reads and writes. A field is an offset, unless its comment says otherwise.

use lanner_vm_structs::code_cache::CodeCache;
use lanner_vm_structs::{Result, VmStructs};

pub struct Layout {
    pub code_cache: CodeCache,
    /// The address of the stub that resolves a call again.
    pub wrong_method_stub: usize,

    pub method_code: usize,
    pub method_compiled_entry: usize,
    pub method_interpreted_entry: usize,

    pub code_offset: usize,
    pub method: usize,
    pub verified_entry_offset: usize,
    pub stubs_offset: usize,
    pub compile_id: usize,
    pub level: usize,
    pub state: usize,

    // The VM does not publish the rest, but they lie next to fields that it does.
    pub skipped_size: usize,
    pub compiler: usize,
    pub unloading_state: usize,
    pub flags: usize,
    pub deoptimization_status: usize,
}

impl Layout {
    pub fn new(vm: VmStructs, wrong_method_stub: usize) -> Result<Layout> {
        let level = vm.offset("nmethod::_comp_level")?;
        let state = vm.offset("nmethod::_state")?;
        let stubs_offset = vm.offset("nmethod::_stub_offset")?;
        let has_known_bytes = state == level + 3 && vm.size_of("nmethod")? == (state + 3).next_multiple_of(8);
        if !has_known_bytes || stubs_offset != vm.offset("nmethod::_immutable_data_size")? + 8 {
            return Err("this JVM's nmethods have another layout".into());
        }
        Ok(Layout {
            code_cache: CodeCache::new(vm)?,
            wrong_method_stub,
            method_code: vm.offset("Method::_code")?,
            method_compiled_entry: vm.offset("Method::_from_compiled_entry")?,
            method_interpreted_entry: vm.offset("Method::_from_interpreted_entry")?,
            code_offset: vm.offset("CodeBlob::_code_offset")?,
            method: vm.offset("nmethod::_method")?,
            verified_entry_offset: vm.offset("nmethod::_verified_entry_offset")?,
            stubs_offset,
            compile_id: vm.offset("nmethod::_compile_id")?,
            level,
            state,
            skipped_size: stubs_offset - 4,
            compiler: level + 1,
            unloading_state: level + 2,
            flags: state + 1,
            deoptimization_status: state + 2,
        })
    }
}
