; ZGC. A reference in the heap or in a handle is coloured: its address is shifted left, over bits that name the phase in
; which it was last seen. In registers and on the stack it is a plain address.
;
; The VM rewrites the immediate at each "mark." label when the phase changes, so coloured bits never cross a safepoint.
; 16 and 4096 only hold its place, and force the encodings that `x86_64/colour_marks.rs` checks. The slow paths of loads
; and stores are assembly behind the method, for which LLVM needs neither blocks nor registers.

late i64 @colour(${ref} %value) | willreturn {
  %coloured = call i64 asm sideeffect "
    mark.LOAD_GOOD_BEFORE_SHL.${unique}:
      shlq $$16, $0
      orq $$4096, $0
    mark.STORE_GOOD_AFTER_OR.${unique}:", "=r,0,~{flags}"(${ref} %value) nounwind
  ret i64 %coloured
}

late ${ref} @uncolour(i64 %coloured) | willreturn {
  %value = call ${ref} asm sideeffect "
    mark.LOAD_GOOD_BEFORE_SHL.${unique}:
      shrq $$16, $0", "=r,0,~{flags}"(i64 %coloured) nounwind
  ret ${ref} %value
}

; The last bit that the shift drops is set in a good reference, and null leaves zero.
macro load_coloured(name, pointer, effects)
late ${ref} @${name}(${pointer} %at) | ${effects} {
  %coloured = load atomic i64, ${pointer} %at unordered, align 8
  %value = call ${ref} asm sideeffect "
    mark.LOAD_GOOD_BEFORE_SHL.${unique}:
      shrq $$16, $0
      ja .Lslow${unique}
    .Ldone${unique}:
    .subsection 1
    .Lslow${unique}:
      leaq $2, %r14
      call \22call.lanner::heal_and_load\22
      movq %r14, $0
      jmp .Ldone${unique}
    .subsection 0", "=r,0,*m,~{flags}"(i64 %coloured, ${pointer} elementtype(i8) %at) nounwind
  ret ${ref} %value
}
end

expand load_coloured(name=load, pointer=${ref}, effects=memory(argmem: read) willreturn)
expand load_coloured(name=load_handle, pointer=ptr, effects=willreturn)

; A referent that marking has passed is alive. For any other the VM decides.
macro load_referent(name, routine)
declare hidden ${ref} @"call.ZBarrierSetRuntime::${routine}_oop_field_preloaded"(i64, ${ref}) nounwind cold

late ${ref} @${name}(${ref} %at) | willreturn {
  %coloured = load atomic i64, ${ref} %at acquire, align 8
  %low = trunc i64 %coloured to i32
  %flag = call i8 asm sideeffect "
      testl $$4096, $1
    mark.MARK_BAD_AFTER_TEST.${unique}:", "={@ccnz},r,~{flags}"(i32 %low) nounwind
  %is_unmarked = icmp ne i8 %flag, 0
  br i1 %is_unmarked, label %ask, label %alive, !prof !0
ask:
  %answer = call ${ref} @"call.ZBarrierSetRuntime::${routine}_oop_field_preloaded"(i64 %coloured, ${ref} %at)
  ret ${ref} %answer
alive:
  %value = call ${ref} @uncolour(i64 %coloured)
  ret ${ref} %value
}
end

expand load_referent(name=load.weak, routine=load_barrier_on_weak)
expand load_referent(name=load.phantom, routine=load_barrier_on_phantom)
expand load_referent(name=peek.weak, routine=no_keepalive_load_barrier_on_weak)
expand load_referent(name=peek.phantom, routine=no_keepalive_load_barrier_on_phantom)

late void @write(${ref} %at, ${ref} readnone %value) | memory(argmem: readwrite) willreturn {
  %coloured = call i64 @colour(${ref} %value)
  store atomic i64 %coloured, ${ref} %at release, align 8
  ret void
}

; The first store to a field in each phase is logged, for marking and for the remembered set.
late void @before_store(${ref} %at) | willreturn {
  call void asm sideeffect "
      testl $$4096, $0
    mark.STORE_BAD_AFTER_TEST.${unique}:
      jnz .Lslow${unique}
    .Ldone${unique}:
    .subsection 1
    .Lslow${unique}:
      leaq $0, %r14
      call \22call.lanner::log_store\22
      jmp .Ldone${unique}
    .subsection 0", "*m,~{flags}"(${ref} elementtype(i32) %at) nounwind
  ret void
}

late void @after_store(${ref} %at, ${ref} %value) | willreturn {
  ret void
}

declare hidden void @"call.ZBarrierSetRuntime::no_keepalive_store_barrier_on_oop_field_without_healing"(${ref}) nounwind cold

late void @before_clear(${ref} %at) | willreturn {
  %flag = call i8 asm sideeffect "
      testl $$4096, $1
    mark.STORE_BAD_AFTER_TEST.${unique}:", "={@ccnz},*m,~{flags}"(${ref} elementtype(i32) %at) nounwind
  %is_first = icmp ne i8 %flag, 0
  br i1 %is_first, label %remember, label %done, !prof !0
remember:
  call void @"call.ZBarrierSetRuntime::no_keepalive_store_barrier_on_oop_field_without_healing"(${ref} %at)
  br label %done
done:
  ret void
}

declare hidden void @"call.ZBarrierSetRuntime::store_barrier_on_oop_field_with_healing"(${ref}) nounwind cold

; Gives the field the present colour, so that equal references have equal bits. Only a young object's field can hold
; a null with no colour, and the collector need not hear of that.
late void @before_swap(${ref} %at) | willreturn {
  %flag = call i8 asm sideeffect "
      cmpw $$4096, $1
    mark.STORE_GOOD_AFTER_CMP.${unique}:", "={@ccne},*m,~{flags}"(${ref} elementtype(i16) %at) nounwind
  %is_stale = icmp ne i8 %flag, 0
  br i1 %is_stale, label %stale, label %done, !prof !0
stale:
  %bits = load atomic i64, ${ref} %at monotonic, align 8
  %is_blank = icmp eq i64 %bits, 0
  br i1 %is_blank, label %blank, label %heal
blank:
  %null = call i64 @colour(${ref} null)
  %outcome = cmpxchg ${ref} %at, i64 0, i64 %null seq_cst seq_cst
  %is_coloured = extractvalue {i64, i1} %outcome, 1
  br i1 %is_coloured, label %done, label %heal
heal:
  call void @"call.ZBarrierSetRuntime::store_barrier_on_oop_field_with_healing"(${ref} %at)
  br label %done
done:
  ret void
}

late ${ref} @swap_if(${ref} %at, ${ref} %expected, ${ref} %value) | willreturn {
  call void @before_swap(${ref} %at)
  %old = call i64 @colour(${ref} %expected)
  %new = call i64 @colour(${ref} %value)
  %outcome = cmpxchg ${ref} %at, i64 %old, i64 %new seq_cst seq_cst
  %coloured = extractvalue {i64, i1} %outcome, 0
  %found = call ${ref} @uncolour(i64 %coloured)
  ret ${ref} %found
}

late ${ref} @swap(${ref} %at, ${ref} %value) | willreturn {
  call void @before_swap(${ref} %at)
  %new = call i64 @colour(${ref} %value)
  %coloured = atomicrmw xchg ${ref} %at, i64 %new seq_cst
  %found = call ${ref} @uncolour(i64 %coloured)
  ret ${ref} %found
}

; The collector does not visit a new object, so nothing would bring an old colour in it up to date.
late i1 @can_copy_bits() | willreturn {
  ret i1 false
}

; A reference in the colour that a store would give it can be copied, and keeps that colour until a safepoint. JVMCI
; offers neither the VM's routine for cloning nor a class's map of references. So this refuses any word that looks like
; a reference in another colour: one has none of the four lowest bits, and one of bits 12 to 15.
late i1 @can_clone_bits(${ref} %object, i64 %size) | willreturn {
entry:
  %first = select i1 ${compact_headers}, i64 8, i64 16
  br label %loop
loop:
  %offset = phi i64 [%first, %entry], [%following, %read]
  %has_more = icmp ult i64 %offset, %size
  br i1 %has_more, label %read, label %current
read:
  %at = getelementptr i8, ${ref} %object, i64 %offset
  %word = load atomic i64, ${ref} %at unordered, align 8
  %low = trunc i64 %word to i32
  %flag = call i8 asm sideeffect "
      testl $$4096, $1
    mark.STORE_BAD_AFTER_TEST.${unique}:", "={@ccnz},r,~{flags}"(i32 %low) nounwind
  %has_bad_bit = icmp ne i8 %flag, 0
  %reserved = and i32 %low, 15
  %lacks_reserved = icmp eq i32 %reserved, 0
  %remapped = and i32 %low, u0xf000
  %has_remapped = icmp ne i32 %remapped, 0
  %may_be_reference = and i1 %lacks_reserved, %has_remapped
  %may_be_stale = and i1 %may_be_reference, %has_bad_bit
  %following = add i64 %offset, 8
  br i1 %may_be_stale, label %stale, label %loop, !prof !0
stale:
  ret i1 false
current:
  ret i1 true
}

late i1 @needs_no_barriers(${ref} %object) | willreturn {
  ret i1 false
}
