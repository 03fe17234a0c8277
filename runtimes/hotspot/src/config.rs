//! The VM's offsets, constants and flags. They are facts that the code depends on; none is an address that changes
//! from run to run, but for a heap base that is not zero.

use lanner_frontend::intrinsics::Support;
use lanner_ir::Routine;
use lanner_metadata::Kind;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::Collector;

/// Each entry is `field: how = "the VM's name"`. A `value` must exist, an `optional` defaults to 0, and a `present`
/// is 1 if the value is not 0.
macro_rules! config {
    ($($field:ident: $how:ident = $name:expr,)*) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Config { $(pub(crate) $field: i64,)* }

        impl Config {
            /// What to ask the VM for.
            pub const NAMES: &[&str] = &[$($name,)*];
            const FIELDS: &[&str] = &[$(stringify!($field),)*];

            fn read(mut values: impl Iterator<Item = Option<i64>>) -> Result<Config, String> {
                Ok(Config { $($field: $how($name, values.next().flatten())?,)* })
            }

            pub(crate) fn named(&self, field: &str) -> Option<i64> {
                match field { $(stringify!($field) => Some(self.$field),)* _ => None }
            }

            pub(crate) fn vm_name(field: &str) -> Option<&'static str> {
                match field { $(stringify!($field) => Some($name),)* _ => None }
            }
        }
    };
}

fn value(name: &str, value: Option<i64>) -> Result<i64, String> {
    value.ok_or_else(|| format!("this JVM does not export {name}"))
}

fn optional(_: &str, value: Option<i64>) -> Result<i64, String> {
    Ok(value.unwrap_or(0))
}

fn present(_: &str, value: Option<i64>) -> Result<i64, String> {
    Ok(value.is_some_and(|value| value != 0).into())
}

macro_rules! data {
    ($name:literal) => {
        concat!("CompilerToVM::Data::", $name)
    };
}
pub(crate) use data;

config! {
    g1: optional = "UseG1GC",
    serial: optional = "UseSerialGC",
    parallel: optional = "UseParallelGC",
    z: optional = "UseZGC",
    shenandoah: optional = "UseShenandoahGC",
    narrow_references: value = "UseCompressedOops",
    narrow_classes: value = "UseCompressedClassPointers",
    compact_headers: value = "UseCompactObjectHeaders",
    monitor_table: optional = "UseObjectMonitorTable",
    locking_mode: value = "LockingMode",
    lightweight_locking: value = "LockingMode::LM_LIGHTWEIGHT",
    diagnose_value_locks: optional = "DiagnoseSyncOnValueBasedClasses",
    method_probes: optional = "DTraceMethodProbes",
    allocation_probes: optional = "DTraceAllocProbes",
    monitor_probes: optional = "DTraceMonitorProbes",
    safe_constructors: optional = "AlwaysSafeConstructors",
    atomic_accesses: optional = "AlwaysAtomicAccesses",
    keep_frame_pointer: value = "PreserveFramePointer",
    elide_initial_marks: value = "ReduceInitialCardMarks",
    object_alignment: value = "ObjectAlignmentInBytes",
    code_alignment: value = "CodeEntryAlignment",
    shadow_pages: value = "StackShadowPages",
    reserved_pages: value = "StackReservedPages",
    avx: value = "UseAVX",
    sse: value = "UseSSE",
    fma: value = "UseFMA",
    bit_gather: optional = "UseBMI2Instructions",
    vector_api: optional = "EnableVectorSupport",
    wide_sort: optional = data!("supports_avx512_simd_sort"),
    page_size: value = data!("vm_page_size"),
    max_stack_offset: value = data!("_max_oop_map_stack_offset"),
    tlab_reserve_words: value = data!("ThreadLocalAllocBuffer_alignment_reserve"),
    inline_cache_placeholder: value = data!("Universe_non_oop_bits"),

    heap_base: value = data!("Universe_narrow_oop_base"),
    reference_shift: value = data!("Universe_narrow_oop_shift"),
    class_shift: value = data!("Universe_narrow_klass_shift"),
    class_offset: value = data!("oopDesc_klass_offset_in_bytes"),
    length_offset: value = data!("arrayOopDesc_length_offset_in_bytes"),
    byte_base: value = "arrayBaseOffset:Byte",
    short_base: value = "arrayBaseOffset:Short",
    int_base: value = "arrayBaseOffset:Int",
    long_base: value = "arrayBaseOffset:Long",
    reference_base: value = "arrayBaseOffset:Object",
    mark_unlocked: value = "markWord::unlocked_value",
    mark_monitor: value = "markWord::monitor_value",
    mark_hash_shift: value = "markWord::hash_shift",
    mark_hash_mask: value = "markWord::hash_mask",
    mark_class_shift: value = "markWord::klass_shift",

    class_layout: value = "Klass::_layout_helper",
    class_flags: value = "Klass::_misc_flags._flags",
    class_mirror: value = "Klass::_java_mirror",
    class_check_offset: value = "Klass::_super_check_offset",
    class_secondary_marker: value = "Klass::_secondary_super_cache",
    class_secondaries: value = "Klass::_secondary_supers",
    class_secondary_bitmap: value = "Klass::_secondary_supers_bitmap",
    class_hash_slot: value = "Klass::_hash_slot",
    class_element: value = "ObjArrayKlass::_element_klass",
    class_state: value = "InstanceKlass::_init_state",
    class_initializer: value = "InstanceKlass::_init_thread",
    class_list_length: value = "Array<Klass*>::_length",
    class_list_data: value = "Array<Klass*>::_data[0]",
    fully_initialized: value = "InstanceKlass::fully_initialized",
    class_super: value = "Klass::_super",
    class_access: value = "Klass::_access_flags",
    is_cloneable: value = "KlassFlags::_misc_is_cloneable_fast",
    is_hidden: value = "KlassFlags::_misc_is_hidden_class",
    layout_slow_bit: value = "Klass::_lh_instance_slow_path_bit",
    has_finalizer: value = "KlassFlags::_misc_has_finalizer",
    layout_header_shift: value = "Klass::_lh_header_size_shift",
    layout_type_shift: value = "Klass::_lh_element_type_shift",
    layout_tag_shift: value = "Klass::_lh_array_tag_shift",
    layout_reference_tag: value = "Klass::_lh_array_tag_obj_value",
    mirror_class: value = "java_lang_Class::_klass_offset",
    mirror_array_class: value = "java_lang_Class::_array_klass_offset",
    cached_class: value = "CompiledICData::_speculated_klass",

    poll_data: value = "Thread::_poll_data",
    poll_word: value = "SafepointMechanism::ThreadData::_polling_word",
    poll_page: value = "SafepointMechanism::ThreadData::_polling_page",
    use_tlab: value = "UseTLAB",
    tlab: value = "Thread::_tlab",
    tlab_top: value = "ThreadLocalAllocBuffer::_top",
    tlab_end: value = "ThreadLocalAllocBuffer::_end",
    anchor: value = "JavaThread::_anchor",
    anchor_sp: value = "JavaFrameAnchor::_last_Java_sp",
    anchor_pc: value = "JavaFrameAnchor::_last_Java_pc",
    entry_guard: value = data!("thread_disarmed_guard_value_offset"),
    vm_result: value = "JavaThread::_vm_result_oop",
    pending_exception: value = "ThreadShadow::_pending_exception",
    exception: value = "JavaThread::_exception_oop",
    exception_pc: value = "JavaThread::_exception_pc",
    saved_exception_pc: value = "JavaThread::_saved_exception_pc",
    pending_deoptimization: value = "JavaThread::_pending_deoptimization",
    pending_speculation: value = "JavaThread::_pending_failed_speculation",
    reserved_stack_activation: value = "JavaThread::_stack_overflow_state._reserved_stack_activation",
    current_thread: value = "JavaThread::_vthread",
    carrier_thread: value = "JavaThread::_threadObj",
    scoped_value_cache: value = "JavaThread::_scopedValueCache",
    in_unsafe_access: value = "JavaThread::_doing_unsafe_access",
    compiler_word: value = "JavaThread::_jvmci_reserved0",
    owner_id: value = "JavaThread::_monitor_owner_id",
    released_monitor: value = "JavaThread::_unlocked_inflated_monitor",
    monitor_owner: value = "ObjectMonitor::_owner",
    monitor_recursions: value = "ObjectMonitor::_recursions",
    monitor_waiters: value = "ObjectMonitor::_entry_list",
    monitor_successor: value = "ObjectMonitor::_succ",
    lock_stack: value = "JavaThread::_lock_stack",
    lock_stack_top: value = "LockStack::_top",
    lock_stack_end: value = "LockStack::_end_offset",

    card_shift: value = data!("cardtable_shift"),
    dirty_card: value = "CardTable::dirty_card",
    young_card: optional = "G1CardTable::g1_young_gen",
    region_shift: optional = "G1HeapRegion::LogOfHRGrainBytes",
    marking_active: optional = "G1ThreadLocalData::satb_mark_queue_active_offset",
    marking_index: optional = "G1ThreadLocalData::satb_mark_queue_index_offset",
    marking_buffer: optional = "G1ThreadLocalData::satb_mark_queue_buffer_offset",
    card_index: optional = "G1ThreadLocalData::dirty_card_queue_index_offset",
    card_buffer: optional = "G1ThreadLocalData::dirty_card_queue_buffer_offset",

    z_store_buffer: optional = "ZThreadLocalData::store_barrier_buffer_offset",
    z_buffer_index: optional = "ZStoreBarrierBuffer::current_offset",
    z_buffer_entries: optional = "ZStoreBarrierBuffer::buffer_offset",
    z_entry_size: optional = data!("sizeof_ZStoreBarrierEntry"),
    z_entry_field: optional = "ZStoreBarrierEntry::p_offset",
    z_entry_old_value: optional = "ZStoreBarrierEntry::prev_offset",

    shenandoah_has_cards: optional = "ShenandoahCardBarrier",
    shenandoah_card_table: optional = "ShenandoahThreadLocalData::card_table_offset",
    shenandoah_phase: optional = "ShenandoahThreadLocalData::gc_state_offset",
    shenandoah_moving: optional = "ShenandoahHeap::HAS_FORWARDED",
    shenandoah_marking: optional = "ShenandoahHeap::MARKING",
    shenandoah_clearing: optional = "ShenandoahHeap::WEAK_ROOTS",
    shenandoah_marking_index: optional = "ShenandoahThreadLocalData::satb_mark_queue_index_offset",
    shenandoah_marking_buffer: optional = "ShenandoahThreadLocalData::satb_mark_queue_buffer_offset",
    shenandoah_region_shift: optional = data!("shenandoah_region_size_bytes_shift"),

    reason_shift: value = "Deoptimization::_reason_shift",
    action_shift: value = "Deoptimization::_action_shift",
    debug_id_shift: value = "Deoptimization::_debug_id_shift",
    speculation_shift: value = "JVMCINMethodData::SPECULATION_LENGTH_BITS",
    action_none: value = "Deoptimization::Action_none",
    action_reprofile: value = "Deoptimization::Action_reinterpret",
    action_recompile: value = "Deoptimization::Action_make_not_entrant",
    reason_null: value = "Deoptimization::Reason_null_check",
    reason_range: value = "Deoptimization::Reason_range_check",
    reason_class: value = "Deoptimization::Reason_class_check",
    reason_unreached: value = "Deoptimization::Reason_unreached0",
    reason_unresolved: value = "Deoptimization::Reason_unresolved",
    reason_other: value = "Deoptimization::Reason_constraint",

    sin: present = data!("dsin"),
    cos: present = data!("dcos"),
    tan: present = data!("dtan"),
    tanh: present = data!("dtanh"),
    cbrt: present = data!("dcbrt"),
    exp: present = data!("dexp"),
    log: present = data!("dlog"),
    log10: present = data!("dlog10"),
    pow: present = data!("dpow"),

    // Named as their routines are.
    copy_memory: present = "StubRoutines::_unsafe_arraycopy",
    set_memory: present = "StubRoutines::_unsafe_setmemory",
    sort: present = "StubRoutines::_array_sort",
    partition: present = "StubRoutines::_array_partition",
    crc32: present = "StubRoutines::_updateBytesCRC32",
    crc32c: present = "StubRoutines::_updateBytesCRC32C",
    adler32: present = "StubRoutines::_updateBytesAdler32",
    multiply: present = "StubRoutines::_multiplyToLen",
    square: present = "StubRoutines::_squareToLen",
    multiply_add: present = "StubRoutines::_mulAdd",
    montgomery_multiply: present = "StubRoutines::_montgomeryMultiply",
    montgomery_square: present = "StubRoutines::_montgomerySquare",
    aes_encrypt: present = "StubRoutines::_aescrypt_encryptBlock",
    aes_decrypt: present = "StubRoutines::_aescrypt_decryptBlock",
    ecb_encrypt: present = "StubRoutines::_electronicCodeBook_encryptAESCrypt",
    ecb_decrypt: present = "StubRoutines::_electronicCodeBook_decryptAESCrypt",
    cbc_encrypt: present = "StubRoutines::_cipherBlockChaining_encryptAESCrypt",
    cbc_decrypt: present = "StubRoutines::_cipherBlockChaining_decryptAESCrypt",
    counter_mode: present = "StubRoutines::_counterMode_AESCrypt",
    galois_mode: present = "StubRoutines::_galoisCounterMode_AESCrypt",
    ghash: present = "StubRoutines::_ghash_processBlocks",
    cha_cha20: present = "StubRoutines::_chacha20Block",
    md5: present = "StubRoutines::_md5_implCompress",
    sha1: present = "StubRoutines::_sha1_implCompress",
    sha256: present = "StubRoutines::_sha256_implCompress",
    sha512: present = "StubRoutines::_sha512_implCompress",
    md5_blocks: present = "StubRoutines::_md5_implCompressMB",
    sha1_blocks: present = "StubRoutines::_sha1_implCompressMB",
    sha256_blocks: present = "StubRoutines::_sha256_implCompressMB",
    sha512_blocks: present = "StubRoutines::_sha512_implCompressMB",
    base64_encode: present = "StubRoutines::_base64_encodeBlock",
    base64_decode: present = "StubRoutines::_base64_decodeBlock",
}

pub(crate) const MATH_ROUTINES: [&str; 9] = ["sin", "cos", "tan", "tanh", "cbrt", "exp", "log", "log10", "pow"];

impl Config {
    /// From the values of [`Config::NAMES`]. The error says why Lanner cannot work in this VM.
    pub fn new(values: &[Option<i64>]) -> Result<Config, String> {
        let config = Config::read(values.iter().copied())?;
        // The patcher has one byte for each of these.
        let short_offsets =
            [config.poll_data + config.poll_word, config.poll_data + config.poll_page, config.entry_guard];
        let obstacles = [
            (config.chosen_collector().is_none(), "the collector is not G1, Serial, Parallel, ZGC or Shenandoah"),
            (config.z != 0 && config.z_entry_size == 0, "this JVM does not export ZGC's barriers"),
            (config.shenandoah != 0 && config.shenandoah_phase == 0, "this JVM does not export Shenandoah's barriers"),
            (config.narrow_classes == 0, "-XX:-UseCompressedClassPointers is not supported"),
            (config.locking_mode != config.lightweight_locking, "only the default -XX:LockingMode is supported"),
            (config.diagnose_value_locks != 0, "-XX:DiagnoseSyncOnValueBasedClasses is not supported"),
            (
                config.method_probes + config.allocation_probes + config.monitor_probes != 0,
                "DTrace probes are not supported",
            ),
            (config.safe_constructors != 0, "-XX:+AlwaysSafeConstructors is not supported"),
            (config.atomic_accesses != 0, "-XX:+AlwaysAtomicAccesses is not supported"),
            (
                config.use_tlab != 0 && config.tlab_reserve_words < 4,
                "the -XX:AllocatePrefetch options leave too little room behind a TLAB",
            ),
            (config.code_alignment < 32, "-XX:CodeEntryAlignment is below 32"),
            (
                config.debug_id_shift != 8 || short_offsets.iter().any(|&offset| offset > 127),
                "this JVM's threads are not laid out as JDK 25's",
            ),
        ];
        obstacles.into_iter().find(|(applies, _)| *applies).map_or(Ok(config), |(_, why)| Err(why.into()))
    }

    fn chosen_collector(&self) -> Option<Collector> {
        let flags = [
            (self.g1, Collector::G1),
            (self.serial, Collector::Serial),
            (self.parallel, Collector::Parallel),
            (self.z, Collector::Z),
            (self.shenandoah, Collector::Shenandoah),
        ];
        flags.into_iter().find(|&(flag, _)| flag != 0).map(|(_, collector)| collector)
    }

    /// Only a configuration that comes from no VM names none.
    pub fn collector(&self) -> Collector {
        self.chosen_collector().unwrap_or(Collector::Parallel)
    }

    /// What two VMs must agree on to share code. Which routines they have is left out: code that calls none is right
    /// in both, and the agent refuses code that calls a missing one.
    pub fn contract(&self) -> Vec<i64> {
        let is_routine = |field| Config::vm_name(field).is_some_and(|name| name.starts_with("StubRoutines::"));
        Config::FIELDS.iter().filter(|field| !is_routine(field)).filter_map(|field| self.named(field)).collect()
    }

    pub fn support(&self) -> Support {
        let routines = MATH_ROUTINES.into_iter().filter(|name| self.named(name) == Some(1));
        Support {
            fused_multiply_add: self.fma != 0,
            rounding: self.sse >= 4,
            // With a table the VM writes to the lock record, which all monitors share.
            lock_elision: self.monitor_table == 0,
            math_routines: routines.map(|name| name.parse().expect("each names a primitive")).collect(),
            bit_gather: self.bit_gather != 0,
            half_floats: self.avx >= 2,
            wide_sort: self.wide_sort != 0,
            vector_api: self.vector_api != 0,
            float_vector_bits: [128, 256, 256, 512][self.avx.clamp(0, 3) as usize],
            // Those that are no field are Lanner's own.
            routines: Routine::iter().filter(|routine| self.named(&routine.to_string()) != Some(0)).collect(),
            array_bases: [self.byte_base, self.short_base, self.int_base, self.long_base].map(|base| base as u32),
        }
    }

    /// The offset of an array's first element, and the logarithm of an element's size.
    pub(crate) fn array_layout(&self, kind: Kind) -> (i64, i64) {
        match kind {
            Kind::Boolean | Kind::Byte => (self.byte_base, 0),
            Kind::Char | Kind::Short => (self.short_base, 1),
            Kind::Int | Kind::Float => (self.int_base, 2),
            Kind::Long | Kind::Double => (self.long_base, 3),
            Kind::Reference => (self.reference_base, 3 - self.narrow_references),
        }
    }
}
