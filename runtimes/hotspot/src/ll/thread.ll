; The current thread, and what hangs off it. "call." and "value." name the VM's functions and addresses.

declare hidden i64 @"call.os::javaTimeNanos"() nounwind
declare hidden i64 @"call.os::javaTimeMillis"() nounwind
declare hidden void @"call.SharedRuntime::OSR_migration_end"(i64) nounwind
declare i32 @personality(...)

late ptr @thread(i64 %offset) | memory(inaccessiblemem: read) {
  %r15 = call i64 @llvm.read_register.i64(metadata !{!"r15"})
  %thread = inttoptr i64 %r15 to ptr
  %at = getelementptr i8, ptr %thread, i64 %offset
  ret ptr %at
}

late i1 @poll_is_clear() | memory(inaccessiblemem: readwrite) willreturn {
  %at = call ptr @thread(i64 ${poll_data + poll_word})
  %word = load volatile i8, ptr %at
  %bit = and i8 %word, 1
  %clear = icmp eq i8 %bit, 0
  ret i1 %clear
}

; Every safepoint writes inaccessible memory, so the object is loaded again after one rather than kept alive.
late nonnull ${ref} @object(ptr %slot) | memory(inaccessiblemem: read) willreturn speculatable {
  %object = load ${ref}, ptr %slot, !nonnull !1
  ret ${ref} %object
}

late nonnull ${ref} @caught() | willreturn {
  %at = call ptr @thread(i64 ${exception})
  %pc = call ptr @thread(i64 ${exception_pc})
  %exception = load ${ref}, ptr %at
  store i64 0, ptr %at
  store i64 0, ptr %pc
  ret ${ref} %exception
}

late nonnull ${ref} @thread_object(i64 %offset) | memory(inaccessiblemem: read) willreturn {
  %at = call ptr @thread(i64 %offset)
  %handle = load ptr, ptr %at
  %object = call ${ref} @load_handle(ptr %handle)
  ret ${ref} %object
}

early ${ref} @vm.current_thread() {
  %object = call ${ref} @thread_object(i64 ${current_thread})
  ret ${ref} %object
}

early ${ref} @vm.current_carrier_thread() {
  %object = call ${ref} @thread_object(i64 ${carrier_thread})
  ret ${ref} %object
}

late ${ref} @vm.scoped_value_cache() | memory(inaccessiblemem: read) willreturn {
  %at = call ptr @thread(i64 ${scoped_value_cache})
  %handle = load ptr, ptr %at
  %object = call ${ref} @load_handle(ptr %handle)
  ret ${ref} %object
}

; While this is set, the VM survives a fault in its own routines, and throws later.
late void @set_unsafe_access(i8 %state) | willreturn {
  %at = call ptr @thread(i64 ${in_unsafe_access})
  store volatile i8 %state, ptr %at
  ret void
}

late i64 @vm.nano_time() | willreturn {
  %time = call i64 @"call.os::javaTimeNanos"()
  ret i64 %time
}

late i64 @vm.current_time_millis() | willreturn {
  %time = call i64 @"call.os::javaTimeMillis"()
  ret i64 %time
}

late void @vm.spin_wait() | willreturn {
  call void @llvm.x86.sse2.pause()
  ret void
}

early i64 @vm.osr_bits(i64 %buffer, i32 %word) {
  %words = inttoptr i64 %buffer to ptr
  %at = getelementptr i64, ptr %words, i32 %word
  %bits = load i64, ptr %at
  ret i64 %bits
}

late ${ref} @vm.osr_reference(i64 %buffer, i32 %word) | memory(read) willreturn {
  %words = inttoptr i64 %buffer to ptr
  %at = getelementptr i64, ptr %words, i32 %word
  %object = load ${ref}, ptr %at
  ret ${ref} %object
}

late void @vm.osr_end(i64 %buffer) | willreturn {
  call void @"call.SharedRuntime::OSR_migration_end"(i64 %buffer)
  ret void
}

; It reads memory, so stores stay on their side of it, but loads may pass.
late void @fence.publish() | memory(read, inaccessiblemem: readwrite) willreturn {
  fence release
  ret void
}

early void @fence.acquire() {
  fence acquire
  ret void
}

early void @fence.release() {
  fence release
  ret void
}

early void @fence.full() {
  fence seq_cst
  ret void
}

; False once in 512 times, by a linear congruential generator in a word that the VM keeps free for compilers.
late i1 @vm.stress_roll() | memory(inaccessiblemem: readwrite) willreturn {
  %at = call ptr @thread(i64 ${compiler_word})
  %old = load i64, ptr %at
  %product = mul i64 %old, 6364136223846793005
  %new = add i64 %product, 1442695040888963407
  store i64 %new, ptr %at
  %high = lshr i64 %new, 55
  %stays = icmp ne i64 %high, 0
  ret i1 %stays
}

; Spins through the first part of each period of 2^26 cycles. Only every 16th call looks at the clock.
late void @vm.busy_wait(i32 %share) | memory(inaccessiblemem: readwrite) willreturn {
entry:
  %at = call ptr @thread(i64 ${compiler_word})
  %old = load i8, ptr %at
  %new = add i8 %old, 16
  store i8 %new, ptr %at
  %due = icmp ult i8 %new, 16
  br i1 %due, label %spin, label %done
spin:
  %time = call i64 @llvm.x86.rdtsc()
  %ticks = lshr i64 %time, 16
  %low = trunc i64 %ticks to i32
  %phase = and i32 %low, 1023
  %idle = icmp ult i32 %phase, %share
  br i1 %idle, label %spin, label %done
done:
  ret void
}
