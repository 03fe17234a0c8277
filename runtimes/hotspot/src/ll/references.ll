; Loads and stores of references, from the pieces in `barriers/`. A plain one carries an alias class, so LLVM can still merge and hoist it.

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

macro referent_operations(strength)
; The referent is not kept alive, so it must be dead at the next safepoint. LLVM would sink the comparison to its use, or
; repeat it there, but it can neither move the empty assembly past a statepoint nor see through it.
late i1 @vm.refers_to_${strength}(${ref} %reference, i64 %offset, ${ref} readnone %other) | memory(argmem: read, inaccessiblemem: readwrite) willreturn {
  %at = getelementptr i8, ${ref} %reference, i64 %offset
  %referent = call ${ref} @peek.${strength}(${ref} %at)
  %same = icmp eq ${ref} %referent, %other
  %bit = zext i1 %same to i8
  %pinned = call i8 asm sideeffect "", "=r,0"(i8 %bit)
  %answer = icmp ne i8 %pinned, 0
  ret i1 %answer
}

; A referent that is already dead is left to the collector, which would otherwise not enqueue its reference.
late void @clear.${strength}(${ref} %at, ${ref} %null) | willreturn {
  %referent = call ${ref} @peek.${strength}(${ref} %at)
  %is_alive = icmp ne ${ref} %referent, null
  br i1 %is_alive, label %clear, label %done
clear:
  call void @before_clear(${ref} %at)
  call void @write(${ref} %at, ${ref} %null)
  br label %done
done:
  ret void
}
end

expand referent_operations(strength=weak)
expand referent_operations(strength=phantom)

; The use becomes no code, but every statepoint before it has to list the object.
late void @fence.reachability(${ref} readnone %object) | memory(inaccessiblemem: readwrite) willreturn {
  call void (...) @llvm.fake.use(${ref} %object)
  ret void
}

declare void @llvm.fake.use(...)

late ${ref} @atomic.compare_and_exchange(${ref} %at, ${ref} %expected, ${ref} %value) | willreturn {
  %found = call ${ref} @swap_if(${ref} %at, ${ref} %expected, ${ref} %value)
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
  call void @after_store(${ref} %at, ${ref} %value)
  ret ${ref} %found
}
