; Loads and stores of references. A plain one carries an alias class, so LLVM can still merge and hoist it.

late void @store(${ref} %at, ${ref} readnone %value) | memory(argmem: readwrite) willreturn {
  call void @before_store(${ref} %at)
  call void @write(${ref} %at, ${ref} %value)
  call void @after_store(${ref} %at, ${ref} %value)
  ret void
}

late void @store.release(${ref} %at, ${ref} %value) | willreturn {
  call void @store(${ref} %at, ${ref} %value)
  ret void
}

late void @store.volatile(${ref} %at, ${ref} %value) | willreturn {
  call void @store(${ref} %at, ${ref} %value)
  fence seq_cst
  ret void
}

; LLVM cannot test the compressed bits in place of this result. `x86_64/null_checks.rs` says where that is wanted.
late ${ref} @load.opaque(${ref} %at) | memory(argmem: read) willreturn {
  %value = call ${ref} @load(${ref} %at)
  %opaque = call ${ref} asm "", "=r,0"(${ref} %value) nounwind memory(none) willreturn
  ret ${ref} %opaque
}

late ${ref} @load.ordered(${ref} %at) | willreturn {
  %value = call ${ref} @load(${ref} %at)
  fence acquire
  ret ${ref} %value
}

late ${ref} @load.keep_alive(${ref} %at) | willreturn {
  %value = call ${ref} @load.ordered(${ref} %at)
  call void @keep_alive(${ref} %value)
  ret ${ref} %value
}

; The referent gets no barrier, so it must be dead at the next safepoint. LLVM would sink the comparison to its use, or
; repeat it there, but it can neither move the empty assembly past a statepoint nor see through it.
late i1 @vm.refers_to(${ref} %reference, i64 %offset, ${ref} readnone %other) | memory(argmem: read, inaccessiblemem: readwrite) willreturn {
  %at = getelementptr i8, ${ref} %reference, i64 %offset
  %referent = call ${ref} @load(${ref} %at)
  %same = icmp eq ${ref} %referent, %other
  %bit = zext i1 %same to i8
  %pinned = call i8 asm sideeffect "", "=r,0"(i8 %bit)
  %answer = icmp ne i8 %pinned, 0
  ret i1 %answer
}

; The use becomes no code, but every statepoint before it has to list the object.
late void @fence.reachability(${ref} readnone %object) | memory(inaccessiblemem: readwrite) willreturn {
  call void (...) @llvm.fake.use(${ref} %object)
  ret void
}

declare void @llvm.fake.use(...)

; What it finds was either overwritten or may be a weak referent, so marking must hear of it in both cases.
late ${ref} @atomic.compare_and_exchange(${ref} %at, ${ref} %expected, ${ref} %value) | willreturn {
  %found = call ${ref} @swap_if(${ref} %at, ${ref} %expected, ${ref} %value)
  call void @keep_alive(${ref} %found)
  call void @after_store(${ref} %at, ${ref} %value)
  ret ${ref} %found
}

early i1 @atomic.compare_and_set(${ref} %at, ${ref} %expected, ${ref} %value) {
  %found = call ${ref} @atomic.compare_and_exchange(${ref} %at, ${ref} %expected, ${ref} %value)
  %same = icmp eq ${ref} %found, %expected
  ret i1 %same
}

late ${ref} @atomic.exchange(${ref} %at, ${ref} %value) | willreturn {
  %found = call ${ref} @swap(${ref} %at, ${ref} %value)
  call void @keep_alive(${ref} %found)
  call void @after_store(${ref} %at, ${ref} %value)
  ret ${ref} %found
}

@"value.CompilerToVM::Data::cardtable_start_address" = external hidden constant ptr

late ptr @card(${ref} %at) | memory(none) {
  %address = ptrtoint ${ref} %at to i64
  %index = lshr i64 %address, ${card_shift}
  %table = load ptr, ptr @"value.CompilerToVM::Data::cardtable_start_address"
  %card = getelementptr i8, ptr %table, i64 %index
  ret ptr %card
}
